"""A recipe as TOML that a person can edit: every setting, with a comment."""

import os
import textwrap
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern
from pydantic import BaseModel

from recorpus import s3
from recorpus.errors import UsageError
from recorpus.options import Options
from recorpus.recipe.comments import COMMENTS, EXAMPLES
from recorpus.recipe.compose import compose, normal_uri
from recorpus.recipe.settings import Settings
from recorpus.recipe.unread import MARK

_HEAD = f"""\
{MARK} you pass it with --config, so do that after each
# edit. The store then remembers it, and a bare `recorpus run` repeats the last run.
# A setting behind a # is open or unused, and the value that stands there is an example.
"""


def write_recipe(file: Path, source: str | None, remembered: Settings | None, force: bool) -> bool:
    """Starts from the store's settings if it has any, since a run with this file replaces them.

    Returns whether the file names a source.
    """
    settings = remembered or Settings()
    if source is not None:
        if not (source.startswith(s3.SCHEME) or os.path.isdir(normal_uri(source))):
            raise UsageError(f"The source {source} is not a folder.")
        settings = compose(remembered, Options(source=source))
    try:
        text = template(settings, file).encode()
    except UnicodeEncodeError:
        raise UsageError("The source's name is not UTF-8, so TOML cannot hold it.") from None
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("wb" if force else "xb") as opened:
            opened.write(text)
    except FileExistsError:
        raise UsageError(f"{file} exists. Pass --force to replace it.") from None
    return bool(settings.sources)


def template(settings: Settings, file: Path) -> str:
    tree = settings.model_dump()
    for source in tree["sources"].values():
        if file.resolve().is_relative_to(source["uri"]):  # It would become a document.
            inside = "/" + GitIgnoreSpecPattern.escape(
                str(file.resolve().relative_to(source["uri"]))
            )
            source["exclude"] += [inside] * (inside not in source["exclude"])
        source["uri"] = _relative(source["uri"], file.parent)
    tables = [_HEAD]
    for group, model, named in groups():
        entries = {f"{group}.{name}": entry for name, entry in tree[group].items()}
        comment = _comment(COMMENTS.get(group, ""))
        for title, values in (entries if named else {group: tree[group]}).items():
            tables.append("\n".join([*comment, f"[{title}]", *_keys(group, model, values), ""]))
            comment = []
        if named and not entries:
            tables.append("\n".join([*comment, f"# [{group}.main]", *_keys(group, model, {}), ""]))
    return "\n".join(tables)


def groups() -> Iterator[tuple[str, type[BaseModel], bool]]:
    """Each group's name and model, and whether it has a table for each name that users choose."""
    for name, field in Settings.model_fields.items():
        inner = typing.get_args(field.annotation)
        yield name, inner[1] if inner else field.annotation, bool(inner)  # type: ignore[misc]


def _keys(group: str, model: type[BaseModel], values: dict[str, Any]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        key, choices = f"{group}.{name}", list(_choices(field.annotation))
        listed = f" One of: {', '.join(choices)}." if choices else ""
        yield from _comment(COMMENTS.get(key, "") + listed)
        if values.get(name) is not None:
            yield f"{name} = {_toml(values[name])}"
        else:
            example = EXAMPLES.get(key, choices[0] if choices else field.default)
            yield f"# {name} = {_toml('' if example is None else example)}"


def _choices(annotation: object) -> Iterator[str]:
    if typing.get_origin(annotation) is Literal:
        yield from typing.get_args(annotation)
    else:
        for inner in typing.get_args(annotation):
            yield from _choices(inner)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")


def _toml(value: object) -> str:
    """On one line, which the library does not do for lists and tables."""
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, dict):
        pairs = ", ".join(f"{_toml(key)} = {_toml(inner)}" for key, inner in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    return tomli_w.dumps({"key": value}).removeprefix("key = ").rstrip("\n")


def _relative(uri: str, folder: Path) -> str:
    """A folder below the recipe's can then move with it."""
    path, base = Path(uri), folder.resolve()
    if not path.is_relative_to(base):
        return uri
    relative = str(path.relative_to(base))
    return f"./{relative}" if relative.startswith("~") else relative

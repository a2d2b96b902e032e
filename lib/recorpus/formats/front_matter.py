"""The YAML or TOML block that may open a Markdown file."""

import re
import tomllib
from typing import Any, ClassVar

import yaml

from recorpus.errors import BadContent
from recorpus.formats.limits import TOO_DEEP

_YAML = re.compile(r"---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_TOML = re.compile(r"\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"""\s*["']?[\w-]+["']? *[:=]""")
_SAFE_DEPTH = 1_000


class _Loader(yaml.CSafeLoader):
    """Reads only JSON's spellings as other than text. YAML 1.1 has NO false and 12:30 as 750."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {}  # type: ignore[misc]


for _kind, _spelling, _first in (
    ("bool", "true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", "-?(?:0|[1-9][0-9]{0,30})", "-0123456789"),
    ("float", r"-?(?:0|[1-9][0-9]*)\.[0-9]+", "-0123456789"),
    ("null", "~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("merge", "<<", "<"),
):
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_kind}", re.compile(f"(?:{_spelling})$"), list(_first)
    )


def split_front_matter(text: str) -> tuple[dict[str, Any], str, tuple[str, ...]]:
    """The fields, the text after them, and any warning."""
    block = _YAML.match(text) or _TOML.match(text)
    if not block:
        return {}, text, ()
    try:
        fields = tomllib.loads(block[1]) if block.re is _TOML else _load_yaml(block[1])
    except (yaml.YAMLError, ValueError):
        # Dashes also draw a rule, and the prose between two rules is no mistake.
        meant = _FIELD.match(block[1])
        return {}, text, ("the front matter is not valid, and was read as text",) if meant else ()
    if isinstance(fields, dict) or not block[1].strip():
        return fields or {}, text[block.end() :], ()
    return {}, text, ()


def _load_yaml(source: str) -> Any:
    # The C loader recurses without a guard, and would crash the process.
    if len(source) > _SAFE_DEPTH:
        depth = 0
        for event in yaml.parse(source, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _SAFE_DEPTH:
                raise BadContent(f"metadata {TOO_DEEP}")
    return yaml.load(source, _Loader)

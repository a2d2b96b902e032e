import textwrap
from typing import Annotated, Any

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber
from recorpus.cli.output import counted, document_name, failures, say, show, show_json
from recorpus.errors import UsageError

_QUOTES_SHOWN = 2
_QUOTE_CHARS = 300
_NAMES_SHOWN = 8
_ARROWS = {"out": "-{}->", "in": "<-{}-", "both": "-{}-"}


def command(
    entity: Annotated[str, typer.Argument(metavar="ENTITY", help="A name, an alias or an id.")],
    store: StoreUri = DEFAULT_STORE,
    k: Annotated[int, typer.Option("-k", min=1, metavar="N", help="How many edges.")] = 10,
    version: VersionNumber = None,
    as_json: Json = False,
) -> None:
    """Show an entity's neighbours, with the passages that link them."""
    from recorpus.history.reading import opened
    from recorpus.store.store import Store
    from recorpus.view.neighbours import neighbourhood

    with failures(as_json):
        if not entity.strip():
            raise UsageError("Give the name of an ENTITY.")
        name = entity.encode(errors="replace").decode()
        with opened(Store(store), version) as snapshot:
            found = neighbourhood(snapshot, name, k)
        if as_json:
            show_json(found)
        else:
            _show(found)


def _show(found: dict[str, Any]) -> None:
    entity = found["entity"]
    show(
        f"{_typed(entity)}: {counted(entity['mentions'], 'mention')} in "
        f"{counted(entity['documents'], 'document')}, {counted(entity['degree'], 'neighbour')}"
    )
    _show_names("Also written", [name for name in entity["aliases"] if name != entity["name"]])
    _show_names("The name also stands for", [other["name"] for other in found["also"]])
    if not found["neighbours"]:
        _show_evidence(entity["evidence"])
    for other in found["neighbours"]:
        arrow = _ARROWS[other["direction"]].format(other["relation"])
        show(
            f"\n{arrow} {_typed(other)}: {counted(other['support'], 'passage')} in "
            f"{counted(other['documents'], 'document')}"
        )
        _show_evidence(other["evidence"])
    if hidden := found["edges"] - len(found["neighbours"]):
        say(f"\nAnd {counted(hidden, 'more edge')}. Pass -k {found['edges']} for all.")


def _typed(entity: dict[str, Any]) -> str:
    return f"{entity['name']} ({entity['type']})"


def _show_names(label: str, names: list[str]) -> None:
    if names:
        show(f"{label}: {', '.join(names[:_NAMES_SHOWN])}{', ...' * (len(names) > _NAMES_SHOWN)}")


def _show_evidence(evidence: list[dict[str, Any]]) -> None:
    for place in evidence[:_QUOTES_SHOWN]:
        quote = " ".join(place["text"].split())
        quote = quote[:_QUOTE_CHARS] + "..." * (len(quote) > _QUOTE_CHARS)
        line = f"{document_name(place['source'], place['path'])}: {quote}"
        show(textwrap.fill(line, 100, initial_indent="   ", subsequent_indent="     "))

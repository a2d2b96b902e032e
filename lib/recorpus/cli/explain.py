from typing import Annotated

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri
from recorpus.cli.output import document_name, failures, show, show_json

_EXCERPT_CHARS = 60


def command(
    path: Annotated[str, typer.Argument(help="A document, as `path` or `source:path`.")],
    store: StoreUri = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Show a document's chunks and fingerprints, and what the next run would do with it."""
    from recorpus.history.explain import explain
    from recorpus.store.store import Store

    with failures(as_json):
        found = explain(Store(store), path)
        if as_json:
            show_json(found)
            return
        name, state = document_name(found["source"], found["path"]), found["published"]
        show(f"{name} is {'' if state else 'not '}in version {found['version']}.")
        facts = {
            key: found[key] for key in ("title", "metadata", "content_hash", "error", "warnings")
        }
        for key, value in (facts | found["fingerprints"]).items():
            if value:
                show(f"{key:16} {value}")
        for event in found["history"]:
            name = document_name(event["source"], event["path"])
            show(f"version {event['version']:<8} {event['status']} {name}")
        for chunk in found["chunks"]:
            excerpt = " ".join(chunk["text"].split())[:_EXCERPT_CHARS]
            show(f"chunk {chunk['ordinal']:<10} {chunk['tokens']:>4} tokens  {excerpt}")
        if coming := found["next_run"]:
            show(f"Next run: {coming['status']} ({coming['error'] or coming['reason']}).")
        else:
            show("Next run: nothing, since it is not in the source.")

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri
from recorpus.cli.output import document_name, failures, show, show_json
from recorpus.cli.sinks import sink_line


def command(store: StoreUri = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show what is published, and which files failed."""
    from recorpus.status import status
    from recorpus.store.store import Store

    with failures(as_json):
        found = status(Store(store))
        if as_json:
            show_json(found)
            return
        show(f"Version {found['version']} of {found['store']}, published {found['published_at']}")
        show(
            ", ".join(
                f"{found[name]:,} {name}" for name in ("documents", "chunks", "entities", "edges")
            )
        )
        show(f"digest     {found['digest']}")
        show(f"embedder   {found['embed_model']}")
        show(f"extractor  {found['extract_model']}")
        if found["held"]:
            show("held       at a rollback; `recorpus run --release` resumes runs")
        for item in found["retracted"]:
            label = "purged" if item["purged"] else "retracted"
            show(f"{label:10} {document_name(item['source'], item['path'])}")
        for name, uri in found["sources"].items():
            show(f"source     {name}: {uri}")
        for sink in found["sinks"]:
            show(f"sink       {sink_line(sink)}")
        for label, key in (
            ("error", "errors"),
            ("unreadable", "unreadable"),
            ("warning", "warnings"),
        ):
            for item in found[key]:
                problem = item.get("error") or "; ".join(item["warnings"])
                show(f"{label:10} {document_name(item['source'], item['path'])}: {problem}")

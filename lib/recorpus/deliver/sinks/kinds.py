"""The kinds of sink, and what can be known to be wrong with one before it is reached."""

import importlib
import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from recorpus import plugins, s3
from recorpus.deliver.sinks.target import Target
from recorpus.errors import UsageError
from recorpus.recipe.settings import Settings
from recorpus.recipe.sinks import Sink
from recorpus.store.schemas import TABLES
from recorpus.store.writer import SCRATCH


@dataclass(frozen=True)
class _Kind:
    """Its module and its extra bear its name."""

    target: str
    library: str
    url: str
    url_in_words: str
    table: str = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,199}"
    table_in_words: str = "at most 200 letters, digits and _ . -"


_KINDS = {
    "pgvector": _Kind(
        *("Pgvector", "psycopg", r"postgres(ql)?://|\w+\s*=", "postgresql://USER@HOST/DATABASE"),
        *(r"[^\0]{1,63}", "at most 63 bytes"),
    ),
    "qdrant": _Kind("Qdrant", "qdrant_client", r"/|https?://", "http://HOST:PORT or a folder"),
    "lancedb": _Kind("Lance", "lancedb", r"/|s3://", "a folder or s3://BUCKET/PREFIX"),
}


def target_class(kind: str) -> type[Target]:
    if kind in _KINDS:
        module = importlib.import_module(f"recorpus.deliver.sinks.{kind}")
        found = getattr(module, _KINDS[kind].target)
    else:
        found = plugins.load("sinks", kind)
    if not (isinstance(found, type) and issubclass(found, Target)):
        raise UsageError(f"The plug-in {kind} is no subclass of recorpus.deliver.sinks.Target.")
    return found


def check_sinks(settings: Settings, store_uri: str) -> None:
    """Imports no client, since every run does this."""
    for name, sink in settings.sinks.items():
        check_sink(name, sink)
    check_places(settings, store_uri)


def check_places(settings: Settings, store_uri: str) -> None:
    tables: dict[tuple[str, str], str] = {}
    for name, sink in settings.sinks.items():
        if (other := tables.setdefault((sink.url, sink.table), name)) != name:
            raise UsageError(f"The sinks {other} and {name} name the same table.")
        if sink.folder or sink.url.startswith(s3.SCHEME):
            place = Path(os.path.realpath(sink.url) if sink.folder else sink.url)
            if clash := _clash(place, settings, store_uri):
                raise UsageError(f"Setting sinks.{name}.url: {sink.url} {clash}")


def check_sink(name: str, sink: Sink) -> None:
    if not (kind := _KINDS.get(sink.kind)):
        if sink.kind not in plugins.installed("sinks"):
            known = ", ".join(sorted({*_KINDS, *plugins.installed("sinks")}))
            raise UsageError(f"Setting sinks.{name}.kind: {sink.kind} is not among {known}.")
        return
    if not find_spec(kind.library):
        raise UsageError(f"The sink {name} needs an extra: pip install 'recorpus[{sink.kind}]'")
    if not re.match(kind.url, sink.url):
        raise UsageError(f"Setting sinks.{name}.url: {sink.kind} takes {kind.url_in_words}.")
    if not re.fullmatch(kind.table.encode(), sink.table.encode(errors="replace")):
        raise UsageError(f"Setting sinks.{name}.table: {sink.kind} takes {kind.table_in_words}.")
    if sink.options:
        raise UsageError(f"Setting sinks.{name}.options: {sink.kind} takes none.")


def _clash(place: Path, settings: Settings, store_uri: str) -> str | None:
    if place.is_relative_to(store_uri):
        inside = place.relative_to(store_uri).parts
        if inside and inside[0] not in (*TABLES, SCRATCH.rstrip("/")):
            return None
        return "is one of the store's own folders, which recorpus clears out. Choose another."
    for source in settings.sources.values():
        if place.is_relative_to(source.uri) and not any(
            part.startswith(".") for part in place.relative_to(source.uri).parts
        ):
            return (
                "lies in a source, so its files would be read as documents. Choose a folder "
                "outside it, or a hidden one."
            )
    return None

"""Looks at sinks, and writes nothing to them."""

import os
from collections import Counter
from collections.abc import Iterator

from recorpus.deliver import feed
from recorpus.deliver.sinks.compare import corrections
from recorpus.deliver.sinks.cursor import Cursor
from recorpus.deliver.sinks.kinds import check_sink
from recorpus.deliver.sinks.target import Target
from recorpus.deliver.sinks.watchdog import SinkFailed, Watchdog
from recorpus.errors import RecorpusError
from recorpus.plan import columns
from recorpus.proof.compare import Difference
from recorpus.recipe.sinks import Sink
from recorpus.store.store import Snapshot, Store

_FAULTS = {
    feed.UPSERT: "missing or with another vector",
    feed.UPDATE: "with other values",
    feed.DELETE: "that should not be there",
}


def differences(snapshot: Snapshot) -> Iterator[Difference]:
    """One for each sink whose rows are not exactly the version's."""
    for name, sink in snapshot.version.recipe.settings.sinks.items():
        try:
            document, detail = _compared(name, sink, snapshot)
        except SinkFailed as error:
            document, detail = None, f"cannot be compared: {error}"
        if detail:
            yield Difference("sink", document, name, detail)


def examined(name: str, sink: Sink, store: Store) -> str:
    """For `doctor`."""
    check_sink(name, sink)
    cursor = None
    if not _unmade(sink):
        cursor = Watchdog(name, sink).watch(lambda target: Cursor.found(target, store.location.uri))
    if not (cursor and store.latest):
        return f"the next run fills {sink.table}"
    if cursor.versions != {str(store.latest.number): store.latest.digest}:
        raise RecorpusError(f"It answers, but is not at version {store.latest.number}. Run again.")
    return f"{sink.table} is at version {store.latest.number}"


def _compared(name: str, sink: Sink, snapshot: Snapshot) -> tuple[str | None, str]:
    """The first document that is wrong there, and what is wrong."""
    watchdog, absent = Watchdog(name, sink), (None, f"{sink.table} is not there")

    def compare(target: Target) -> tuple[str | None, str]:
        if not Cursor.found(target, snapshot.store.location.uri):
            return absent
        document, faults = None, Counter[str]()
        held = watchdog.reading(target.rows())
        for batch in corrections(held, snapshot, normalised=target.normalises):
            document = document or columns.names(batch)[0].as_py()
            faults.update(batch["change"].to_pylist())
        return document, "; ".join(f"rows {_FAULTS[c]}: {n:,}" for c, n in faults.items())

    return absent if _unmade(sink) else watchdog.watch(compare)


def _unmade(sink: Sink) -> bool:
    """A client would make the folder."""
    return bool(sink.folder and not os.path.exists(sink.folder))

"""Brings one sink to the published version by the cheapest way that is sure to be right."""

import itertools
import json
from collections import Counter
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.deliver import feed
from recorpus.deliver.sinks.compare import corrections
from recorpus.deliver.sinks.cursor import Cursor
from recorpus.deliver.sinks.target import Target
from recorpus.deliver.sinks.watchdog import Watchdog
from recorpus.errors import RecorpusError
from recorpus.store.store import Snapshot, Store
from recorpus.view import chunks, documents

_REWRITING = ("purge", "repair")
"""Commands that change what earlier versions hold."""


class CatchUp:
    def __init__(self, store: Store, watchdog: Watchdog, *, suspect: bool) -> None:
        """A `suspect` sink may hold other rows than its cursor says."""
        self._suspect = suspect
        self._store, self._watchdog, self._new = store, watchdog, store.snapshot()
        self.total = self._new.version.totals["chunks"]
        self.sent: Counter[str] = Counter()
        """Rows, by their kind of change."""

    def __call__(self, target: Target) -> None:
        found = Cursor.found(target, self._store.location.uri)
        self._watchdog.rest()
        wanted = Cursor.wanted(target, self._new, found.dimensions if found else 0)
        earlier = self._known(found) if found and not self._suspect else None
        erasing = earlier is None and (self._ever_purged() or bool(found and _redaction(self._new)))
        if not found or found.layout != wanted.layout or self._has_first_vectors(found):
            wanted = Cursor.wanted(target, self._new, _dimensions(self._new))
            rows = self._sending(feed.batches(None, self._new))
            target.fill(rows, wanted.dimensions, wanted.text({} if erasing else None))
        elif earlier is None:
            self._mend(target, wanted)
        elif found != wanted:
            # Every row is as one of the earlier versions has it, so their feeds cover them all.
            self._save(target, wanted.text(found.versions | wanted.versions))
            feeds = (feed.batches(old, self._new) for old in earlier)
            target.apply(self._sending(itertools.chain.from_iterable(feeds)))

        if (held := self._count(target)) != self.total:
            target.notice(f"it held {held:,} rows of {self.total:,}, so every row was compared")
            self._mend(target, wanted)
            if (held := self._count(target)) != self.total:
                raise RecorpusError(f"it holds {held:,} rows after a delivery of {self.total:,}")
        elif found == wanted and earlier is not None and not self.sent:
            return
        if erasing:
            self._watchdog.expect(self.total)
            target.erase()
        self._save(target, wanted.text())

    def _known(self, found: Cursor) -> list[Snapshot] | None:
        """The cursor's other versions, if their feeds are all that the sink needs."""
        rows = self._store.version_rows.select(["version", "digest", "audit"]).to_pylist()
        kept = {str(row["version"]): row["digest"] for row in rows}
        if not found.versions or not found.versions.items() <= kept.items():
            return None
        numbers = sorted(map(int, found.versions))
        if any(row["version"] > numbers[0] and _command(row) in _REWRITING for row in rows):
            return None
        earlier = [self._store.snapshot(n) for n in numbers if n != self._new.version.number]
        # Text that is now redacted must also go from what the database keeps of deleted rows.
        if (now := _redaction(self._new)) and any(_redaction(old) != now for old in earlier):
            return None
        return earlier

    def _ever_purged(self) -> bool:
        audits = self._store.version_rows.select(["audit"]).to_pylist()
        purged = pc.any(self._store.retractions["purged"]).as_py()
        return bool(purged) or "purge" in map(_command, audits)

    def _has_first_vectors(self, found: Cursor) -> bool:
        """A table made for an empty corpus could not be told how wide a vector is."""
        return bool(self.total and self._new.version.recipe.embedder and not found.dimensions)

    def _mend(self, target: Target, wanted: Cursor) -> None:
        self._save(target, wanted.text({}))
        held = self._watchdog.reading(target.rows())
        changes = corrections(held, self._new, normalised=target.normalises)
        # The first is made only once the sink has been read, so it is not written to meanwhile.
        if first := list(itertools.islice(changes, 1)):
            target.apply(self._sending(itertools.chain(first, changes)))

    def _sending(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in self._watchdog.feeding(batches, len, self.total):
            yield batch
            counts = pc.value_counts(batch["change"]).to_pylist()
            self.sent = self.sent + Counter({each["values"]: each["counts"] for each in counts})

    def _count(self, target: Target) -> int:
        self._watchdog.expect(self.total // 1000)  # Counting a row is far less than indexing one.
        return target.count()

    def _save(self, target: Target, cursor: str) -> None:
        self._watchdog.expect()
        target.save(cursor)


def _command(row: dict[str, str]) -> object:
    return json.loads(row["audit"]).get("command")


def _redaction(snapshot: Snapshot) -> str:
    return snapshot.version.fingerprints["redaction"]


def _dimensions(snapshot: Snapshot) -> int:
    entries = documents.live(snapshot)
    first = documents.documents(snapshot, entries.filter(pc.greater(entries["chunk_count"], 0))[:1])
    rows = chunks.whole(snapshot, first, chunks.cited(first, chunks.thin(first)[:1]))
    return int(pc.max(pc.list_value_length(rows["embedding"])).as_py() or 0)

"""Compares a version with a rebuild of some or all of its documents."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan import columns
from recorpus.plan.columns import aligned, present, put, same
from recorpus.store.derived import DERIVED
from recorpus.store.schemas import MENTIONS, TERMS, VECTORS
from recorpus.store.store import Snapshot
from recorpus.view import chunks, documents

LEAST_COSINE = {"fp32": 0.9999, "bf16": 0.99, "fp16": 0.99, "int8": 0.98, "plugin": 0.98}
_DOCUMENT_FIELDS = ("format", "size", "title", "metadata", "chunk_count", "warnings", "profile")
_DOCUMENTS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Difference:
    kind: str
    """`source` if the source has changed, `result` if the same bytes now give another result."""
    document: str | None
    field: str
    detail: str = ""


class Comparison:
    def __init__(self, stored: Snapshot, rebuilt: Snapshot, *, whole: bool) -> None:
        self._stored, self._rebuilt, self._whole = stored, rebuilt, whole
        self.other_hardware: tuple[str, str] | None = None
        self.lowest_cosine: float | None = None

    def differences(self, entries: pa.Table) -> list[Difference]:
        """For some entries of the stored manifest, in order."""
        theirs = aligned(self._rebuilt.manifest, entries)
        changed = ~(
            same(entries["content_hash"], theirs["content_hash"])
            & same(entries["sidecar_hash"], theirs["sidecar_hash"])
        )
        changed |= ~present(theirs["path"])
        found = [
            Difference("source", name, "content", "changed" if exists else "gone or unreadable")
            for name, exists in zip(
                columns.names(entries).filter(changed).to_pylist(),
                present(theirs["path"])[changed],
                strict=True,
            )
        ]
        extra = columns.rows_of(columns.names(self._rebuilt.manifest), columns.names(entries)) < 0
        added = columns.names(self._rebuilt.manifest).filter(extra).to_pylist()
        found += [Difference("source", name, "content", "new") for name in added]

        differs = ~changed & ~same(entries["error"], theirs["error"])
        found += [
            Difference("result", name, "error")
            for name in columns.names(entries).filter(differs).to_pylist()
        ]
        both = ~changed & ~differs & ~present(entries["error"])
        ours, theirs = entries.filter(both), theirs.filter(both)
        for first in range(0, len(ours), _DOCUMENTS_AT_ONCE):
            part = slice(first, first + _DOCUMENTS_AT_ONCE)
            found += self._documents(ours[part], theirs[part])
        if self._whole and not found and not self.other_hardware:
            found += self._corpus()
        return sorted(found, key=lambda each: (each.kind, each.document or ""))

    def _documents(self, *entries: pa.Table) -> Iterator[Difference]:
        snapshots = (self._stored, self._rebuilt)
        ours, theirs = (documents.documents(s, e) for s, e in zip(snapshots, entries, strict=True))
        for field in _DOCUMENT_FIELDS:
            if (row := _first_unequal(ours[field], theirs[field])) is not None:
                yield Difference("result", columns.names(ours)[row].as_py(), field)
                return
        ours, theirs = (self._chunks(s, d) for s, d in zip(snapshots, (ours, theirs), strict=True))
        for field, row in self._chunk_fields(ours, theirs):
            if row is not None:
                yield Difference(
                    "result",
                    columns.names(ours)[row].as_py(),
                    field,
                    f"chunk {ours['ordinal'][row]}",
                )
                return

    def _chunks(self, snapshot: Snapshot, found: pa.Table) -> pa.Table:
        cited = chunks.cited(found, chunks.thin(found))
        rows, recipe = chunks.whole(snapshot, found, cited), snapshot.version.recipe
        rows = put(rows, terms=snapshot.fetch(TERMS, cited["text_hash"], ["row_hash"])[0])
        if recipe.embedder:
            keys = chunks.headers(snapshot, found, cited)["input_hash"]
            rows = put(rows, embedding_hardware=snapshot.fetch(VECTORS, keys, ["hardware"])[0])
        if "extract" in recipe.models and not recipe.induces:
            mentions, hardware = snapshot.fetch(
                MENTIONS, cited["text_hash"], ["row_hash", "hardware"]
            ).columns
            rows = put(rows, mentions=mentions, mentions_hardware=hardware)
        return rows

    def _chunk_fields(self, ours: pa.Table, theirs: pa.Table) -> Iterator[tuple[str, int | None]]:
        names = [name for name in ours.schema.names if not name.endswith("_hardware")]
        for name in sorted(names, key=lambda name: name != "text"):
            rows = np.ones(len(ours), bool)
            if (hardware := f"{name}_hardware") in ours.schema.names:
                foreign = ~same(ours[hardware], theirs[hardware])
                if foreign.any():
                    at = int(foreign.argmax())
                    self.other_hardware = ours[hardware][at].as_py(), theirs[hardware][at].as_py()
                    if name == "embedding":
                        yield name, self._too_far(ours[name], theirs[name], np.flatnonzero(foreign))
                rows &= ~foreign
            row = _first_unequal(ours[name].filter(rows), theirs[name].filter(rows))
            yield name, None if row is None else int(np.flatnonzero(rows)[row])

    def _too_far(
        self, ours: pa.ChunkedArray, theirs: pa.ChunkedArray, rows: columns.Rows
    ) -> int | None:
        a, b = (
            np.asarray(pc.list_flatten(c.take(rows)), np.float64).reshape(len(rows), -1)
            for c in (ours, theirs)
        )
        cosines = (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
        self.lowest_cosine = min(float(cosines.min()), self.lowest_cosine or 1.0)
        far = ~(cosines >= LEAST_COSINE[self._stored.version.recipe.precision("embed")])
        return int(rows[far.argmax()]) if far.any() else None

    def _corpus(self) -> Iterator[Difference]:
        for spec in DERIVED:
            order = [(f.name, "ascending") for f in spec.schema if not pa.types.is_list(f.type)]
            ours, theirs = (s.read(spec).sort_by(order) for s in (self._stored, self._rebuilt))
            if not ours.equals(theirs):
                yield Difference("result", None, spec.name, "a corpus-level table")
        if self._stored.version.digest != self._rebuilt.version.digest:
            yield Difference("result", None, "digest")


def _first_unequal(ours: pa.ChunkedArray, theirs: pa.ChunkedArray) -> int | None:
    if ours.equals(theirs):
        return None
    return next(
        row for row in range(len(ours)) if not ours[row : row + 1].equals(theirs[row : row + 1])
    )

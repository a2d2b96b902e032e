"""What became of each file between two manifests, and why."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan import columns
from recorpus.plan.columns import Mask, Rows, aligned, mask, present, same
from recorpus.plan.files import formats_in, is_sidecar
from recorpus.plan.retractions import RETRACTED

STATUSES = ("new", "updated", "renamed", "unchanged", "skipped", "error", "deleted")
CHANGES = pa.schema(
    [
        ("source", pa.string()),
        ("path", pa.string()),
        ("status", pa.string()),
        ("reason", pa.string()),
        ("content_hash", pa.string()),
        ("chunks", pa.int32()),
        ("warnings", pa.list_(pa.string())),
        ("error", pa.string()),
        ("previous_source", pa.string()),
        ("previous_path", pa.string()),
    ]
)
_READ_REASONS = {"redaction": "redaction changed", "chunker": "chunking changed"}
_STAGE_REASONS = {
    "vectors": "the embedding model or its settings changed",
    "mentions": "the extraction model or its settings changed",
    "schemas": "the extraction model or its settings changed",
    "terms": "the rules for BM25 terms changed",
}


def stage_reason(old: Mapping[str, str], new: Mapping[str, str]) -> str | None:
    """Why the results of unchanged text differ between two sets of fingerprints, if they do."""
    return next(
        (why for name, why in _STAGE_REASONS.items() if old.get(name) != new.get(name)), None
    )


def announce(files: pa.Table, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    """Say beforehand why files that have not changed are about to cost work."""
    if not old:
        return
    if old["redaction"] != new["redaction"]:
        yield "Redaction changed, so every document is read again."
        if new["redaction"]:
            yield (
                "Earlier versions still hold text that is now redacted. When this run has "
                "published, erase them with `recorpus gc --keep 1 --erase`."
            )
    elif old["chunker"] != new["chunker"]:
        yield "Chunking changed, so every document is read again."
    else:
        for format in formats_in(files):
            if old.get(name := f"parser/{format}", new[name]) != new[name]:
                stale = mask(pc.equal(files["format"], format)) & mask(files["open"])
                yield f"The {format} parser changed, so its files ({stale.sum()}) are read again."
    if reason := stage_reason(old, new):
        yield f"Results are computed again where they are not stored, because {reason}."


def classify(
    files: pa.Table,
    previous: pa.Table,
    manifest: pa.Table,
    old: Mapping[str, str],
    new: Mapping[str, str],
    *,
    force: bool = False,
) -> pa.Table:
    """A row for each scanned file, then one for each deleted document."""
    files = columns.kept(files, ~is_sidecar(files))
    earlier = columns.places(previous, files)
    before, after = columns.pick(previous, earlier), aligned(manifest, files)
    existed = earlier >= 0
    error = pc.coalesce(files["unreadable"], after["error"])
    # A document that is still listed has not been deleted, even if it has left the manifest.
    listed = ~present(files["skipped"]) | mask(pc.equal(files["skipped"], RETRACTED))
    gone = previous.filter(~np.isin(np.arange(len(previous)), earlier[listed], kind="table"))
    origin = _origins(after, ~existed & ~present(error) & ~present(files["skipped"]), gone)
    moved_from = columns.pick(gone, origin)

    restaged = stage_reason(old, new)
    reread = next(
        (why for name, why in _READ_REASONS.items() if old.get(name) != new.get(name)),
        "its parser changed",
    )
    rules: list[tuple[Mask, str, object]] = [
        (present(files["skipped"]), "skipped", files["skipped"]),
        (present(files["unreadable"]), "error", "unreadable just now"),
        (present(error), "error", "bad content"),
        (origin >= 0, "renamed", "same content under another name"),
        (~existed, "new", "not in the store"),
        (~same(before["content_hash"], after["content_hash"]), "updated", "content changed"),
        (present(before["error"]), "updated", "it no longer fails"),
        (
            ~same(before["sidecar_metadata"], after["sidecar_metadata"]),
            "updated",
            "metadata changed",
        ),
        (
            ~same(before["result_hash"], after["result_hash"]),
            "updated",
            reread,
        ),
        (mask(pc.greater(after["chunk_count"], 0)) & bool(restaged), "updated", restaged or ""),
        (np.full(len(files), force), "updated", "forced"),
        (np.full(len(files), True), "unchanged", "same content and results"),
    ]
    conditions = pc.make_struct(
        *(condition for condition, _, _ in rules), field_names=[str(i) for i in range(len(rules))]
    )
    scanned = pa.table(
        [
            files["source"],
            files["path"],
            pc.case_when(conditions, *(status for _, status, _ in rules)),
            pc.case_when(conditions, *(reason for _, _, reason in rules)),
            after["content_hash"],
            after["chunk_count"],
            after["warnings"],
            error,
            moved_from["source"],
            moved_from["path"],
        ],
        schema=CHANGES,
    )
    return pa.concat_tables(
        [scanned, _deleted(gone.filter(~np.isin(np.arange(len(gone)), origin)))]
    )


def between(
    previous: pa.Table, manifest: pa.Table, old: Mapping[str, str], new: Mapping[str, str]
) -> pa.Table:
    """The same for two versions, with no listing."""
    nothing = pa.nulls(len(manifest), pa.string())
    files = columns.put(manifest, skipped=nothing, unreadable=nothing)
    return classify(files, previous, manifest, old, new)


def count(changes: pa.Table) -> dict[str, int]:
    found = {row["values"]: row["counts"] for row in pc.value_counts(changes["status"]).to_pylist()}
    counts = {"errors" if s == "error" else s: found.get(s, 0) for s in STATUSES}
    return {"scanned": len(changes) - counts["deleted"]} | counts


def _origins(after: pa.Table, appeared: Mask, gone: pa.Table) -> Rows:
    """Pair each vanished document with at most one new path that holds its bytes."""
    origin = np.full(len(after), -1)
    hashes = gone["content_hash"]
    rows = np.flatnonzero(appeared & mask(pc.is_in(after["content_hash"], hashes.drop_null())))
    if len(rows):
        waiting: dict[str, deque[int]] = defaultdict(deque)
        for row, content in enumerate(hashes.to_pylist()):
            waiting[content].append(row)
        for row, content in zip(
            rows.tolist(), after["content_hash"].take(rows).to_pylist(), strict=True
        ):
            if waiting[content]:
                origin[row] = waiting[content].popleft()
    return origin


def _deleted(gone: pa.Table) -> pa.Table:
    values = {
        "status": pa.repeat("deleted", len(gone)),
        "reason": pa.repeat("no longer there", len(gone)),
        "chunks": gone["chunk_count"],
    } | {name: gone[name] for name in ("source", "path", "content_hash")}
    return pa.table(
        [values.get(field.name, pa.nulls(len(gone), field.type)) for field in CHANGES],
        schema=CHANGES,
    )

"""Decides what each listed file is, and whether the manifest already accounts for it.

The result is the listing with these columns added:

- `format`: null for a file that is skipped, and for a folder that could not be listed.
- `sidecar`: the row of the metadata file that belongs to it, or -1.
- `content_hash`: null until the file is read, unless its stamp is in the listing cache.
- `oversized`: the error of a file too large to read.
- `retracted`: whether its path is. It is still hashed, so that its content stays out if it moves.
- `open`: whether its result must be looked up or made. The rest keep their manifest row.
"""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus import formats
from recorpus.plan import columns
from recorpus.plan.columns import Mask, aligned, mask, present, put, same, where
from recorpus.plan.retractions import covered
from recorpus.recipe.fingerprints import Reading
from recorpus.sources.listing import LISTING, SIDECAR_SUFFIX

SIDECAR = "metadata"
_NULL = pa.scalar(None, pa.string())


def identify(listing: pa.Table, manifest: pa.Table, max_file_mb: int) -> pa.Table:
    files = _with_unlisted(listing, manifest)
    format, why = _kinds(files["path"])
    files = put(files, format=format, skipped=pc.coalesce(files["skipped"], why))
    files = _pair_sidecars(files)
    files = put(files, format=where(present(files["skipped"]), _NULL, files["format"]))
    too_large = mask(pc.greater(files["size"], max_file_mb * 2**20)) & present(files["format"])
    message = f"the file is larger than formats.max_file_mb ({max_file_mb} MB)"
    return put(files, oversized=where(too_large, message, _NULL))


def diff(
    files: pa.Table,
    cache: pa.Table,
    manifest: pa.Table,
    readings: Mapping[str, Reading],
    retractions: pa.Table,
    *,
    force: bool = False,
    reopen: bool = False,
) -> pa.Table:
    """With `reopen`, no file's manifest row is trusted. With `force`, nor is its stamp."""
    cached = aligned(cache.slice(0, 0) if force else cache, files, "stamp", "content_hash")
    known = mask(pc.equal(cached["stamp"], files["stamp"])) & _readable(files)
    files = put(files, content_hash=where(known, cached["content_hash"], _NULL))

    current = pa.array([reading.good for reading in readings.values()], pa.string()).take(
        pc.index_in(files["format"], pa.array(list(readings), pa.string()))
    )
    before = aligned(manifest, files)
    sidecar_rows = np.asarray(files["sidecar"])
    beside = columns.pick(put(files.select(["content_hash"]), fingerprint=current), sidecar_rows)
    settled = (
        mask(pc.equal(before["content_hash"], files["content_hash"]))
        & mask(pc.equal(before["read_fingerprint"], current))
        & ~present(before["error"])
        & same(before["sidecar_hash"], beside["content_hash"])
        & same(before["sidecar_fingerprint"], beside["fingerprint"])
        & ((sidecar_rows < 0) | present(beside["content_hash"]))
    )
    retracted = columns.among(files, columns.names(retractions))
    unsettled = is_document(files) & (~settled | force | reopen | covered(files, retractions))
    return put(files, retracted=retracted, open=unsettled & _readable(files))


def likely_changed(files: pa.Table) -> bool:
    """Whether some file has to be read, which mostly ends in a new version."""
    return bool((mask(files["open"]) & ~present(files["content_hash"])).any())


def open_sidecars(files: pa.Table) -> pa.Table:
    """Once the documents are read: open the sidecars of those that need theirs."""
    wanting = is_document(files) & (mask(files["open"]) | ~_readable(files))
    rows = np.asarray(files["sidecar"])[wanting]
    wanted = np.isin(np.arange(len(files)), rows) & _readable(files)
    return put(files, open=mask(files["open"]) | wanted)


def is_sidecar(files: pa.Table) -> Mask:
    return mask(pc.equal(files["format"], SIDECAR))


def is_document(files: pa.Table) -> Mask:
    return present(files["format"]) & ~is_sidecar(files)


def formats_in(table: pa.Table) -> list[str]:
    return sorted(pc.unique(table["format"]).drop_null().to_pylist())


def _readable(files: pa.Table) -> Mask:
    return present(files["format"]) & ~present(files["unreadable"]) & ~present(files["oversized"])


def _kinds(paths: pa.ChunkedArray) -> tuple[pa.Array, pa.Array]:
    """For all but a few names only the suffix counts, so each suffix is judged once."""
    special = "|".join([formats.LITTER, r"(^|/)[^./]*$|(^|/)\.[^/]*$", re.escape(SIDECAR_SUFFIX)])
    backwards = pc.split_pattern(pc.utf8_reverse(paths), ".", max_splits=1)
    alike = pc.binary_join_element_wise("name", pc.utf8_reverse(pc.list_element(backwards, 0)), ".")
    judged = pc.if_else(pc.match_substring_regex(pc.utf8_lower(paths), special), paths, alike)
    distinct = pc.dictionary_encode(judged.combine_chunks())
    kinds = list(map(_kind, distinct.dictionary.to_pylist()))
    format, why = (pa.array([kind[i] for kind in kinds], pa.string()) for i in (0, 1))
    return format.take(distinct.indices), why.take(distinct.indices)


def _kind(path: str) -> tuple[str | None, str | None]:
    """A path's format, or why it is skipped."""
    name = path.rpartition("/")[2]
    if not name:
        return None, None
    if formats.is_litter(name):
        return None, "lock file or system litter"
    if name.startswith("."):
        return None, "hidden file"
    if name.lower().endswith(SIDECAR_SUFFIX):
        return SIDECAR, None
    format = formats.format_of(name)
    return format, None if format else "unsupported file type"


def _with_unlisted(listing: pa.Table, manifest: pa.Table) -> pa.Table:
    """What was in a folder that cannot be listed now is unreadable, not deleted."""
    folders = listing.filter(pc.ends_with(listing["path"], "/"))
    if not len(folders):
        return listing
    causes = dict(
        zip(columns.names(folders).to_pylist(), folders["unreadable"].to_pylist(), strict=True)
    )
    hidden = []
    for name in columns.names(manifest).to_pylist():
        parents = (name[: i + 1] for i, char in enumerate(name) if char == "/")
        if cause := next(filter(None, map(causes.get, parents)), None):
            source, _, path = name.partition("/")
            hidden.append({"source": source, "path": path, "unreadable": cause})
    both = pa.concat_tables([listing, pa.Table.from_pylist(hidden, LISTING)])
    return both.sort_by([("source", "ascending"), ("path", "ascending")])


def _pair_sidecars(files: pa.Table) -> pa.Table:
    """`a.pdf.metadata.json` belongs to `a.pdf`, and failing that so does `a.metadata.json`."""
    rows = np.flatnonzero(is_sidecar(files))
    if not len(rows):
        return put(files, sidecar=np.full(len(files), -1))
    names = columns.names(files)
    owners = pc.utf8_slice_codeunits(names.take(rows), 0, -len(SIDECAR_SUFFIX))
    stems = pc.replace_substring_regex(names, r"\.[^./]*$", "")
    found = np.full(len(files), -1)
    # A sidecar may restrict access, so one that differs in letter case or accents counts too.
    for keys in (names, stems):
        for left, right in ((keys, owners), (_folded(keys), _folded(owners))):
            found = np.where(found < 0, columns.rows_of(left, right), found)
    documents = is_document(files) & ~present(files["skipped"])
    sidecar = np.where(documents & (found >= 0), rows[found], -1)

    used = np.isin(np.arange(len(files)), sidecar)
    unfollowed = used & present(files["skipped"])
    return put(
        files,
        sidecar=sidecar,
        unreadable=where(unfollowed, files["skipped"], files["unreadable"]),
        skipped=where(
            is_sidecar(files),
            where(used, _NULL, "metadata file without a document"),
            files["skipped"],
        ),
    )


def _folded(names: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_lower(pc.utf8_normalize(names, "NFD"))

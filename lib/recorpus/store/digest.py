"""A version's digest: equal for equal published content, whatever history led to it."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc
from blake3 import blake3

from recorpus.hashing import fingerprint

_COVERED = ("source", "path", "format", "content_hash", "result_hash", "sidecar_metadata")


def of(manifest: pa.Table, totals: Mapping[str, int]) -> str:
    """A result hash covers a document's chunks and their texts; the totals sum all row hashes."""
    digest = blake3(fingerprint(dict(totals)).encode())
    for batch in manifest.to_batches(65_536):
        batch = batch.select(_COVERED).filter(pc.is_null(batch["error"]))
        # No column can hold a NUL, so it separates them unambiguously.
        rows = pc.binary_join_element_wise(*batch.columns, "", "\0", null_handling="replace")
        whole = pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "")
        digest.update(whole.cast(pa.binary())[0].as_py())
    return digest.hexdigest()

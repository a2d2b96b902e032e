"""Refusals that keep one bad night from emptying a corpus."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from recorpus import s3
from recorpus.errors import RecorpusError
from recorpus.plan import columns
from recorpus.plan.columns import aligned, mask, present

# Up to this many lost documents are ordinary, however small the source.
ALWAYS_ALLOWED = 20


def refuse_mass_loss(
    previous: pa.Table, manifest: pa.Table, changes: pa.Table, max_loss: float
) -> None:
    """A document is lost if it had content, and has now vanished, failed or turned empty."""
    moves = changes.filter(pc.equal(changes["status"], "renamed"))
    origins = pa.table({"source": moves["previous_source"], "path": moves["previous_path"]})
    after = aligned(manifest, previous, "path", "chunk_count", "error")
    emptied = mask(pc.greater(previous["chunk_count"], 0)) & mask(pc.equal(after["chunk_count"], 0))
    vanished = ~present(after["path"]) & ~columns.among(previous, columns.names(origins))
    live = ~present(previous["error"])
    lost = live & (emptied | vanished | present(after["error"]))
    for source in pc.unique(previous["source"].filter(lost)).to_pylist():
        here = mask(pc.equal(previous["source"], source))
        losing, had = int((lost & here).sum()), int((live & here).sum())
        if not mask(pc.equal(manifest["source"], source)).any():
            problem = (
                f"The source {source!r} is empty or gone, but the store has {had} of its documents"
            )
        elif losing > ALWAYS_ALLOWED and losing > max_loss * had:
            problem = (
                f"{losing} of the {had} documents of the source {source!r} have vanished, failed "
                f"or turned empty, which is past guards.max_loss ({max_loss})"
            )
        else:
            continue
        raise RecorpusError(
            f"{problem}. Nothing was published. If this is meant, pass --allow-mass-delete."
        )


def refuse_missing_prefixes(listing: pa.Table, uris: Mapping[str, str]) -> None:
    """For new sources. S3 lists a mistyped prefix as empty, with no error."""
    for name in uris.keys() - pc.unique(listing["source"]).to_pylist():
        if uris[name].startswith(s3.SCHEME):
            raise RecorpusError(
                f"The source {uris[name]} has no files. Check its name and its rules. If it is "
                "meant to be empty, pass --allow-mass-delete."
            )


def refuse_errors(changes: pa.Table) -> None:
    failed = changes.filter(pc.equal(changes["status"], "error"))
    if len(failed):
        first = failed[:1].to_pylist()[0]
        raise RecorpusError(
            f"--strict: {len(failed)} of the files failed, so nothing was published. The first is "
            f"{first['path']}: {first['error']}."
        )

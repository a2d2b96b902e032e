"""Removes purged documents from every version and every file, and checks that they are gone."""

import dataclasses

import pyarrow as pa

from recorpus.errors import RecorpusError
from recorpus.plan.retractions import covered
from recorpus.store.schemas import MANIFEST, RESULTS
from recorpus.store.store import Snapshot
from recorpus.store.versions import Version, to_rows
from recorpus.store.writer import Writer
from recorpus.upkeep.collect import Collected, collect, strays
from recorpus.upkeep.reachable import reachable

UNFINISHED = "purge-unfinished"
"""Lies in the store from before a purge publishes until it has checked its work."""


def resume(writer: Writer) -> None:
    """Finish a purge that was killed."""
    if len(writer.store.retractions) and writer.location.read(UNFINISHED) is not None:
        erase(writer)


def erase(writer: Writer) -> Collected:
    store = writer.store
    purged = store.retractions.filter(store.retractions["purged"])
    latest = store.snapshot().files(MANIFEST)
    before = store.versions()
    if (after := [_without(writer, version, purged) for version in before]) != before:
        writer.set_versions(to_rows(after))
    if writer.head(MANIFEST).files() != latest:
        writer.replace(MANIFEST, latest)
    done = collect(writer, after, erase=True)
    _check(writer, purged)
    writer.location.delete([UNFINISHED])
    return done


def _without(writer: Writer, version: Version, purged: pa.Table) -> Version:
    """Its corpus-level tables hold the documents' words too. Reading it makes them again."""
    manifest = Snapshot(writer.store, version).manifest
    if not (gone := covered(manifest, purged)).any():
        return version
    writer.replace_rows(MANIFEST, manifest.filter(~gone))
    pins = version.pins | {MANIFEST.name: writer.head(MANIFEST).version}
    return dataclasses.replace(version, pins=pins).without_derived()


def _check(writer: Writer, purged: pa.Table) -> None:
    """Looks afresh at what the store holds, trusting nothing that the erasure worked out."""
    store = writer.store
    store.refresh()
    versions = store.versions()
    left = [
        f"version {v.number}"
        for v in versions
        if covered(Snapshot(store, v).manifest, purged).any()
    ]
    used = reachable(writer, versions)
    for spec in RESULTS:
        for fingerprint in {file.fingerprint for file in writer.head(spec).files()}:
            index = used.get((spec.name, fingerprint))
            if not index or (index.find(writer.lookup(spec, fingerprint).index.keys) < 0).any():
                left.append(f"the table {spec.name}")
    left += strays(writer, versions)
    if left or writer.location.erase_history():
        raise RecorpusError(
            f"The purge is not complete: something is left in {left[0] if left else 'the bucket'}. "
            "The documents are out of every version. Run the purge again."
        )

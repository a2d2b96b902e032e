"""Garbage collection. Each step leaves a whole store, so one that is killed is just run again."""

import dataclasses
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from recorpus.store import lease, rewrite, versions
from recorpus.store.keys import KeyIndex
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import RESULTS, TABLES
from recorpus.store.spec import TableSpec
from recorpus.store.table import Table
from recorpus.store.versions import Version
from recorpus.store.writer import SCRATCH, Writer
from recorpus.upkeep.reachable import reachable

_LOG_ENTRY = re.compile(r"([^/]+)/_delta_log/(\d{20})\.(checkpoint\.parquet$)?")


@dataclass
class Collected:
    versions_kept: int = 0
    versions_dropped: int = 0
    results_dropped: int = 0
    files_deleted: int = 0
    bytes_deleted: int = 0
    noncurrent_objects_deleted: int = 0


def collect(
    writer: Writer, kept: Sequence[Version], *, erase: bool = False, spare_readers: bool = False
) -> Collected:
    """Leave only the `kept` versions and what they use.

    With `erase`, a bucket's noncurrent objects go too. With `spare_readers`, the files that the
    kept versions have pinned until now stay for the next collection.
    """
    done = Collected(len(kept), len(writer.store.version_rows) - len(kept))
    used = reachable(writer, kept)
    if done.versions_dropped:  # First, so that none of them is rolled back to without its results.
        writer.set_versions(versions.to_rows(kept))
    for spec in RESULTS:
        for fingerprint in {file.fingerprint for file in writer.head(spec).files()}:
            done.results_dropped += _drop_unused(
                writer, spec, fingerprint, used.get((spec.name, fingerprint))
            )
    moved = list(repinned(writer, kept, everyone=erase))
    if moved != writer.store.versions():
        writer.set_versions(versions.to_rows(moved))
    for size in _sweep(writer, [*moved, *(kept if spare_readers else ())]):
        done.files_deleted += 1
        done.bytes_deleted += size
    if erase:
        done.noncurrent_objects_deleted = writer.location.erase_history()
    return done


def repinned(writer: Writer, kept: Sequence[Version], *, everyone: bool) -> Iterator[Version]:
    """A result never changes, so a version can take its results from the heads of the tables.

    A forced run is the exception: on other hardware it has replaced results with different bits.
    """
    heads = {spec.name: writer.head(spec).version for spec in RESULTS}
    forced = max((version.number for version in kept if version.audit.get("forced")), default=0)
    for version in kept:
        movable = everyone or version.number >= forced
        yield dataclasses.replace(version, pins=version.pins | heads) if movable else version


def strays(writer: Writer, kept: Sequence[Version]) -> dict[str, int]:
    """The size of each file that no kept version and no table's head needs."""
    present = dict(writer.location.walk())
    pins = {(name, pin) for version in kept for name, pin in version.pins.items()}
    pins |= {(name, writer.head(spec).version) for name, spec in TABLES.items()}
    needed = {
        file.name
        for name, pin in pins
        for file in Table(writer.location, TABLES[name], pin).files()
    }

    oldest = {name: min(pin for table, pin in pins if table == name) for name in TABLES}
    entries = [entry for name in present if (entry := _LOG_ENTRY.match(name))]
    starts = dict.fromkeys(TABLES, 0)  # Where reading the log for the oldest pin begins.
    for entry in entries:
        if entry[3] and int(entry[2]) <= oldest.get(entry[1], -1):
            starts[entry[1]] = max(starts[entry[1]], int(entry[2]))
    outdated = {entry.string for entry in entries if int(entry[2]) < starts.get(entry[1], 0)}

    def is_stray(name: str) -> bool:
        if "/_delta_log/" in name:
            return name in outdated
        if name.startswith(SCRATCH):
            return not name.startswith(writer.scratch)
        if "/" not in name:  # The lease is being renewed meanwhile.
            return name.endswith(".partial") and not name.startswith(f".{lease.NAME}")
        return name.partition("/")[0] in TABLES and name not in needed

    return {name: size for name, size in present.items() if is_stray(name)}


def _drop_unused(
    writer: Writer, spec: TableSpec, fingerprint: str | None, used: KeyIndex | None
) -> int:
    add: list[DataFile] = []
    remove = writer.head(spec).files(fingerprint)
    if used:
        add, remove = rewrite.filtered(writer, spec, remove, lambda keys: used.find(keys) >= 0)
    if remove:
        writer.commit(spec, add, remove)
    rewrite.compact(writer, spec, fingerprint)
    return sum(file.rows or 0 for file in remove) - sum(file.rows or 0 for file in add)


def _sweep(writer: Writer, kept: Sequence[Version]) -> list[int]:
    found = strays(writer, kept)
    # Listed before this check, so none of them can belong to a run that has taken the store since.
    writer.lease.check()
    writer.location.delete(sorted(found))
    return list(found.values())

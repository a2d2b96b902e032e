"""Drops what is damaged from a store, and lets a run compute it again."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.errors import DamagedStore
from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.proof import integrity
from recorpus.report import Report
from recorpus.run import run
from recorpus.store import rewrite
from recorpus.store.derived import DERIVED
from recorpus.store.keys import KeyIndex, as_keys
from recorpus.store.schemas import DOCUMENTS, RESULTS, TABLES, TEXTS
from recorpus.store.store import Snapshot, Store
from recorpus.store.versions import Version, to_rows
from recorpus.store.writer import Writer
from recorpus.upkeep.collect import repinned
from recorpus.upkeep.reachable import chunk_keys, reachable, stored_documents


def repair(store: Store, report: Report, machines: Machines, *, release: bool = False) -> list[int]:
    """Publish a whole version. Returns the earlier versions that were past repair and are gone."""
    store.snapshot()
    with Writer(store) as writer:
        _drop_damaged(writer)
        _drop_documents_without_texts(writer)
    run(store, Options(repair=True, release=release), report, machines)
    with Writer(store) as writer:
        *earlier, latest = repinned(writer, store.versions(), everyone=True)
        mended = {version.number: _mended(writer, version) for version in earlier}
        writer.set_versions(to_rows([*filter(None, mended.values()), latest]))
    return [number for number, version in mended.items() if not version]


def _drop_damaged(writer: Writer) -> None:
    files = [(spec, file) for spec in RESULTS for file in writer.head(spec).files()]
    for damage in integrity.inspect(writer.location, files):
        sound = rewrite.outside(KeyIndex(as_keys(pa.array(damage.keys, pa.string()))))
        saved = (
            rewrite.merged(writer, damage.spec, [damage.readable], sound) if damage.readable else []
        )
        writer.commit(damage.spec, saved, [damage.file])


def _drop_documents_without_texts(writer: Writer) -> None:
    """Only reading a file again brings its text back."""
    texts, stored = writer.lookup(TEXTS), writer.lookup(DOCUMENTS)
    keys = writer.head(DOCUMENTS).read(["document_key"])[0].combine_chunks()
    lacking = []
    for part in stored_documents(stored, keys):
        chunks = chunk_keys(part)
        lacking.append(chunks["document_key"].filter(~texts.has(chunks["text_hash"])))
        for column in ("title_hash", "body_hash"):
            having = part.filter(pc.is_valid(part[column]))
            lacking.append(having["document_key"].filter(~texts.has(having[column])))
    if lacking:
        index = KeyIndex(np.concatenate([as_keys(column) for column in lacking]))
        add, remove = rewrite.filtered(writer, DOCUMENTS, stored.files, rewrite.outside(index))
        if remove:
            writer.commit(DOCUMENTS, add, remove)


def _mended(writer: Writer, version: Version) -> Version | None:
    """A version with damaged corpus-level tables gets them made again whenever it is read."""
    files = integrity.pinned(Snapshot(writer.store, version))
    if integrity.inspect(writer.location, [pair for pair in files if pair[0] in DERIVED]):
        version = version.without_derived()
    with suppress(DamagedStore):
        used = reachable(writer, [version])
        if all(
            (writer.lookup(TABLES[name], stage).index.find(index.keys) >= 0).all()
            for (name, stage), index in used.items()
        ):
            return version
    return None

"""A version as files. No time, version number or location is in them."""

import re
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np
import pyarrow as pa

from recorpus.deliver.files import ChunkLines, ParquetFile, Shards, write_json
from recorpus.deliver.graph import write_graph
from recorpus.errors import UsageError
from recorpus.plan.columns import put
from recorpus.store.schemas import PROFILE
from recorpus.store.store import Snapshot
from recorpus.text import bm25
from recorpus.text.profile import ratios
from recorpus.view import chunks, documents, postings
from recorpus.view.profile import profile

_RATIOS = ("type_token_ratio", "readability", "compressibility")
DOCUMENTS = pa.schema(
    [
        ("source", pa.string()),
        ("path", pa.string()),
        ("format", pa.string()),
        ("content_hash", pa.string()),
        ("size", pa.int64()),
        ("title", pa.string()),
        ("metadata", pa.string()),
        ("chunk_count", pa.int32()),
        ("warnings", pa.list_(pa.string())),
        *PROFILE,
        *((name, pa.float64()) for name in _RATIOS),
    ]
)
POSTINGS = pa.schema([("chunk_id", pa.string()), ("term", pa.string()), ("tf", pa.int32())])
_OURS = re.compile(r"corpus(-\d{5,})?\.(jsonl|parquet)")


def export(snapshot: Snapshot, folder: Path, shard_rows: int | None = None) -> list[Path]:
    """Files appear when all are whole. Those of an earlier export go, and no others."""
    if "://" in str(folder) or str(folder).startswith("s3:/"):
        raise UsageError("An export goes to a local folder. Copy it to S3 from there.")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=folder) as partial:
        _write_rows(snapshot, Path(partial), shard_rows)
        _write_statistics(snapshot, Path(partial))
        write_json(Path(partial, "profile.json"), profile(snapshot))
        write_graph(snapshot, Path(partial))
        written = [file.replace(folder / file.name) for file in sorted(Path(partial).iterdir())]
    for file in set(folder.iterdir()) - set(written):
        if _OURS.fullmatch(file.name):
            file.unlink()
    return written


def _write_rows(snapshot: Snapshot, folder: Path, shard_rows: int | None) -> None:
    with ExitStack() as stack:
        corpus_files = [
            stack.enter_context(closing(Shards(folder / name, open_file, shard_rows)))
            for name, open_file in (
                ("corpus.jsonl", ChunkLines),
                ("corpus.parquet", lambda path: ParquetFile(path, chunks.CHUNKS)),
            )
        ]
        documents_file = stack.enter_context(
            closing(ParquetFile(folder / "documents.parquet", DOCUMENTS))
        )
        postings_file = stack.enter_context(
            closing(ParquetFile(folder / "bm25-postings.parquet", POSTINGS, group_rows=2**20))
        )
        for window in documents.windows(snapshot):
            documents_file.write(_profiled(window))
            cited = chunks.cited(window, chunks.thin(window))
            whole = chunks.whole(snapshot, window, cited)
            for file in corpus_files:
                file.write(whole)
            found = postings.postings(snapshot, window, cited)
            columns = [
                cited["chunk_id"].take(found.chunk),
                found.terms.take(found.term),
                found.tf.astype(np.int32),
            ]
            postings_file.write(pa.table(columns, schema=POSTINGS))


def _profiled(window: pa.Table) -> pa.Table:
    profiles = [counts | ratios(counts) for counts in window["profile"].to_pylist()]
    names = (*PROFILE.names, *_RATIOS)
    return put(
        window, **{n: pa.array([p[n] for p in profiles], DOCUMENTS.field(n).type) for n in names}
    )


def _write_statistics(snapshot: Snapshot, folder: Path) -> None:
    totals, vocabulary = snapshot.version.totals, postings.vocabulary(snapshot).to_pydict()
    count = totals["chunks"]
    write_json(
        folder / "bm25-stats.json",
        {
            "k1": bm25.K1,
            "b": bm25.B,
            "chunk_count": count,
            "average_length": bm25.average_length(totals["length"], count),
            "df": dict(zip(vocabulary["term"], vocabulary["df"], strict=True)),
            "idf": {
                term: bm25.idf(df, count)
                for term, df in zip(vocabulary["term"], vocabulary["df"], strict=True)
            },
        },
    )

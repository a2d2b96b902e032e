"""A version as files. No time, version number or location is in them."""

import re
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from recorpus.deliver import tables
from recorpus.deliver.files import ChunkLines, ParquetFile, Shards, write_json
from recorpus.deliver.graph import write_graph
from recorpus.errors import UsageError
from recorpus.store.store import Snapshot
from recorpus.text import bm25
from recorpus.view import chunks, documents
from recorpus.view.profile import profile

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
                ("corpus.jsonl", lambda path: ChunkLines(path.open("wb"))),
                ("corpus.parquet", lambda path: ParquetFile(path, chunks.CHUNKS)),
            )
        ]
        documents_file = stack.enter_context(
            closing(ParquetFile(folder / "documents.parquet", tables.DOCUMENTS.schema))
        )
        postings_file = stack.enter_context(
            closing(
                ParquetFile(
                    folder / "bm25-postings.parquet", tables.POSTINGS.schema, group_rows=2**20
                )
            )
        )
        for window in documents.windows(snapshot):
            documents_file.write(tables.profiled(window))
            cited = chunks.cited(window, chunks.thin(window))
            whole = chunks.whole(snapshot, window, cited)
            for file in corpus_files:
                file.write(whole)
            postings_file.write(tables.postings_of(snapshot, window, cited))


def _write_statistics(snapshot: Snapshot, folder: Path) -> None:
    totals, vocabulary = snapshot.version.totals, tables.vocabulary(snapshot).to_pydict()
    count = totals["chunks"]
    write_json(
        folder / "bm25-stats.json",
        {
            "k1": bm25.K1,
            "b": bm25.B,
            "chunk_count": count,
            "average_length": bm25.average_length(totals["length"], count),
            "df": dict(zip(vocabulary["term"], vocabulary["df"], strict=True)),
            "idf": dict(zip(vocabulary["term"], vocabulary["idf"], strict=True)),
        },
    )

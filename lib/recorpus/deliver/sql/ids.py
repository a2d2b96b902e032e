"""Writes the columns that no SQL engine can compute, for the views to join."""

import tempfile
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from recorpus.deliver.files import ParquetFile
from recorpus.deliver.tables import CHUNKS
from recorpus.errors import UsageError
from recorpus.hashing import fingerprint
from recorpus.store.store import Snapshot
from recorpus.view.graph import EDGES, HYPEREDGES, NODES, Graph

_IDS = ["source", "path", "ordinal", "chunk_id"]


def write_ids(snapshot: Snapshot, folder: Path, *, with_vectors: bool) -> dict[str, str]:
    """Each file's path, by what it holds. Names follow from the content, so the views of two
    versions can share a folder and neither joins the other's ids."""
    if str(folder).startswith("s3:/"):
        raise UsageError("--ids takes a local folder.")
    names = _IDS + ["header", "embedding"] * with_vectors
    graph = Graph(snapshot)
    parts = {
        "chunks": (pa.schema(map(CHUNKS.schema.field, names)), CHUNKS.windows(snapshot, names)),
        "nodes": (NODES, graph.nodes()),
        "edges": (EDGES, graph.edges()),
        "hyperedges": (HYPEREDGES, graph.hyperedges()),
    }
    folder.mkdir(parents=True, exist_ok=True)
    written, stamp = {}, fingerprint(snapshot.version.digest, with_vectors)
    with tempfile.TemporaryDirectory(prefix=".ids-", dir=folder) as partial:
        for name, (schema, tables) in parts.items():
            path = Path(partial, f"{name}-{stamp}.parquet")
            with closing(ParquetFile(path, schema)) as file:
                for table in tables:
                    file.write(table)
            written[name] = str(path.replace(folder.resolve() / path.name))
    return written

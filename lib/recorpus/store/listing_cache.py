"""Which bytes each listed file held when it was last read. Losing this costs only reads."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from recorpus.store import parquet
from recorpus.store.store import Store
from recorpus.store.writer import Writer

NAME = "listing-cache.parquet"
SCHEMA = pa.schema(
    [
        ("source", pa.string()),
        ("path", pa.string()),
        ("stamp", pa.binary()),
        ("content_hash", pa.string()),
        ("unreadable", pa.string()),  # For `status`: a file that cannot be read makes no version.
    ]
)


def load(store: Store) -> pa.Table:
    try:
        data = pa.BufferReader(store.location.read(NAME) or b"")
        return pq.ParquetFile(data, page_checksum_verification=True).read().cast(SCHEMA)
    except (OSError, ValueError):
        return SCHEMA.empty_table()


def save(writer: Writer, loaded: pa.Table, files: pa.Table) -> None:
    """Keep what is now known of the files, if that is news."""
    hashed = pc.and_(pc.is_valid(files["stamp"]), pc.is_valid(files["content_hash"]))
    cache = files.select(SCHEMA.names)
    if not pc.all(known := pc.or_(hashed, pc.is_valid(files["unreadable"]))).as_py():
        cache = cache.filter(known)
    if not cache.equals(loaded):
        writer.lease.check()
        parquet.write(writer.location, NAME, cache, "lz4")

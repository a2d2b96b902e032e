"""Every table of a store, declared once. Only types that every Delta reader knows are used."""

from dataclasses import dataclass

import pyarrow as pa

FORMAT = 1
PARTITION = "fingerprint"


@dataclass(frozen=True)
class TableSpec:
    name: str
    schema: pa.Schema
    """The columns of its Parquet files."""
    key: str | None = None
    """Results have one: a version sees one row for each of its values."""
    staged: bool = False
    """Whether it is partitioned by the fingerprint of the stage that filled it."""


_STRINGS = pa.list_(pa.string())
_TEXT_HASH = ("text_hash", pa.string())
_ROW_HASH = ("row_hash", pa.int64())

CHUNK = pa.struct(
    [
        _TEXT_HASH,
        ("start", pa.int64()),
        ("end", pa.int64()),
        ("tokens", pa.int32()),
        ("headings", _STRINGS),
        ("page", pa.int32()),
        ("slide", pa.int32()),
        ("sheet", pa.string()),
    ]
)

# What the manifest repeats of a document's result, so that a plan reads nothing else.
OUTCOME = [
    ("document_key", pa.string()),
    ("content_hash", pa.string()),
    ("read_fingerprint", pa.string()),
    ("result_hash", pa.string()),
    ("chunk_count", pa.int32()),
    ("warnings", _STRINGS),
    ("error", pa.string()),
]

DOCUMENTS = TableSpec(
    "documents",
    pa.schema(
        [
            *OUTCOME,
            ("size", pa.int64()),
            ("title", pa.string()),
            ("title_hash", pa.string()),
            ("metadata", pa.string()),
            ("chunks", pa.list_(CHUNK)),
        ]
    ),
    key="document_key",
)
TEXTS = TableSpec("texts", pa.schema([_TEXT_HASH, ("text", pa.string())]), key="text_hash")
TERMS = TableSpec(
    "terms",
    pa.schema(
        [
            _TEXT_HASH,
            _ROW_HASH,
            ("length", pa.int32()),
            ("terms", _STRINGS),
            ("counts", pa.list_(pa.int32())),
        ]
    ),
    key="text_hash",
    staged=True,
)
VECTORS = TableSpec(
    "vectors",
    pa.schema(
        [_TEXT_HASH, _ROW_HASH, ("embedding", pa.list_(pa.float32())), ("hardware", pa.string())]
    ),
    key="text_hash",
    staged=True,
)

MANIFEST = TableSpec(
    "manifest",
    pa.schema(
        [
            ("source", pa.string()),
            ("path", pa.string()),
            ("format", pa.string()),
            *OUTCOME,
            ("sidecar_hash", pa.string()),
            ("sidecar_fingerprint", pa.string()),
            ("sidecar_metadata", pa.string()),
        ]
    ),
)
VOCABULARY = TableSpec("vocabulary", pa.schema([("term", pa.string()), ("df", pa.int64())]))

VERSIONS = TableSpec(
    "versions",
    pa.schema(
        [
            ("version", pa.int64()),
            ("published_at", pa.timestamp("us", "UTC")),
            ("digest", pa.string()),
            ("recipe", pa.string()),
            ("fingerprints", pa.string()),
            ("pins", pa.string()),
            ("totals", pa.string()),
            ("audit", pa.string()),
        ]
    ),
)

RESULTS = (TEXTS, TERMS, VECTORS, DOCUMENTS)
CORPUS = (MANIFEST, VOCABULARY)
TABLES = {spec.name: spec for spec in (*RESULTS, *CORPUS, VERSIONS)}

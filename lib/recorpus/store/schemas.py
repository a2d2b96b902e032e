"""Every table of a store, declared once."""

import pyarrow as pa

from recorpus.store.derived import DERIVED
from recorpus.store.spec import TableSpec
from recorpus.text.mentions import MENTION, RELATION

FORMAT = 1

_STRINGS = pa.list_(pa.string())
_TEXT_HASH = ("text_hash", pa.string())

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
        ("flags", _STRINGS),
    ]
)
_COUNTS = (
    "characters",
    "words",
    "distinct_words",
    "sentences",
    "syllables",
    "bytes",
    "compressed_bytes",
)
PROFILE = pa.struct([*((name, pa.int64()) for name in _COUNTS), ("language", pa.string())])
SPAN = pa.struct([("start", pa.int32()), ("end", pa.int32()), ("type", pa.string())])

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
            ("profile", PROFILE),
            ("body_hash", pa.string()),  # Its whole text, if a schema is induced from that.
            ("passages", _STRINGS),  # Its keys in `redactions`.
        ]
    ),
    key="document_key",
)
TEXTS = TableSpec("texts", pa.schema([_TEXT_HASH, ("text", pa.string())]), key="text_hash")


def _stage(name: str, *columns: tuple[str, pa.DataType]) -> TableSpec:
    schema = pa.schema([_TEXT_HASH, ("row_hash", pa.int64()), *columns])
    return TableSpec(name, schema, key="text_hash", staged=True)


_HARDWARE = ("hardware", pa.string())
TERMS = _stage(
    "terms", ("length", pa.int32()), ("terms", _STRINGS), ("counts", pa.list_(pa.int32()))
)
VECTORS = _stage("vectors", ("embedding", pa.list_(pa.float32())), _HARDWARE)
MENTIONS = _stage(
    "mentions", ("mentions", pa.list_(MENTION)), ("relations", pa.list_(RELATION)), _HARDWARE
)
SCHEMAS = _stage("schemas", ("schema", pa.string()), _HARDWARE)
REDACTIONS = _stage("redactions", ("spans", pa.list_(SPAN)), _HARDWARE)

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
RETRACTIONS = TableSpec(
    "retractions",
    pa.schema(
        [
            ("source", pa.string()),
            ("path", pa.string()),
            ("content_hash", pa.string()),
            ("purged", pa.bool_()),
        ]
    ),
)
"""A row for each retracted path with no hash, and one for each edition of its content."""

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
            ("held", pa.bool_()),
        ]
    ),
)

RESULTS = (TEXTS, TERMS, VECTORS, MENTIONS, SCHEMAS, REDACTIONS, DOCUMENTS)
TABLES = {spec.name: spec for spec in (*RESULTS, MANIFEST, RETRACTIONS, *DERIVED, VERSIONS)}

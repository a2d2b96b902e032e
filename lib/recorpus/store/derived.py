"""The tables that the corpus job writes. Their rows have no order, and hold no floats.

An entity goes by its key. A `document` is `source/path`, and offsets count within a chunk's text.
"""

import pyarrow as pa

from recorpus.store.spec import TableSpec

CO_OCCURS = "co_occurs_with"
"""The type of an edge between entities that share a sentence. Its head is the lesser key."""
MAX_EVIDENCE = 10
MAX_MEMBERS = 12
PROFILE_SUMS = ("characters", "words", "sentences", "syllables", "bytes", "compressed_bytes")

PLACE = pa.struct(
    [
        ("document", pa.string()),
        ("ordinal", pa.int32()),
        ("start", pa.int32()),
        ("end", pa.int32()),
    ]
)
_EVIDENCE = ("evidence", pa.list_(PLACE))


def _strings(*names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, pa.string()) for name in names]


def _counts(*names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, pa.int64()) for name in names]


VOCABULARY = TableSpec("vocabulary", pa.schema(_strings("term") + _counts("df", "occurrences")))
LANGUAGES = TableSpec(
    "languages", pa.schema(_strings("language") + _counts("documents", *PROFILE_SUMS))
)
REPEATS = TableSpec("repeats", pa.schema(_strings("text_hash") + _counts("chunks", "documents")))
"""The texts that more than one chunk has."""

NODES = TableSpec(
    "nodes",
    pa.schema(
        [
            *_strings("key", "name", "type", "component"),
            *_counts("mentions", "documents", "degree", "strength"),
            _EVIDENCE,
        ]
    ),
)
"""`component` is the least key in the entity's connected component."""
ALIASES = TableSpec(
    "aliases", pa.schema(_strings("entity", "alias", "spelling") + _counts("mentions"))
)
"""`alias` is the key of `spelling`. Those of the recipe are here even if no text has them."""
EDGES = TableSpec(
    "edges",
    pa.schema([*_strings("head", "type", "tail"), *_counts("support", "documents"), _EVIDENCE]),
)
HYPEREDGES = TableSpec(
    "hyperedges",
    pa.schema(
        [
            *PLACE,
            ("kind", pa.string()),
            ("first_sentence", pa.int32()),
            ("last_sentence", pa.int32()),
            ("part", pa.int32()),
            ("parts", pa.int32()),
            ("members", pa.list_(pa.string())),
            ("relations", pa.list_(pa.string())),
        ]
    ),
)
HEADERS = TableSpec(
    "headers",
    pa.schema(
        [
            ("document_key", pa.string()),
            ("ordinal", pa.int32()),
            ("text_hash", pa.string()),
            ("tokens", pa.int32()),
            ("header", pa.string()),
            ("input_hash", pa.string()),
        ]
    ),
)

GRAPH = (NODES, ALIASES, EDGES, HYPEREDGES)
DERIVED: tuple[TableSpec, ...] = (VOCABULARY, LANGUAGES, REPEATS, *GRAPH, HEADERS)

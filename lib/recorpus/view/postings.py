"""Term frequencies of chunks: a join over the stored counts of their text and their title."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recorpus.plan.columns import Rows
from recorpus.store.derived import VOCABULARY
from recorpus.store.schemas import TERMS
from recorpus.store.store import Snapshot


@dataclass(frozen=True)
class Postings:
    """Ordered by chunk, then by term."""

    terms: pa.Array
    """The distinct terms, sorted. `term` counts into this."""
    chunk: Rows
    term: Rows
    tf: Rows
    lengths: Rows
    """One for each chunk."""


def vocabulary(snapshot: Snapshot) -> pa.Table:
    return snapshot.read(VOCABULARY).sort_by("term")


def postings(snapshot: Snapshot, documents: pa.Table, chunks: pa.Table) -> Postings:
    """For thin chunks."""
    titles = documents["title_hash"].take(chunks["document"])
    keys = pa.chunked_array([*chunks["text_hash"].chunks, *titles.chunks], pa.string())
    return joined(term_counts(snapshot, keys))


def term_counts(snapshot: Snapshot, keys: pa.Array | pa.ChunkedArray) -> pa.Table:
    return snapshot.fetch(TERMS, keys, ["length", "terms", "counts"])


def joined(stored: pa.Table, only: pa.Array | None = None) -> Postings:
    """From the counts of some chunks' texts followed by their titles', for all terms or some."""
    words, tf = pc.list_flatten(stored["terms"]), np.asarray(pc.list_flatten(stored["counts"]))
    owners = np.tile(np.arange(len(stored) // 2), 2)
    chunk = np.repeat(owners, np.asarray(pc.list_value_length(stored["terms"])))

    terms = (pc.unique(words) if only is None else only).sort()
    term = np.asarray(pc.fill_null(pc.index_in(words, terms), -1))
    wanted = term >= 0
    pair, tf = chunk[wanted] * max(len(terms), 1) + term[wanted], tf[wanted]
    order = np.argsort(pair)
    firsts = np.flatnonzero(np.diff(pair[order], prepend=-1))
    chunk, term = np.divmod(pair[order[firsts]], max(len(terms), 1))
    lengths = np.asarray(stored["length"], np.int64).reshape(2, -1).sum(0)
    return Postings(terms, chunk, term, np.add.reduceat(tf[order], firsts), lengths)

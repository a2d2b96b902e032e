"""Which of a version's chunks satisfy a judgment, wherever the chunker happened to cut."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from recorpus.search.judgments import Judgment
from recorpus.store.schemas import TEXTS
from recorpus.store.store import Snapshot
from recorpus.view import chunks, documents

Place = tuple[str, str, int | None]
"""A source, a path, and an ordinal or None for the whole document."""

# People type the quotation marks and dashes that documents have typeset.
_TYPED = {"‘": "'", "’": "'", "“": '"', "”": '"', "–": "-", "—": "-"}
_PLAIN_WORD = re.compile(r"[a-z]{4,20}")


def relevant(snapshot: Snapshot, judgments: Iterable[Judgment]) -> dict[Judgment, set[Place]]:
    found: dict[Judgment, set[Place]] = {judgment: set() for judgment in judgments}
    by_path, by_word = defaultdict(list), defaultdict(list)
    for judgment in found:
        if judgment.path:
            by_path[_plain_path(judgment.path)].append(judgment)
        else:
            # Only a document that has this word is searched for the passage.
            inner = filter(_PLAIN_WORD.fullmatch, _words(judgment.evidence)[1:-1])
            by_word[max(inner, key=len, default="")].append(judgment)
    needles = {judgment: "".join(_words(judgment.evidence)) for judgment in found}

    for source, path, pieces in _documents(snapshot, with_text=any(needles.values())):
        names = {_plain_path(path), f"{source}:{_plain_path(path)}"}
        candidates = [judgment for name in names for judgment in by_path.get(name, ())]
        if not (candidates or by_word):
            continue
        text, spans, words = _joined(pieces)
        candidates += (one for word in by_word.keys() & {"", *words} for one in by_word[word])
        for judgment in candidates:
            ordinals = _holders(text, spans, needles[judgment]) if judgment.evidence else [None]
            found[judgment].update((source, path, ordinal) for ordinal in ordinals)
    return found


def _documents(
    snapshot: Snapshot, with_text: bool
) -> Iterator[tuple[str, str, list[dict[str, Any]]]]:
    for window in documents.windows(snapshot):
        pieces: list[dict[str, Any]] = []
        if with_text:
            thin = chunks.thin(window)
            text = snapshot.fetch(TEXTS, thin["text_hash"], ["text"])[0]
            pieces = thin.select(["start", "end"]).append_column("text", text).to_pylist()
        rest = iter(pieces)
        for row in window.select(["source", "path", "chunk_count"]).to_pylist():
            if row["chunk_count"]:
                yield row["source"], row["path"], list(islice(rest, row["chunk_count"]))


def _joined(pieces: list[dict[str, Any]]) -> tuple[str, list[tuple[int, int]], list[str]]:
    """A document without white space, where each chunk lies in that, and its words."""
    words: list[str] = []
    spans, length, covered = [], 0, 0
    for piece in pieces:
        shared = max(covered - piece["start"], 0)
        new = _words(piece["text"][shared:])
        start = length - sum(map(len, _words(piece["text"][:shared])))
        spans.append((start, length := length + sum(map(len, new))))
        words += new
        covered = piece["end"]
    return "".join(words), spans, words


def _holders(text: str, spans: list[tuple[int, int]], needle: str) -> Iterator[int]:
    """Chunks with the largest part of a passage, or that are mostly made of it."""
    at = text.find(needle)
    starts, ends = np.array(spans if at >= 0 else [(0, 0)]).T
    while at >= 0:
        shares = np.minimum(ends, at + len(needle)) - np.maximum(starts, at)
        yield from np.flatnonzero((shares == shares.max()) | (2 * shares > ends - starts)).tolist()
        at = text.find(needle, at + len(needle))


def _words(text: str) -> list[str]:
    for typeset, typed in _TYPED.items():
        text = text.replace(typeset, typed)
    return unicodedata.normalize("NFKC", text).casefold().split()


def _plain_path(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")

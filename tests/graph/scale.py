"""Times the corpus job on copies of a store's corpus, without running a model.

    PYTHONPATH=tests python -m graph.scale STORE COPIES

Each copy has its letters rotated, so that it brings its own terms and entities.
"""

import json
import string
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

from graph.stores import Chunk, publish
from recorpus.corpus import job, session
from recorpus.models.extraction import Extraction, Mention, Relation
from recorpus.store.schemas import MENTIONS, TEXTS
from recorpus.store.store import Store
from recorpus.view import chunks, documents


def copies(snapshot, count):
    corpus = {}
    for window in documents.windows(snapshot):
        rows = chunks.cited(window, chunks.thin(window))
        texts = snapshot.fetch(TEXTS, rows["text_hash"], ["text"])[0].to_pylist()
        results = snapshot.fetch(MENTIONS, rows["text_hash"], ["mentions", "relations"])
        for row, text, found in zip(rows.to_pylist(), texts, results.to_pylist(), strict=True):
            mentions = [
                Mention(m["start"], m["end"], m["type"], m["score"]) for m in found["mentions"]
            ]
            extraction = Extraction(
                tuple(mentions), tuple(Relation(**r) for r in found["relations"])
            )
            for copy in range(count):
                chunk = Chunk(_rotated(text, copy), row["start"], extraction)
                corpus.setdefault(f"{copy}/{row['source']}/{row['path']}", []).append(chunk)
    return corpus


def _rotated(text, by):
    alphabets = (string.ascii_lowercase, string.ascii_uppercase)
    moved = "".join(letters[by % 26 :] + letters[: by % 26] for letters in alphabets)
    return text.translate(str.maketrans("".join(alphabets), moved))


def main(store, count):
    corpus, seconds = copies(Store(store).snapshot(), int(count)), {}

    def timed(step):
        def call(*arguments):
            start = time.monotonic()
            result = step(*arguments)
            seconds[step.__name__] = round(time.monotonic() - start, 2)
            return result

        return mock.patch.object(job, step.__name__, call)

    with tempfile.TemporaryDirectory() as folder, timed(job.derive), timed(job.totals):
        totals = publish(
            session.start(None, None, False), Path(folder, "store"), corpus
        ).version.totals
    counts = {name: totals[name] for name in ("chunks", "entities", "edges", "hyperedges")}
    print(json.dumps(counts | {"seconds": seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])

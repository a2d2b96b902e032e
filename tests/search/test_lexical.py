import random

import pytest

from recorpus.search.searcher import Searcher


def test_skipping_chunks_never_changes_the_best(project):
    rng = random.Random(0)
    words, shares = [f"w{n}" for n in range(400)], [1 / (n + 1) for n in range(400)]

    def text(length):
        return " ".join(rng.choices(words, shares, k=length))

    for n in range(30):
        parts = (f"## {text(1)}\n\n{text(rng.randrange(8, 50))}" for _ in range(60))
        project.write(f"{n % 3}/{n}.md", "\n\n".join(parts))
    project.write("drone.md", "w0 " * 300)
    project.run("chunk.max_tokens=384")
    searcher = Searcher(project.store.snapshot())
    queries = ["w0", "w0 w1 w1", "w399 w0", *(text(rng.randrange(1, 40)) for _ in range(25))]
    for where in ([], ["path=1/*"]):
        # With k above the number of chunks, every one is scored in full.
        every = searcher.search(queries, "bm25", 5000, where)
        for k in (1, 10, 40):
            assert searcher.search(queries, "bm25", k, where) == [hits[:k] for hits in every]
    (best,) = searcher.search(["w0"], "bm25", 1)[0]
    assert best["path"] == "drone.md"
    assert searcher.search(["w0 w0"], "bm25", 1)[0][0]["score"] == pytest.approx(2 * best["score"])

"""An idle run on 100,000 S3 objects, against listing them."""

import sys
from functools import partial
from urllib.parse import urlsplit

from bench import bucket, corpora
from bench.arena import Arena
from bench.process import Sample, by_turns, measure, require
from bench.results import Result, Row
from bench.tools import MODELS_OFF, OURS, SCRIPTS, Recorpus

LISTINGS = {"paged listing": "paged", "parallel listing": "parallel"}


def contest(arena: Arena, result: Result) -> None:
    count = arena.scaled(100_000)
    folder = arena.folder / f"bucket-{count}"
    ours = Recorpus(folder / "store")

    def listed(way: str) -> Sample:
        sample = measure(sys.executable, SCRIPTS / "list_objects.py", "notes", way)
        require(int(sample.output) == count, f"The {way} listing found {sample.output}")
        return sample

    with bucket.server(folder):
        if not (filled := folder / "filled").exists():
            bucket.fill("notes", corpora.notes(count))
            filled.touch()
        ours.run("s3://notes", *MODELS_OFF, errors=0)  # A first build, unless one was kept.
        idle = partial(ours.run, outcome="unchanged", scanned=count)
        work = f"Idle run, {count:,} S3 objects"
        listings = {name: partial(listed, way) for name, way in LISTINGS.items()}
        result.samples[work] = samples = by_turns({OURS: idle} | listings)
        with bucket.proxied() as proxy:  # Apart from the timed runs, which it would slow.
            idle()
    for name in LISTINGS:
        result.race(work, samples, [name], 1 / 1.5)
    require(proxy.requests, "The run did not go through the proxy.")
    gets = sum(urlsplit(path).path.endswith(".md") for _, path in proxy.requests)
    result.rows.append(Row(f"{work}: requests for a source object", gets, "requests", limit=0))

"""A first build of 20,000 files, with the models off."""

from bench import corpora
from bench.arena import Arena
from bench.process import by_turns, require
from bench.results import Result
from bench.tools import FRAMEWORKS, MODELS_OFF, OURS, Recorpus


def contest(arena: Arena, result: Result) -> None:
    count = arena.scaled(20_000)
    source = arena.corpus(f"build-{count}", corpora.notes(count))
    ours, peers = Recorpus(arena.folder / "build.store"), arena.peers(FRAMEWORKS, source)
    entrants = {OURS: lambda: ours.build(source, *MODELS_OFF, new=count)}
    work = f"First build, {count:,} files, models off"
    result.samples[work] = built = by_turns(entrants | {n: p.build for n, p in peers.items()})
    for name, peer in peers.items():
        require(peer.documents_with("Note") == count, f"{name} does not hold every file.")
        result.race(work, built, [name], {"cocoindex": 3, "llamaindex": 1}.get(name))
    if not peers:
        result.race(work, built, [], None)

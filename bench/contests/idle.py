"""An idle run, and 10 edits, on 100,000 files with the models off."""

import sys

from bench import corpora
from bench.arena import Arena
from bench.process import Sample, by_turns, measure, require
from bench.results import Result
from bench.tools import FRAMEWORKS, MODELS_OFF, OURS, SCRIPTS, Recorpus

EDITS = 10
FLOOR = "scandir and stat"


def contest(arena: Arena, result: Result) -> None:
    count = arena.scaled(100_000, EDITS)
    source = arena.corpus(f"idle-{count}", corpora.notes(count))
    ours, peers = Recorpus(arena.folder / "idle.store"), arena.peers(FRAMEWORKS, source)
    ours.build(source, *MODELS_OFF, new=count)
    for peer in peers.values():
        peer.run()  # A first build, or catching up with the edits of an earlier contest.
        require(peer.documents_with("Note") == count, f"{peer.name} does not hold every file.")

    entrants = {OURS: lambda: ours.run(outcome="unchanged", scanned=count)}
    entrants |= {name: peer.run for name, peer in peers.items()}
    entrants[FLOOR] = lambda: measure(sys.executable, SCRIPTS / "scandir.py", source)
    work = f"Idle run, {count:,} files"
    result.samples[work] = idle = by_turns(entrants)
    result.race(work, idle, FRAMEWORKS, 10)
    result.race(f"{work}, against listing them", idle, [FLOOR], 1 / 4)

    words: list[str] = []

    def update(name: str) -> Sample:
        sample = ours.run(updated=EDITS) if name == OURS else peers[name].run()
        found = peers.get(name, ours).documents_with(words[-1])
        require(found == EDITS, f"{found} of {EDITS} edits reached the store of {name}.")
        return sample

    work = f"{EDITS} edits in {count:,} files"
    result.samples[work] = edited = by_turns(
        {name: lambda name=name: update(name) for name in [OURS, *peers]},
        before_round=lambda: words.append(corpora.edit_notes(source, count, EDITS)),
    )
    result.race(work, edited, FRAMEWORKS, 3)
    result.checked.append("Every edit was found in the store of each tool.")

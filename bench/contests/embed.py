"""A whole first build of 150 articles with all-MiniLM-L6-v2 on the CPU."""

import sys
from functools import partial

from bench import news
from bench.arena import Arena
from bench.process import by_turns, measure, require
from bench.results import Result
from bench.tools import OURS, PEERS, SCRIPTS, Recorpus
from recorpus.models.identity import identify, locate

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MAX_TOKENS = 256
TARGETS = {"fp32": 1.4, "int8": 2.5}


def contest(arena: Arena, result: Result) -> None:
    texts = news.articles()[: arena.scaled(150)]
    files = ((f"{n}.md", text.encode()) for n, text in enumerate(texts))
    source = arena.corpus(f"embed-{len(texts)}", files)
    model = ("--model", locate(identify(MODEL)), "--max-tokens", MAX_TOKENS)
    if arena.chosen_peers:
        trial = (sys.executable, SCRIPTS / "best_batch.py", source, arena.folder, *model)
        model += ("--batch", batch := int(measure(*trial).output))
        result.checked.append(f"The peers had their fastest batch size here, {batch}.")
    peers = arena.peers(list(PEERS), source, *model)
    settings = (f"embed.model={MODEL}", f"chunk.max_tokens={MAX_TOKENS}", "extract.model=none")
    flags = [f"--set={setting}" for setting in (*settings, "workers.device=cpu")]
    build = partial(Recorpus(arena.folder / "embed.store").build, source, *flags, new=len(texts))

    entrants = {f"{OURS} {p}": partial(build, f"--set=embed.precision={p}") for p in TARGETS}
    work = f"First build, {len(texts)} articles, MiniLM"
    result.samples[work] = built = by_turns(entrants | {n: p.build for n, p in peers.items()})
    for precision, times in TARGETS.items():
        ours = {OURS: built[f"{OURS} {precision}"]}
        result.race(f"{work}, {precision}", built | ours, list(peers), times)
    tokens = {name: sample.tokens for name, sample in built.items()}
    require(max(tokens.values()) < 1.05 * min(tokens.values()), f"The work differed: {tokens}")
    result.checked.append("All tools embedded the same number of tokens, to within 5%.")

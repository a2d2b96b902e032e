#!/usr/bin/env python3
"""The embedder beside sentence-transformers, tokenising included, as a Markdown table.

    python bench/embedder.py [FOLDER_OF_TEXT] [--model NAME]... [--device cuda] [--random]

Exits with 1 if batching changes any bit of a vector.
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
# GPU machines run this from a checkout, with nothing installed.
sys.path[:0] = [str(ROOT / "lib"), str(ROOT / "tests")]

import numpy as np  # noqa: E402
import torch  # noqa: E402
import transformers  # noqa: E402

from recorpus.models.devices import hardware  # noqa: E402
from recorpus.models.embedder import load_embedder  # noqa: E402
from recorpus.models.identity import Model, identify, locate  # noqa: E402
from recorpus.models.network import dtype_for  # noqa: E402
from recorpus.models.pooling import read_pooling  # noqa: E402
from recorpus.models.tokens import TokenCounter  # noqa: E402

ARTICLES = ROOT.parent / "shared/data/multihop/articles.jsonl"
GRANITE_SMALL = "ibm-granite/granite-embedding-small-english-r2"
GRANITE_311M = "ibm-granite/granite-embedding-311m-multilingual-r2"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
CHUNK_TOKENS = 384
ROUNDS = 3

Embed = Callable[[list[str]], Any]


def architecture(layers: int, width: int, wide: int, words: int, limit: int) -> dict[str, Any]:
    return {
        "num_hidden_layers": layers,
        "hidden_size": width,
        "intermediate_size": wide,
        "vocab_size": words,
        "max_position_embeddings": limit,
        "num_attention_heads": 12,
        "initializer_range": 0.02,
    }


MODERNBERT = {"family": "modernbert", "pooling": "cls", "local_attention": 128}
ARCHITECTURES = {
    GRANITE_SMALL: MODERNBERT | architecture(12, 384, 1536, 50_368, 8192),
    GRANITE_311M: MODERNBERT | architecture(22, 768, 1152, 262_152, 32_768),
    MINILM: {"family": "bert"} | architecture(6, 384, 1536, 30_522, 256),
}


@dataclass(frozen=True)
class Plan:
    models: tuple[str, ...]
    precisions: tuple[str, ...]
    """The peer runs at the first."""
    batch_sizes: tuple[int, ...]
    chunks: int


PLANS = {
    "cpu": Plan((GRANITE_SMALL, MINILM), ("fp32", "int8"), (1, 4, 16, 32), 48),
    "cuda": Plan((GRANITE_311M, GRANITE_SMALL, MINILM), ("bf16",), (32, 128, 512), 6000),
}


def read_documents(source: Path) -> list[str]:
    if source.is_file():
        with source.open(encoding="utf-8") as lines:
            return [json.loads(line)["body"] for line in lines]
    paths = sorted(path for path in source.rglob("*") if path.suffix in (".md", ".txt"))
    return [path.read_text("utf-8", "replace") for path in paths]


def cut(document: str, counter: TokenCounter, limit: int) -> Iterator[str]:
    """Whole lines up to the limit. A longer line is left out, as the peer would truncate it."""
    lines = [line for line in document.splitlines(keepends=True) if line.strip()]
    chunk, used = "", 0
    for line, size in zip(lines, counter.bare(lines), strict=True):
        if chunk and used + size > limit:
            yield chunk
            chunk, used = "", 0
        if size <= limit:
            chunk, used = chunk + line, used + size
    if chunk:
        yield chunk


def sample_chunks(documents: list[str], model: Model, count: int) -> list[str]:
    counter, rng = TokenCounter(model), random.Random(0)
    limit = min(CHUNK_TOKENS, model.max_tokens) - counter.full([""])[0]
    chosen = rng.sample(documents, min(count, len(documents)))
    chunks = [chunk for document in chosen for chunk in cut(document, counter, limit)]
    return rng.sample(chunks, count) if len(chunks) >= count else rng.choices(chunks, k=count)


def load_peer(model: Model, precision: str, device: str) -> tuple[str, Callable[..., Any]]:
    folder, dtype = locate(model), dtype_for(precision, device)
    if find_spec("sentence_transformers"):
        from sentence_transformers import SentenceTransformer

        peer = SentenceTransformer(str(folder), device=device, model_kwargs={"dtype": dtype})
        return "sentence-transformers", partial(peer.encode, prompt=model.document_prompt)

    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModel.from_pretrained(folder, dtype=dtype).to(device).eval()
    first = read_pooling(folder).modes == ("cls",)

    @torch.inference_mode()
    def padded(texts: list[str], batch_size: int) -> np.ndarray:
        """The method of sentence-transformers, for machines that lack it."""
        order = np.argsort([-len(text) for text in texts])
        parts = []
        for start in range(0, len(texts), batch_size):
            batch = [model.document_prompt + texts[i] for i in order[start : start + batch_size]]
            inputs = tokenizer(batch, padding=True, return_tensors="pt").to(device)
            states = network(inputs["input_ids"], attention_mask=inputs["attention_mask"])[0]
            mask = inputs["attention_mask"][..., None]
            parts.append(states[:, 0].clone() if first else (states * mask).sum(1) / mask.sum(1))
        return np.asarray(torch.cat(parts).float().cpu().numpy()[np.argsort(order)])

    return "padded transformers", padded


def timed(embed: Embed, texts: list[str]) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    vectors = embed(texts)
    return time.perf_counter() - start, vectors


def changed_by_batching(embed: Embed, texts: list[str], vectors: np.ndarray) -> tuple[int, int]:
    """How many vectors differ in another batch or alone, and how many were tried."""
    rng = random.Random(1)
    picks = [rng.sample(range(len(texts)), max(len(texts) // 6, 1))]
    picks += [[rng.randrange(len(texts))] for _ in range(4)]
    differing = ((embed([texts[i] for i in pick]) != vectors[pick]).any(axis=1) for pick in picks)
    return sum(int(rows.sum()) for rows in differing), sum(map(len, picks))


def load_ours(model: Model, precision: str, device: str, threads: int) -> Embed:
    embedder = load_embedder(
        model, precision=precision, device=device, threads=threads, longest=CHUNK_TOKENS
    )
    return lambda texts: embedder.embed(texts)[0]


def compare(label: str, model: Model, texts: list[str], device: str, threads: int) -> int:
    """Prints a model's rows, and returns how many of our vectors batching changed."""
    plan, tokens = PLANS[device], sum(TokenCounter(model).full(texts))
    name, peer = load_peer(model, plan.precisions[0], device)
    peer(texts[:4], batch_size=4)
    size = min(plan.batch_sizes, key=lambda n: timed(partial(peer, batch_size=n), texts)[0])
    rival = f"{name} {plan.precisions[0]}, batch {size}"
    entrants: dict[str, Embed] = {rival: partial(peer, batch_size=size)}
    entrants |= {f"recorpus {p}": load_ours(model, p, device, threads) for p in plan.precisions}
    # Taking turns spreads any other load on the machine over all of them.
    rounds = [{key: timed(embed, texts) for key, embed in entrants.items()} for _ in range(ROUNDS)]
    seconds = {key: min(times[key][0] for times in rounds) for key in entrants}
    reference, ours_changed = rounds[0][rival][1], 0
    for key, embed in entrants.items():
        vectors = rounds[0][key][1]
        cosine = torch.cosine_similarity(torch.tensor(vectors), torch.tensor(reference)).min()
        changed, tried = changed_by_batching(embed, texts, vectors)
        ours_changed += changed if key != rival else 0
        print(
            f"| {label} | {key} | {tokens / seconds[key]:,.0f} "
            f"| {seconds[rival] / seconds[key]:.2f}x | {cosine:.5f} | {changed} of {tried} |",
            flush=True,
        )
    return ours_changed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", nargs="?", type=Path, default=ARTICLES, help="a folder of text")
    parser.add_argument("--model", action="append", help="a hub name or folder")
    parser.add_argument("--device", choices=PLANS, default="cpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--chunks", type=int, help="how many chunks are timed")
    parser.add_argument("--random", action="store_true", help="random weights, for no network")
    options = parser.parse_args()
    plan = PLANS[options.device]
    names = options.model or plan.models
    if not (documents := [text for text in read_documents(options.source) if text.strip()]):
        parser.error(f"{options.source} holds no text. Name a folder of .md or .txt files.")
    if options.random and not set(names) <= set(ARCHITECTURES):
        parser.error(f"--random knows only {', '.join(ARCHITECTURES)}.")
    torch.set_num_threads(options.threads)
    logging: Any = transformers.logging
    logging.disable_progress_bar()

    print(f"{hardware(options.device)}; {options.threads} threads\n")
    print("| Model | Embedder | Tokens/s | Ratio | Lowest cosine | Changed by batching |")
    print("| --- | --- | ---: | ---: | ---: | ---: |")
    changed = 0
    for name in names:
        label = name.rpartition("/")[2]
        with tempfile.TemporaryDirectory() as scratch:
            if options.random:
                from models.random_models import save_model

                name = save_model(Path(scratch), texts=documents, **ARCHITECTURES[name])
                label += " (random weights)"
            model = identify(name)
            texts = sample_chunks(documents, model, options.chunks or plan.chunks)
            changed += compare(label, model, texts, options.device, options.threads)
    return 1 if changed else 0


if __name__ == "__main__":
    sys.exit(main())

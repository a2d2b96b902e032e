"""How many tokens one small edit sends to the embedder again, over every news article."""

import argparse
import random
import statistics

import news

from recorpus import formats
from recorpus.models.identity import identify
from recorpus.models.tokens import TokenCounter
from recorpus.recipe.resolve import DEFAULT_MAX_TOKENS
from recorpus.recipe.settings import Chunk, Embed
from recorpus.text.chunking import Chunker


def measure(chunker: Chunker, seed: int) -> str:
    def chunks(text: str) -> dict[str, int]:
        sections = formats.parse("markdown", text.encode()).sections
        return {chunk.text: chunk.tokens for chunk in chunker.chunks(sections)}

    texts, rng, edit = news.articles(), random.Random(seed), news.churn().edit
    costs, sizes = [], []
    for n, text in enumerate(texts):
        before, after = chunks(text), chunks(edit(text, rng.choice(texts), n % 4, rng))
        costs.append(sum(tokens for piece, tokens in after.items() if piece not in before))
        sizes += before.values()
    tail = statistics.quantiles(costs, n=100)[-1]
    mean = statistics.mean(costs)
    return f"{mean:.0f} | {tail:.0f} | {len(sizes):,} | {statistics.mean(sizes):.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=Embed().model)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    model = identify(arguments.model)
    limit = min(DEFAULT_MAX_TOKENS, model.max_tokens)
    chunker = Chunker(TokenCounter(model), limit, Chunk().overlap, Chunk().min_tokens)
    print("| Seed | Tokens an edit, mean | 99th percentile | Chunks | Tokens a chunk |")
    print("| --- " * 5 + "|")
    for seed in range(arguments.seeds):
        print(f"| {seed} | {measure(chunker, seed)} |")


if __name__ == "__main__":
    main()

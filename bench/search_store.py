"""A large store to search, built in a few minutes.

Each chunk is five sentences drawn from the news articles. Its vector comes from a stand-in model
with MiniLM's width and no layers, since MiniLM itself would take an hour.
"""

import json
import random
import re
from collections import Counter
from pathlib import Path

import news
import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.report import Report
from recorpus.run import run
from recorpus.store.store import Store

_SECTIONS, _SENTENCES, _WIDTH, _POSITIONS = 10, 5, 384, 512


def built(folder: Path, chunks: int) -> Store:
    store = Store(str(folder / "store"))
    if not store.latest:
        articles = news.records("articles")
        _write_documents(folder / "source", articles, chunks // _SECTIONS)
        _write_model(folder / "model", articles)
        settings = [f"embed.model={folder.resolve() / 'model'}", "extract.model=none"]
        with Machines() as machines:
            run(
                store,
                Options(source=str(folder / "source"), overrides=settings),
                Report(),
                machines,
            )
    return Store(str(folder / "store"))


def _write_documents(folder: Path, articles: list[dict], count: int) -> None:
    """A document draws on one article, so words keep the company that they have in real text."""
    rng = random.Random(0)
    split = [re.findall(r"[A-Z][^.!?\n]{20,300}[.!?]", row["body"]) for row in articles]
    usable = [(row["title"], s) for row, s in zip(articles, split, strict=True) if len(s) > 20]
    for n in range(count):
        title, sentences = rng.choice(usable)
        sections = [
            f"## Part {n}-{part}\n\n{' '.join(rng.sample(sentences, _SENTENCES))}"
            for part in range(_SECTIONS)
        ]
        file = folder / f"{n // 1000:03}" / f"{n}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        head = f"---\ntitle: {json.dumps(title, ensure_ascii=False)}\nshelf: {n % 10}\n---\n\n"
        file.write_text(head + "\n\n".join(sections), "utf-8")


def _write_model(folder: Path, articles: list[dict]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    counts = Counter(word for row in articles for word in row["body"].split())
    words = ["[UNK]", *(word for word, _ in counts.most_common(30_000))]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(folder / "tokenizer.json"))
    vectors = np.random.default_rng(0).standard_normal((len(words), _WIDTH), np.float32)
    vectors[:100] = 0  # The commonest words would make all vectors alike.
    weights = {
        "embeddings.word_embeddings.weight": vectors,
        "embeddings.position_embeddings.weight": np.zeros((_POSITIONS, _WIDTH), np.float32),
        "embeddings.LayerNorm.weight": np.ones(_WIDTH, np.float32),
    }
    save_file(weights, folder / "model.safetensors")
    config = {
        "model_type": "bert",
        "hidden_size": _WIDTH,
        "num_hidden_layers": 0,
        "num_attention_heads": 1,
        "max_position_embeddings": _POSITIONS,
    }
    (folder / "config.json").write_text(json.dumps(config))

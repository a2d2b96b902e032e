"""The work that every peer is given: its arguments, its files and its model."""

import argparse
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

# About the 384 words and marks at which recorpus cuts when it has no model.
CHUNK_CHARACTERS = 1900
SPECIAL_TOKENS = 2


@dataclass
class Job:
    source: Path
    state: Path
    model: Path | None
    """A folder. Without one, chunks are stored with no vector."""
    stand_in: bool
    """Only note what would be sent to the model, and use every cache that lessens it."""
    max_tokens: int
    batch: int

    @classmethod
    def from_arguments(cls) -> "Job":
        parser = argparse.ArgumentParser()
        parser.add_argument("source", type=Path)
        parser.add_argument("state", type=Path)
        parser.add_argument("--model", type=Path)
        parser.add_argument("--stand-in", action="store_true")
        parser.add_argument("--max-tokens", type=int, default=384)
        parser.add_argument("--batch", type=int, default=4)
        job = cls(**vars(parser.parse_args()))
        job.state.mkdir(parents=True, exist_ok=True)
        return job

    def documents(self) -> Iterator[tuple[str, str]]:
        """Paths and texts. This is quicker than any of the peers' own directory loaders."""
        start = len(str(self.source)) + 1
        for folder, _, names in os.walk(self.source):
            for name in names:
                with open(path := f"{folder}/{name}", "rb") as file:
                    yield path[start:], file.read().decode()

    @property
    def room(self) -> int:
        return self.max_tokens - SPECIAL_TOKENS

    @cached_property
    def tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(f"{self.model}/tokenizer.json")
        tokenizer.no_truncation()
        tokenizer.no_padding()
        return tokenizer

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def windows(self, text: str) -> Iterator[str]:
        """The cheapest chunker, for peers that have none: full windows, which need no padding."""
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        words, offsets, start = encoding.word_ids, encoding.offsets, 0
        while start < len(words):
            end = min(start + self.room, len(words))
            while start + 1 < end < len(words) and words[end] == words[end - 1]:
                end -= 1
            yield text[offsets[start][0] : offsets[end - 1][1]]
            start = end

    @cached_property
    def network(self) -> Any:
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(str(self.model), device="cpu")

    def embed(self, texts: list[str]) -> Any:
        """A float32 matrix. The texts are noted, so that the harness counts them off the clock."""
        import numpy as np

        with open(self.state / f"sent-{os.getpid()}.jsonl", "a") as sent:
            print(json.dumps(texts), file=sent)
        if self.stand_in:
            return np.ones((len(texts), 384), np.float32)
        return self.network.encode(texts, batch_size=self.batch)

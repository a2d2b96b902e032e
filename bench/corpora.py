"""Generated sources, made of the news corpus's sentences."""

import functools
import random
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path

from bench import news

Files = Iterable[tuple[str, bytes]]


@functools.cache
def sentences() -> list[str]:
    parts = (part for text in news.articles() for part in text.split(". "))
    return [part for part in parts if 60 < len(part) < 200 and "\n" not in part]


def paragraph(rng: random.Random) -> str:
    """About 1 KB."""
    return ". ".join(rng.choices(sentences(), k=8)) + ".\n"


def note_path(n: int) -> str:
    return f"{n // 1000}/{n}.md"


def notes(count: int) -> Iterator[tuple[str, bytes]]:
    rng = random.Random(0)
    for n in range(count):
        yield note_path(n), f"# Note {n}\n\n{paragraph(rng)}".encode()


def write(folder: Path, files: Files) -> None:
    made = set()
    for path, content in files:
        if (parent := path.rpartition("/")[0]) not in made:
            (folder / parent).mkdir(parents=True, exist_ok=True)
            made.add(parent)
        with open(f"{folder}/{path}", "wb", buffering=0) as file:
            file.write(content)


def edit_notes(folder: Path, count: int, edits: int) -> str:
    """Adds a word that no store has seen to evenly spread notes, and returns it."""
    word = f"edit{uuid.uuid4().hex[:12]}"
    for n in range(edits):
        with open(folder / note_path(n * count // edits), "a") as file:
            file.write(f"{word}\n")
    return word

"""Awkward sources, for timing every command at two sizes."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bench import corpora
from bench.tools import MODELS_OFF

Files = Iterator[tuple[str, bytes]]
HUB = "Margaret Okafor"
LEAST_FILES = 4


@dataclass
class Shape:
    files: Callable[[int], Files]
    size: int
    """What `files` is given at 1x."""
    settings: tuple[str, ...] = MODELS_OFF
    latency: float | None = None
    """With one, both source and store are on S3, and each request waits so many seconds."""


def huge(paragraphs: int) -> Files:
    rng = random.Random(0)
    for n in range(LEAST_FILES):
        yield f"{n}.md", "\n".join(corpora.paragraph(rng) for _ in range(paragraphs)).encode()


def tiny(count: int) -> Files:
    return ((corpora.note_path(n), f"Order {n} has left.\n".encode()) for n in range(count))


def deep(count: int) -> Files:
    """Thirty levels, of which a file shares few with any other."""
    for n, (_, content) in enumerate(corpora.notes(count)):
        yield "/".join(f"{n:014b}" + "x" * 16) + f"/{n}.md", content


def duplicates(count: int) -> Files:
    originals = [content for _, content in corpora.notes(max(LEAST_FILES, count // 100))]
    return ((corpora.note_path(n), originals[n % len(originals)]) for n in range(count))


def pdfs(count: int) -> Files:
    from reportlab.pdfgen.canvas import Canvas

    rng = random.Random(0)
    for n in range(count):
        canvas = Canvas(None)
        for _ in range(10):
            page = canvas.beginText(30, 800)
            page.textLines([line[:90] for line in rng.choices(corpora.sentences(), k=45)])
            canvas.drawText(page)
            canvas.showPage()
        yield f"{n}.pdf", bytes(canvas.getpdfdata())


def hub(count: int) -> Files:
    """Different documents made of the same few sections, so that the extractor has little to do."""
    rng = random.Random(0)
    sections = [
        f"## Visit {n}\n\n{HUB} was told this. {sentence}.\n\n"
        for n, sentence in enumerate(rng.sample(corpora.sentences(), 40))
    ]
    return ((corpora.note_path(n), "".join(rng.sample(sections, 4)).encode()) for n in range(count))


SHAPES = {
    "huge": Shape(huge, 600),
    "tiny": Shape(tiny, 5000),
    "deep": Shape(deep, 500),
    "duplicates": Shape(duplicates, 4000),
    "pdfs": Shape(pdfs, 30),
    "hub": Shape(hub, 1000, settings=("--set=embed.model=none",)),
    "latency": Shape(corpora.notes, 200, latency=0.03),
}

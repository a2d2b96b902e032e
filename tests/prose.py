"""Seeded text that reads enough like prose for the chunker and the models."""

import random

_WORDS = [
    "harbour",
    "lantern",
    "orchard",
    "ledger",
    "compass",
    "meadow",
    "furnace",
    "archive",
    "granite",
    "whistle",
    "bridge",
    "timber",
    "market",
    "signal",
    "canvas",
    "valley",
    "engine",
    "pepper",
    "saddle",
    "window",
    "barley",
    "copper",
    "thunder",
    "ribbon",
    "anchor",
    "carries",
    "follows",
    "repairs",
    "measures",
    "gathers",
    "opens",
    "crosses",
    "paints",
    "counts",
    "guards",
    "the",
    "the",
    "the",
    "a",
    "of",
    "and",
    "under",
    "beside",
    "before",
    "quiet",
    "narrow",
    "early",
    "golden",
    "heavy",
    "distant",
    "patient",
    "northern",
]
_NAMES = ["Marie Curie", "Isaac Newton", "UNESCO", "Siemens", "Lisbon", "Nairobi", "Canada"]


def sentence(rng):
    words = rng.choices(_WORDS, k=rng.randint(6, 14))
    if rng.random() < 0.4:
        words += ["with", rng.choice(_NAMES), "in", rng.choice(_NAMES[4:])]
    return words[0].capitalize() + " " + " ".join(words[1:]) + "."


def paragraphs(seed, count):
    rng = random.Random(seed)
    return [" ".join(sentence(rng) for _ in range(rng.randint(2, 4))) for _ in range(count)]


def article(seed, count=4):
    return "\n\n".join([f"# Notes {seed}", *paragraphs(seed, count)]) + "\n"

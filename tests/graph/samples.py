"""A seeded corpus in which every rule of the graph has something to do."""

import random

from graph.stores import document

ALIASES = {
    "International Business Machines": ["IBM", "Big Blue"],
    "Ann Lee": ["Annie"],
    "Unseen": [],
}
_NAMES = {
    "person": [
        *(
            "Ann Lee",
            "Bo Lee",
            "Lee",
            "Ann",
            "Annie",
            "Erik ten Hag",
            "Ten Hag",
            "Singer Bo Lee",
            "Zoë Çelik",
            "Çelik",
        ),
        *("Michael Jordan", "Jordan", "MICHAEL  JORDAN", "Kim Jr.", "Kim", "山田 太郎", "山田"),
    ],
    "organisation": [
        "IBM",
        "I.B.M.",
        "Big Blue",
        "Acme",
        "ACME",
        "Ａｃｍｅ",
        "Jordan",
        "😀 Inc",
        "\uf900",
    ],
    "location": ["Jordan", "U.S.", "US", "Straße", "STRASSE", "The", "Acme"],
}


def corpus(seed, size=30):
    rng = random.Random(seed)

    def mention(island):
        kind = rng.choice(list(_NAMES))
        name = f"Isle {island} {rng.randrange(40)}" if island else rng.choice(_NAMES[kind])
        if rng.random() < 0.1 and " " in name and "  " not in name:
            return " ".join(f"[{word}|{kind}]" for word in name.split())
        link = f"|{rng.choice(['works_for', 'part_of'])}:{rng.randint(1, 4)}"
        return f"[{name}|{kind}{link * (rng.random() < 0.15)}]"

    def sentence(island):
        count = rng.choices([0, 1, 2, 3, 30], [4, 8, 8, 4, 1])[0]
        return "So " + " met ".join(mention(island) for _ in range(count)) + " today."

    documents = {}
    for number in range(size):
        island = rng.choice([0, 0, 0, 1, 2, number + 3])
        paragraphs = [
            " ".join(sentence(island) for _ in range(rng.randint(1, 3)))
            for _ in range(rng.choice([1, 3, 8, 30]))
        ]
        path = f"{rng.choice(['en', 'de'])}/{number}.md"
        documents[path] = document("\n\n".join(paragraphs), rng.choice([2, 4]), rng.choice([0, 1]))
    return documents | {"en/copy.md": documents[path], "en/empty.md": []}

"""The real models and the texts that these tests share."""

import numpy as np

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
GRANITE = "ibm-granite/granite-embedding-small-english-r2"
NER = "dslim/distilbert-NER"

PARAGRAPH = (
    "Ada Lovelace met Charles Babbage in London in 1833. She later translated a paper by Luigi "
    "Menabrea, who had heard Babbage lecture in Turin, and the Royal Society kept her notes. "
)
TEXTS = [
    PARAGRAPH * 4,
    PARAGRAPH,
    "Tides are caused by the gravity of the Moon and the Sun.",
    "  Spaces, a [SEP] spelt out, and a line end\n",
    "Crème brûlée à 東京 🍮",
    "x",
    "",
]


def cosines(a, b):
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)

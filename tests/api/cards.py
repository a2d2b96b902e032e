"""A package of plug-ins. Tests install a copy, with its metadata, in a folder of their own."""

import os
import re
import zlib
from pathlib import Path

import numpy as np

from recorpus import BadContent, Document, Extraction, Mention, Relation, Section


class Release:
    """A fingerprint that a test can change under processes that are running."""

    def __get__(self, _, owner):
        file = Path(__file__).with_name(f"{owner.__name__}.release")
        return file.read_text() if file.exists() else "1"


class Cards:
    fingerprint = Release()
    suffixes = (".Card",)

    def read(self, data):
        title, *faces = data.decode().splitlines()
        if title == "bad":
            raise BadContent("not a card")
        if title == "offline":
            raise ConnectionError("quoting the file")
        if title == "crash":
            os.abort()
        if title == "text":
            return "only text"
        if title == "page":
            return Document([Section("words", page="one")])
        return Document([Section(face, page=n) for n, face in enumerate(faces, 1)], title)


class Hashing:
    fingerprint = Release()
    dimensions = 64
    max_tokens = 64

    def __init__(self, *, device, threads):
        pass

    def embed(self, texts, *, query):
        odd = {"nan": [[np.nan] * 64], "short": [[1.0]], "ragged": [[1.0], []], "none": None}
        if texts[0] in odd:
            return odd[texts[0]]
        if texts[0] == "raise":
            raise KeyError("no quota")
        rows = np.zeros((len(texts), 64))
        for row, text in zip(rows, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                row[zlib.crc32(word.encode()) % 64] += 1
        return rows


class Sociable(Hashing):
    def embed(self, texts, *, query):
        return super().embed(texts, query=query) + len(texts)


class Ships:
    fingerprint = Release()
    types = ("ship",)

    def __init__(self, *, device, threads):
        pass

    def extract(self, texts):
        odd = {
            "few": [],
            "span": [Extraction([Mention(0, 99, "ship", 1)])],
            "link": [Extraction([Mention(0, 4, "ship", 1)], [Relation(0, 1, "tows", 1)])],
            "score": [Extraction([Mention(0, 4, "ship", float("nan"))])],
        }
        if "explode" in texts[0]:
            raise ValueError(texts[0])
        return odd.get(texts[0], list(map(self._one, texts)))

    def _one(self, text):
        found = [Mention(*match.span(), "ship", 1) for match in re.finditer(r"MV \w+", text)]
        return Extraction(found[::-1], [Relation(1, 0, "tows", 0.9)] * (len(found) == 2))


class Unmarked(Cards):
    fingerprint = None
    suffixes = ("unmarked",)


class Greedy(Cards):
    suffixes = ("pdf",)


class Twin(Cards):
    pass

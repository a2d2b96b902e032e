"""Reads a file of queries, each with what a search for it should find."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recorpus import formats
from recorpus.errors import BadContent, UsageError
from recorpus.formats.decoding import decode

_NAMES = {
    "query": ("query", "question"),
    "path": ("path", "paths"),
    "evidence": ("evidence", "evidence_list", "fact", "text"),
}
_MEANING = {name: meaning for meaning, names in _NAMES.items() for name in names}
_JSON_START = re.compile(r"[\s\[]*\{")
_SIGN = re.compile(r"\S")


@dataclass(frozen=True)
class Judgment:
    """One thing to find: a document, a passage, or a passage in a certain document."""

    path: str = ""
    evidence: str = ""


Judged = dict[str, list[Judgment]]
"""By query."""
_Entry = tuple[str, list[Judgment]]


def read_judgments(file: Path) -> Judged:
    """From JSON, JSON lines, or a table with a header. Entries for one query add up."""
    judged: Judged = {}
    try:
        data = file.read_bytes()
        if (kind := file.suffix.lower()[1:]) in ("xlsx", "xls", "ods"):
            entries = _from_table(data, kind)
        elif _JSON_START.match(text := decode(data)) or kind in ("json", "jsonl"):
            entries = _from_json(text)
        else:
            entries = _from_table(data, "tsv" if kind == "tsv" else "csv")
        for query, judgments in entries:
            judged.setdefault(" ".join(query.split()), []).extend(judgments)
    except (OSError, BadContent) as error:
        raise UsageError(f"Cannot read {file}: {getattr(error, 'strerror', error)}.") from None
    if not any(judged.values()):
        raise UsageError(f"No query in {file} has a `path` or `evidence` to look for.")
    return {query: list(dict.fromkeys(judgments)) for query, judgments in judged.items()}


def _from_json(text: str) -> Iterator[_Entry]:
    decoder, at, number = json.JSONDecoder(), 0, 0
    while start := _SIGN.search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise BadContent(f"line {error.lineno} is not JSON ({error.msg})") from None
        except RecursionError:
            raise BadContent("its JSON is nested too deeply") from None
        for record in _listed(value):
            number += 1
            fields = _fields(record) if isinstance(record, dict) else {}
            if not (isinstance(query := fields.get("query"), str) and query.strip()):
                raise BadContent(f"entry {number} has no `query` text")
            yield query, list(_of_record(fields, number))


def _of_record(fields: dict[str, Any], number: int) -> Iterator[Judgment]:
    path, evidence = fields.get("path"), fields.get("evidence")
    if isinstance(path, str) and isinstance(evidence, str):
        pairs = [(path, evidence)]
    else:
        pairs = [(item, "") for item in _listed(path)]
        for item in _listed(evidence):
            inner = _fields(item) if isinstance(item, dict) else {"evidence": item}
            if not inner:
                raise BadContent(f"entry {number} has evidence with no `text`, `fact` or `path`")
            pairs.append((inner.get("path") or "", inner.get("evidence") or ""))
    for pair in pairs:
        if not all(isinstance(part, str) for part in pair):
            raise BadContent(f"entry {number} has a path or evidence that is not text")
        yield from _judgment(*pair)


def _from_table(data: bytes, kind: str) -> Iterator[_Entry]:
    """A row with no query goes on with the one above, as under a merged cell."""
    header: list[str | None] = []
    query = ""
    for section in formats.parse(kind, data).sections:
        for line in section.text.split("\n"):
            cells = line.split("\t")
            meanings = [_MEANING.get(cell.strip().lower()) for cell in cells]
            if "query" in meanings and ("path" in meanings or "evidence" in meanings):
                header = meanings[: len(line.rstrip("\t").split("\t"))]
            elif header and line.strip():
                if any(cells[len(header) :]):
                    raise BadContent(f"the row {cells[0]!r} has more cells than the header")
                row = list(zip(header, cells, strict=False))
                found = {name: [c for m, c in row if m == name and c] for name in _NAMES}
                if not (query := next(iter(found["query"]), query)):
                    raise BadContent("its first row has no query")
                paths, passages = found["path"] or [""], found["evidence"] or [""]
                if len(paths) > 1 and found["evidence"]:
                    raise BadContent(f"the row {query!r} has evidence and more than one path")
                yield query, [one for p in paths for e in passages for one in _judgment(p, e)]
    if not header:
        raise BadContent("no header row names a `query` column and a `path` or `evidence` column")


def _judgment(path: str, evidence: str) -> Iterator[Judgment]:
    if path.strip() or evidence.strip():
        yield Judgment(unicodedata.normalize("NFC", path.strip()), " ".join(evidence.split()))


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {_MEANING[key.lower()]: record[key] for key in record if key.lower() in _MEANING}


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]

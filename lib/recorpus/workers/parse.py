"""The first half of a read task: files are hashed, and content that is new is parsed."""

import functools
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from recorpus.errors import BadContent, Unreadable
from recorpus.formats.document import Document
from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.fingerprints import Reading
from recorpus.recipe.resolve import Recipe
from recorpus.store import parquet
from recorpus.store.keys import KeyIndex, as_keys
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile
from recorpus.workers import sandbox
from recorpus.workers.fetch import File, fetch
from recorpus.workers.infer import require_same_code

Row = dict[str, Any]
Sifted = tuple[Row, sandbox.Content | None]
"""A row of `HASHES`, and the content if no result is stored for it."""
_PARSED_AT_ONCE = 2**17


@dataclass(frozen=True)
class ReadJob:
    recipe: Recipe
    readings: Mapping[str, Reading]
    location: Location
    known: DataFile | None
    """The keys of stored documents that these files may turn out to be."""
    retracted: frozenset[str]
    """Content that is hashed, and never parsed."""
    name: str = field(default_factory=lambda: uuid.uuid4().hex)


def parse_files(
    job: ReadJob, files: Sequence[File], work: Work
) -> Iterator[tuple[Row, Document | BadContent | None, Row]]:
    """For each file: its row of `HASHES`, and if its content is new, that and its keys."""
    for format in {file.format for file in files}:
        require_same_code(fingerprints.reading(job.recipe, format), job.readings[format], format)
    seen: set[tuple[str, str]] = set()
    for group in _grouped(_sifted(job, files, work)):
        new = {(found["content_hash"], each[0]): each for found, each in group if each}
        new = {name: content for name, content in new.items() if name not in seen}
        parsed = sandbox.parse(list(new.values()), job.recipe.settings.formats)
        outcomes = dict(zip(new, parsed, strict=True))
        for found, content in group:
            if not content or (name := (found["content_hash"], content[0])) in seen:
                yield found, None, {}
            elif isinstance(outcome := outcomes[name], Unreadable):
                yield {"unreadable": str(outcome)}, None, {}
            else:
                seen.add(name)
                work.documents_parsed += 1
                reading = job.readings[content[0]]
                under = reading.bad if isinstance(outcome, BadContent) else reading.good
                yield found, outcome, _keys(found["content_hash"], under, len(content[1]))


def _sifted(job: ReadJob, files: Sequence[File], work: Work) -> Iterator[Sifted]:
    known, ours = _known(job.location, job.known), handed_in(job.name)
    for file, (found, data) in zip(files, fetch(job.recipe, files), strict=True):
        work.files_read += data is not None
        if data is None or file.retracted or found["content_hash"] in job.retracted:
            yield found, None
            continue
        reading, content = job.readings[file.format], found["content_hash"]
        keys = reading.key(content), reading.bad_key(content)
        done = any(key in ours or (known and key in known) for key in keys)
        yield found, None if done else (file.format, data)


def _grouped(files: Iterator[Sifted]) -> Iterator[list[Sifted]]:
    """Small files together, and a large one alone."""
    group: list[Sifted] = []
    size = 0
    for found, content in files:
        more = len(content[1]) if content else 0
        if group and size + more > _PARSED_AT_ONCE:
            yield group
            group, size = [], 0
        group.append((found, content))
        size += more
    yield group


def _keys(content: str, read_fingerprint: str, size: int) -> Row:
    return {
        "document_key": fingerprints.document_key(content, read_fingerprint),
        "read_fingerprint": read_fingerprint,
        "content_hash": content,
        "size": size,
    }


@functools.lru_cache(1)
def _known(location: Location, file: DataFile | None) -> KeyIndex | None:
    return KeyIndex(as_keys(parquet.read(location, file)[0])) if file else None


@functools.lru_cache(1)
def handed_in(job: str) -> set[str]:
    """The documents that this worker's finished tasks gave the driver. Copies stop at the hash."""
    return set()

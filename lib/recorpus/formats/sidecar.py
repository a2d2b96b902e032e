"""`NAME.metadata.json`. It may restrict access, so nothing doubtful in it is guessed at."""

import json
from typing import Any, NoReturn

from recorpus.errors import BadContent
from recorpus.formats.decoding import decode
from recorpus.formats.document import Document
from recorpus.formats.normal import normal_text


def read(data: bytes) -> Document:
    try:
        metadata = json.loads(decode(data), object_pairs_hook=_object, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        raise BadContent(
            f"metadata is not valid JSON (line {error.lineno}, column {error.colno})"
        ) from error
    if not isinstance(metadata, dict):
        raise BadContent("metadata is not a JSON object")
    return Document(metadata=metadata)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {normal_text(key): value for key, value in pairs}
    if len(fields) < len(pairs):
        raise BadContent("metadata has a duplicate key")
    return fields


def _refuse(_constant: str) -> NoReturn:
    raise BadContent("metadata is not valid JSON (it holds NaN or Infinity)")

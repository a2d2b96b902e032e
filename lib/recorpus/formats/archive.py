"""The zip archive around Office and OpenDocument files."""

import io
import zipfile
from collections.abc import Callable, Iterator
from typing import IO, cast

from recorpus.errors import BadContent
from recorpus.formats import limits
from recorpus.formats.markup import Element, parse_xml, stream_xml
from recorpus.formats.signatures import ENCRYPTED, ZIP, mislabelled


class _Watched:
    def __init__(self, file: IO[bytes], watch: Callable[[bytes], None]) -> None:
        self._file, self._watch = file, watch

    def read(self, size: int) -> bytes:
        block = self._file.read(size)
        self._watch(block)
        return block


class Archive:
    """Unpacks only the parts asked for, so pictures and videos cost nothing."""

    def __init__(self, data: bytes, format: str) -> None:
        if not data.startswith(ZIP):
            raise BadContent(mislabelled(data, format))
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile as error:
            raise BadContent("cut short: the zip archive has no directory") from error
        # Part names ignore letter case, and some writers use backslashes.
        self._parts = {
            part.filename.replace("\\", "/").lstrip("/").lower(): part
            for part in self._zip.infolist()
        }
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def read(self, name: str) -> bytes:
        with self._open(name, limits.TREE_BYTES) as file:
            # A size is asked for, or zipfile would inflate all of a part that lies about its own.
            return file.read(limits.TREE_BYTES)

    def tree(self, name: str) -> Element:
        return _without_entities(parse_xml(self.read(name)))

    def stream(
        self, name: str, *elements: str, watch: Callable[[bytes], None] | None = None
    ) -> Iterator[Element]:
        """`watch` sees the part's bytes before the elements that they hold are given out."""
        with self._open(name, limits.UNPACKED_BYTES) as file:
            found = stream_xml(cast(IO[bytes], _Watched(file, watch)) if watch else file, *elements)
            if (first := next(found, None)) is not None:
                yield _without_entities(first)
                yield from found

    def _open(self, name: str, limit: int) -> IO[bytes]:
        part = self._parts.get(name.lower())
        if part is None:
            raise BadContent("corrupt: a part of the document is missing from the archive")
        if part.flag_bits & 1:
            raise BadContent(ENCRYPTED)
        self._unpacked += part.file_size
        for size, most in (part.file_size, limit), (self._unpacked, limits.UNPACKED_BYTES):
            if size > most:
                raise BadContent(f"too large: it unpacks to more than {most >> 20:,} MiB")
        return self._zip.open(part)


def _without_entities(element: Element) -> Element:
    if element.getroottree().docinfo.doctype:  # type: ignore[attr-defined]
        raise BadContent("corrupt: a part declares XML entities or a DTD, which are never resolved")
    return element

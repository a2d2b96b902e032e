"""Gathers running text into sections under their headings."""

from recorpus.formats.document import Section


class Outline:
    def __init__(self) -> None:
        self.title = ""
        self._sections: list[Section] = []
        self._path: list[tuple[int, str]] = []
        self._parts: list[str] = []
        self._has_body = False

    def add(self, text: str) -> None:
        self._parts.append(text)
        if not self._has_body and text and not text.isspace():
            self._has_body = True

    def heading(self, level: int, name: str, text: str) -> None:
        """Starts a section with `text`, the heading as it is written. The top level is 1."""
        # A heading straight above its first subheading would be a chunk that says nothing.
        if self._has_body or (self._path and self._path[-1][0] >= level):
            self._close()
        while self._path and self._path[-1][0] >= level:
            self._path.pop()
        self._path.append((level, name))
        self._parts.append(text)
        if level == 1 and not self.title:
            self.title = name

    def sections(self) -> tuple[Section, ...]:
        self._close()
        return tuple(self._sections)

    def _close(self) -> None:
        if self._parts:
            headings = tuple([name for _, name in self._path])
            self._sections.append(Section("".join(self._parts), headings))
        self._parts = []
        self._has_body = False

"""Which paths of a source count: `include`, `exclude` and ignore files, in gitignore syntax."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from recorpus import formats
from recorpus.errors import BadContent, Unreadable, UsageError
from recorpus.sources.listing import SIDECAR_SUFFIX

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".recorpusignore"


class Rules:
    """Folders are relative paths that end in a slash, and the top one is empty."""

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        try:
            self._include = _compile(include) if include else None
            self._exclude = _compile(exclude) if exclude else None
        except ValueError as error:
            raise UsageError(f"A source's include or exclude rule is wrong: {error}") from None
        self._ignore_files: dict[str, GitIgnoreSpec] = {}

    def add_ignore_file(self, folder: str, data: bytes) -> None:
        try:
            text = "".join(section.text for section in formats.parse("text", data).sections)
            self._ignore_files[_fold(folder)] = _compile(text.splitlines())
        except (BadContent, ValueError) as error:
            raise Unreadable(f"its {IGNORE_FILE} is not valid: {error}") from None

    def enters(self, folder: str) -> bool:
        """Hidden folders hold tools' state and credentials, so they need a `!` rule to count."""
        hidden = folder[:-1].rpartition("/")[2].startswith(".")
        return not self._ignores(_fold(folder), default=hidden)

    def admits_all(self) -> bool:
        return not (self._include or self._exclude or self._ignore_files)

    def admits(self, path: str) -> bool:
        if self.admits_all():
            return True
        path = _fold(path)
        if path.endswith(SIDECAR_SUFFIX):  # It may restrict access, so no rule may hide it.
            return True
        included = self._include is None or self._include.match_file(path)
        return included and not self._ignores(path, default=False)

    def _ignores(self, path: str, default: bool) -> bool:
        if self._exclude and self._exclude.match_file(path):
            return True
        end = len(path) - 1
        while self._ignore_files and end >= 0:  # The nearest ignore file with a say decides.
            end = path.rfind("/", 0, end)
            spec = self._ignore_files.get(path[: end + 1])
            if spec and (verdict := spec.check_file(path[end + 1 :]).include) is not None:
                return verdict
        return default


def _fold(text: str) -> str:
    """`*.pdf` means `.PDF` too, and an accent matches however the file system spells it."""
    return unicodedata.normalize("NFC", text).lower()


def _compile(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(map(_fold, lines))

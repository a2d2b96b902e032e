"""Whether a change at some path can change the corpus."""

import os
import stat
from collections.abc import Collection
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from recorpus import formats
from recorpus.errors import Unreadable
from recorpus.recipe.settings import Source
from recorpus.sources import open_source
from recorpus.sources.listing import STORE_MARKER, path_bytes, path_text
from recorpus.sources.rules import IGNORE_FILE, Rules


class Relevance:
    """For one batch of events in one folder. Ignore files are read as they are now."""

    def __init__(
        self, source: Source, known: Collection[str], outputs: Collection[os.stat_result]
    ) -> None:
        """`known` are the folders that had files in the last run, and `outputs` our own logs."""
        self._root, self._source = os.path.join(source.uri, ""), open_source(source.uri)
        self._rules = Rules(source.include, source.exclude)
        self._known, self._outputs = known, outputs
        self._entered: dict[str, bool] = {}

    def matters(self, touched: str) -> bool:
        if not os.path.join(touched, "").startswith(self._root):
            return False
        if not (path := path_text(os.fsencode(touched[len(self._root) :]))):
            return True
        name = path.rpartition("/")[2]
        if not self._enters(path.removesuffix(name)):
            return False
        if name in (IGNORE_FILE, STORE_MARKER):
            return True
        with suppress(OSError):
            found = os.lstat(touched)
            if stat.S_ISDIR(found.st_mode):
                return self._enters(path + "/")
            if any(os.path.samestat(found, output) for output in self._outputs):
                return False
        readable = formats.format_of(name) and not (formats.is_litter(name) or name[0] == ".")
        # A folder that is moved away gives one event, which does not say that it was a folder.
        return bool(readable and self._rules.admits(path)) or path in self._known

    def _enters(self, folder: str) -> bool:
        if folder not in self._entered:
            parent = folder[: folder.rfind("/", 0, -1) + 1]
            allowed = not folder or (self._enters(parent) and self._rules.enters(folder))
            self._entered[folder] = allowed and not self._has(folder + STORE_MARKER)
            if self._entered[folder] and self._has(folder + IGNORE_FILE):
                with suppress(Unreadable):  # The run reports it.
                    self._rules.add_ignore_file(folder, self._source.read(folder + IGNORE_FILE)[0])
        return self._entered[folder]

    def _has(self, path: str) -> bool:
        return os.path.lexists(os.fsencode(self._root) + path_bytes(path))


def folders_of(paths: pa.ChunkedArray) -> set[str]:
    """Every folder above one of the paths."""
    parents = pc.unique(pc.replace_substring_regex(paths, r"[^/]*$", "")).to_pylist()
    return {each[:at] for each in parents for at, char in enumerate(each) if char == "/"}

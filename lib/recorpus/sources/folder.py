"""A folder as a source."""

import itertools
import os
import stat
import struct
import time
from collections.abc import Iterator
from contextlib import suppress

from recorpus.errors import RecorpusError, Unreadable
from recorpus.sources.listing import STORE_MARKER, Entry, path_bytes, path_text
from recorpus.sources.rules import IGNORE_FILE, Rules

_SECOND = 10**9
_FINE_TICK = _SECOND // 50
_COARSE_TICK = 2 * _SECOND
_pack = struct.Struct("qqqQ").pack


class FolderSource:
    readers = 1

    def __init__(self, uri: str) -> None:
        self._uri = uri
        self._root = os.fsencode(uri) + b"/"

    def scan(self, rules: Rules) -> Iterator[Entry]:
        return itertools.chain.from_iterable(self._by_folder(rules))

    def _by_folder(self, rules: Rules) -> Iterator[list[Entry]]:
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                entries, below = self._list_one(folder, rules)
            except (OSError, Unreadable) as error:
                cause = getattr(error, "strerror", error)
                if not folder:
                    raise RecorpusError(f"Cannot list the source {self._uri}: {cause}.") from None
                entries, below = [(folder, 0, None, None, f"cannot list the folder: {cause}")], []
            folders += below
            yield entries

    def _list_one(self, folder: str, rules: Rules) -> tuple[list[Entry], list[str]]:
        """A folder's files, and the folders in it."""
        # Through a descriptor, the kernel resolves one name for each file and not its whole path.
        descriptor = os.open(self._root + path_bytes(folder), os.O_RDONLY | os.O_DIRECTORY)
        try:
            with os.scandir(descriptor) as scan:
                found = {entry.name: entry for entry in scan}
            if not _is_plain("".join(found)):
                found = {path_text(os.fsencode(name)): entry for name, entry in found.items()}
            if STORE_MARKER in found:
                return [], []
            if found.pop(IGNORE_FILE, None):
                rules.add_ignore_file(folder, self.read(folder + IGNORE_FILE)[0])
            entries, below, unruled = [], [], rules.admits_all()
            for name, entry in found.items():
                path = folder + name
                if entry.is_dir(follow_symlinks=False):
                    below.append(path + "/")
                elif unruled or rules.admits(path):
                    entries.append(_entry(path, entry))
            return entries, [path for path in below if rules.enters(path)]
        finally:
            os.close(descriptor)

    def read(self, path: str) -> tuple[bytes, bytes]:
        try:
            # The file may have become a link or a FIFO since it was listed.
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with open(os.open(self._root + path_bytes(path), flags), "rb", buffering=0) as file:
                before = os.fstat(file.fileno())
                if not stat.S_ISREG(before.st_mode):
                    raise Unreadable("it is not a regular file")
                settled = _wait_out_tick(before.st_ctime_ns)
                data = file.readall()
                if _stamp(os.fstat(file.fileno())) != _stamp(before):
                    raise Unreadable("it changed while it was being read")
                return data, _stamp(before) if settled else b""
        except OSError as error:
            raise Unreadable(f"cannot read the file: {error.strerror}") from None

    def delete(self, path: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(self._root + path_bytes(path))


def _is_plain(names: str) -> bool:
    """Python decodes other names by the locale, which must not show."""
    return names.isascii() and "\\" not in names


def _entry(path: str, entry: os.DirEntry[str]) -> Entry:
    try:
        status = entry.stat(follow_symlinks=False)
    except OSError as error:
        return path, 0, None, None, f"cannot read the file: {error.strerror}"
    if stat.S_ISREG(status.st_mode):
        return path, status.st_size, _stamp(status), None, None
    return path, 0, None, "symbolic link" if entry.is_symlink() else "not a regular file", None


def _stamp(status: os.stat_result) -> bytes:
    """The change time is in it because no program can set that back."""
    return _pack(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def _wait_out_tick(changed_ns: int) -> bool:
    """Wait until a further edit would get a later time, and say whether that is so.

    An edit within the same tick of the file system's clock leaves the stamp as it is. A time with
    no fraction of a second marks a coarse clock. A time in the future cannot be waited for.
    """
    tick = _FINE_TICK if changed_ns % _SECOND else _COARSE_TICK
    remaining = changed_ns + tick - time.time_ns()
    if 0 < remaining <= tick + _COARSE_TICK:
        time.sleep(remaining / _SECOND)
    return remaining <= tick + _COARSE_TICK

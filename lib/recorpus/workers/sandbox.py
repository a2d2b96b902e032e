"""Parses files in a process of its own, under limits on CPU time and memory."""

import functools
import math
import resource
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from recorpus import formats
from recorpus.errors import BadContent, Unreadable
from recorpus.formats.document import Document
from recorpus.workers.process import ONE_THREAD, Process, WorkerDied

if TYPE_CHECKING:  # The child imports this module, and has no use for pydantic.
    from recorpus.recipe.settings import Formats

Content = tuple[str, bytes]
"""A format and a file's bytes."""
Parsed = Document | BadContent | Unreadable

# A parser that waits uses no CPU time. Nor does one on a busy machine, so this is no verdict on
# the bytes, and it is set well above the CPU limit.
_WALL_CLOCK_FACTOR = 5
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)
_SHARED_CPU_SECONDS = 5


def parse(contents: Sequence[Content], limits: "Formats") -> list[Parsed]:
    """A call costs more than parsing a small file, so several are tried in one.

    What keeps to the limits together keeps to them alone. Otherwise each is judged by itself.
    """
    if len(contents) > 1 and not limits.ocr:  # With OCR a small file is not quick.
        with suppress(MemoryError, WorkerDied):
            return _call(contents, limits, min(limits.cpu_seconds, _SHARED_CPU_SECONDS))
    return [_alone(content, limits) for content in contents]


def _alone(content: Content, limits: "Formats") -> Parsed:
    megabytes = limits.memory_mb
    try:
        return _call([content], limits, limits.cpu_seconds)[0]
    except MemoryError:
        return BadContent(f"parsing needs more than formats.memory_mb ({megabytes} MB)")
    except WorkerDied as death:
        if death.signum == signal.SIGXCPU:
            return BadContent(
                f"parsing takes more than formats.cpu_seconds ({limits.cpu_seconds} s)"
            )
        if death.signum in _CRASHES:
            return BadContent(
                f"it crashes the {content[0]} parser, or needs more than formats.memory_mb "
                f"({megabytes} MB)"
            )
        return Unreadable(f"its parser was stopped: {death}")


def _call(contents: Sequence[Content], limits: "Formats", cpu_seconds: int) -> list[Parsed]:
    try:
        return _process().call(
            _parse_limited,
            *(contents, limits.ocr, cpu_seconds, limits.memory_mb),
            timeout=cpu_seconds * _WALL_CLOCK_FACTOR,
        )
    except MemoryError:
        _process().stop()
        raise


@functools.cache
def _process() -> Process:
    # What libraries print may quote a document, and no log may hold that.
    return Process(ONE_THREAD, output=subprocess.DEVNULL)


def _parse_limited(
    contents: Sequence[Content], ocr: bool, cpu_seconds: int, memory_mb: int
) -> list[Parsed]:
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_CPU, math.ceil(time.process_time()) + cpu_seconds)
    _limit(resource.RLIMIT_DATA, memory_mb * 2**20)
    try:
        return [_parse(format, data, ocr) for format, data in contents]
    finally:
        _limit(resource.RLIMIT_DATA, None)  # The next file must arrive before it is judged.


def _parse(format: str, data: bytes, ocr: bool) -> Parsed:
    try:
        return formats.parse(format, data, ocr)
    except (BadContent, Unreadable) as error:
        return type(error)(str(error))  # Without the traceback, which holds the parser's memory.


def _limit(kind: int, soft: int | None) -> None:
    hard = resource.getrlimit(kind)[1]
    if soft is None or hard != resource.RLIM_INFINITY:
        soft = hard if soft is None else min(soft, hard)
    resource.setrlimit(kind, (soft, hard))

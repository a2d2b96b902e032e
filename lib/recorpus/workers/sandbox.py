"""Parses a file in a process of its own, under limits on CPU time and memory."""

import functools
import math
import resource
import signal
import subprocess
import time

from recorpus import formats
from recorpus.errors import BadContent, Unreadable
from recorpus.formats.document import Document
from recorpus.workers.process import ONE_THREAD, Process, WorkerDied

# A parser that waits uses no CPU time. Nor does one on a busy machine, so this is no verdict on
# the bytes, and it is set well above the CPU limit.
_WALL_CLOCK_FACTOR = 5
_CRASHES = (signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGFPE, signal.SIGILL)


def parse(format: str, data: bytes, ocr: bool, cpu_seconds: int, memory_mb: int) -> Document:
    try:
        return _process().call(
            _parse_limited,
            *(format, data, ocr, cpu_seconds, memory_mb),
            timeout=cpu_seconds * _WALL_CLOCK_FACTOR,
        )
    except MemoryError:
        _process().stop()
        raise BadContent(f"parsing needs more than formats.memory_mb ({memory_mb} MB)") from None
    except WorkerDied as death:
        if death.signum == signal.SIGXCPU:
            raise BadContent(
                f"parsing takes more than formats.cpu_seconds ({cpu_seconds} s)"
            ) from None
        if death.signum in _CRASHES:
            raise BadContent(
                f"it crashes the {format} parser, or needs more than formats.memory_mb "
                f"({memory_mb} MB)"
            ) from None
        raise Unreadable(f"its parser was stopped: {death}") from None


@functools.cache
def _process() -> Process:
    # What libraries print may quote a document, and no log may hold that.
    return Process(ONE_THREAD, output=subprocess.DEVNULL)


def _parse_limited(
    format: str, data: bytes, ocr: bool, cpu_seconds: int, memory_mb: int
) -> Document:
    _limit(resource.RLIMIT_CORE, 0)
    _limit(resource.RLIMIT_CPU, math.ceil(time.process_time()) + cpu_seconds)
    _limit(resource.RLIMIT_DATA, memory_mb * 2**20)
    try:
        return formats.parse(format, data, ocr)
    finally:
        _limit(resource.RLIMIT_DATA, None)  # The next file must arrive before it is judged.


def _limit(kind: int, soft: int | None) -> None:
    hard = resource.getrlimit(kind)[1]
    if soft is None or hard != resource.RLIM_INFINITY:
        soft = hard if soft is None else min(soft, hard)
    resource.setrlimit(kind, (soft, hard))

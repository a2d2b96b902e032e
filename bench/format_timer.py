"""Prints the CPU seconds that one tool takes on each file: format_timer.py TOOL FILE...

It imports only the tool that it is asked for, so each may live in an environment of its own.
"""

import io
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

_LEAST_RUNS = 3
_LEAST_SECONDS = 0.3
_MOST_SECONDS = 3

Reader = Callable[[str, bytes], object]


def _recorpus() -> Reader:
    from recorpus.formats import format_of, parse

    return lambda suffix, data: parse(format_of(suffix) or "", data)


def _markitdown() -> Reader:
    from markitdown import MarkItDown

    tool = MarkItDown()
    return lambda suffix, data: tool.convert_stream(io.BytesIO(data), file_extension=suffix)


def _best_time(read: Reader, path: Path) -> float:
    """The quickest of several runs, which leaves out imports and other work done once."""
    data = path.read_bytes()
    times: list[float] = []
    while sum(times) < (_MOST_SECONDS if len(times) < _LEAST_RUNS else _LEAST_SECONDS):
        start = time.process_time()
        read(path.suffix, data)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    reader = {"recorpus": _recorpus, "markitdown": _markitdown}[sys.argv[1]]()
    print(json.dumps({name: _best_time(reader, Path(name)) for name in sys.argv[2:]}))

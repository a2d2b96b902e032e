"""Results go to standard output; messages go to standard error."""

import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import typer

from recorpus.cancel import Cancelled, cancel_on_signals
from recorpus.errors import RecorpusError

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_json_logs: list[bool] = []


def show(text: str = "") -> None:
    _write(text, to_stderr=False)


def say(text: str, level: str = "info", **fields: object) -> None:
    if _json_logs:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        text = json.dumps({"time": now, "level": level, "message": text, **fields})
    _write(text, to_stderr=True)


def log_as_json() -> None:
    """From now on, each message is a line of JSON."""
    _json_logs.append(True)


def logs_as_json() -> bool:
    return bool(_json_logs)


def show_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def document_name(source: str, path: str) -> str:
    """On one line, and with its source unless that is the default."""
    path = path.replace("\n", r"\n")
    return path if source == "main" else f"{source}:{path}"


def shown(name: str) -> str:
    """The same for `source/path`."""
    return document_name(*name.split("/", 1))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def failures(as_json: bool, describe: Callable[[str], object] | None = None) -> Iterator[None]:
    """Turn what users can act on into one message and an exit code."""
    cancel_on_signals()
    try:
        yield
    except BrokenPipeError:  # The reader has what it wanted, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (RecorpusError, Cancelled, OSError) as error:
        code = getattr(error, "exit_code", 1)
        say(f"recorpus: {error}", "error", exit_code=code)
        if as_json:
            show_json(describe(str(error)) if describe else {"error": str(error)})
        raise typer.Exit(code) from None


def _write(text: str, to_stderr: bool) -> None:
    """A document's text stays text: it cannot move the cursor or retitle the terminal."""
    stream = sys.stderr if to_stderr else sys.stdout
    text = _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
    encoding = stream.encoding or "utf-8"
    print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)

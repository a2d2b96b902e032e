"""Shows a run's events: bars on a terminal, and otherwise a plain line now and then."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorpus.cli.output import say
from recorpus.progress import Event

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_SECONDS_BETWEEN_LINES = 30


class Display(ExitStack):
    def __init__(self, events: Path | None = None) -> None:
        super().__init__()
        self._events = events and self.enter_context(events.open("w", buffering=1))
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._began: dict[str, float] = {}
        self._last_line = 0.0

    def __call__(self, event: Event) -> None:
        if self._events:
            print(json.dumps(event), file=self._events)
        if event["event"] == "notice":
            say(event["message"])
        elif event["event"] == "progress":
            self._progress(event)
        elif event["event"] == "step" and self._bars and event["step"] == "corpus":
            self._bars.add_task("corpus", total=None, detail="")

    def _progress(self, event: Event) -> None:
        name, done, total, now = event["task"], event["done"], event["total"], event["elapsed"]
        seconds = now - self._began.setdefault(name, now)
        detail = f"{done:,}/{total:,} {event['unit']}"
        if done and seconds:
            minutes, rest = divmod(round((total - done) * seconds / done), 60)
            detail += f", {done / seconds:,.0f}/s, {minutes}:{rest:02} left"
        if sys.stderr.isatty():
            bars = self._bars = self._bars or self.enter_context(_make_bars())
            if name not in self._tasks:
                self._tasks[name] = bars.add_task(name, detail="")
            bars.update(self._tasks[name], completed=done, total=total, detail=detail)
        elif now - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = now
            say(f"{name}: {detail}")


def _make_bars() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = ("{task.description}", BarColumn(), "{task.fields[detail]}")
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

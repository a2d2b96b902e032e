"""Shows a run's events: bars on a terminal, and otherwise a plain line now and then."""

import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorpus import cancel
from recorpus.cli.output import logs_as_json, say
from recorpus.progress import Event
from recorpus.progress import Progress as Observed

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

    from recorpus.machines import Machines

_SECONDS_BETWEEN_LINES = 30


class Display(ExitStack):
    def __init__(self, events: Path | None = None, *, ends_at_publish: bool = True) -> None:
        super().__init__()
        self._ends_at_publish = ends_at_publish
        self._events = events and self.enter_context(events.open("w", buffering=1))
        self._showing = self.enter_context(ExitStack())
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}
        self._began: dict[str, float] = {}
        self._last_line = 0.0

    def __call__(self, event: Event) -> None:
        if self._events:
            print(json.dumps(event), file=self._events)
        if event["event"] == "step" and logs_as_json():
            say(f"step {event['step']}", step=event["step"])
        if event["event"] == "notice":
            say(event["message"], "warning")
        elif event["event"] == "progress":
            self._progress(event)
        elif event.get("step") == "corpus" and self._bars and "corpus" not in self._tasks:
            self._tasks["corpus"] = self._bars.add_task("corpus", total=None, detail="")
        elif event["event"] == "step" and self._ends_at_publish:
            cancel.entering(event["step"])
        elif event["event"] == "end":  # Another run may follow.
            self._showing.close()
            self._bars, self._tasks, self._began, self._last_line = None, {}, {}, 0.0

    def _progress(self, event: Event) -> None:
        name, done, total, now = event["task"], event["done"], event["total"], event["elapsed"]
        seconds = now - self._began.setdefault(name, now)
        detail = f"{done:,}/{total:,} {event['unit']}"
        if done and seconds:
            minutes, rest = divmod(round((total - done) * seconds / done), 60)
            detail += f", {done / seconds:,.0f}/s, {minutes}:{rest:02} left"
        if sys.stderr.isatty() and not logs_as_json():
            bars = self._bars = self._bars or self._showing.enter_context(_make_bars())
            if name not in self._tasks:
                self._tasks[name] = bars.add_task(name, detail="")
            bars.update(self._tasks[name], completed=done, total=total, detail=detail)
        elif now - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = now
            say(f"{name}: {detail}", task=name, done=done, total=total)


@contextmanager
def working(*, ends_at_publish: bool = True) -> Iterator[tuple["Machines", Observed]]:
    """What a command other than `run` needs to do a run's kind of work."""
    from recorpus.machines import Machines

    with Display(ends_at_publish=ends_at_publish) as display, Machines() as machines:
        yield machines, Observed(display)


def _make_bars() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    columns = ("{task.description}", BarColumn(), "{task.fields[detail]}")
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

"""What a run tells its observer while it works."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

Event = dict[str, Any]


@dataclass
class Work:
    """Counted by the workers that did it."""

    files_read: int = 0
    documents_parsed: int = 0
    chunks_embedded: int = 0
    tokens_embedded: int = 0
    chunks_extracted: int = 0
    schemas_induced: int = 0
    passages_screened: int = 0
    bytes_written: int = 0

    def add(self, other: "Work") -> None:
        for name, amount in vars(other).items():
            setattr(self, name, getattr(self, name) + amount)


@dataclass
class Progress:
    observer: Callable[[Event], None] = lambda event: None
    work: Work = field(default_factory=Work)
    seconds: dict[str, float] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    started: float = field(default_factory=time.monotonic)

    def elapsed(self) -> float:
        return round(time.monotonic() - self.started, 3)

    def emit(self, event: str, **fields: object) -> None:
        self.observer(
            {"schema": "recorpus.event/1", "event": event, "elapsed": self.elapsed(), **fields}
        )

    def notice(self, message: str) -> None:
        self.notices.append(message)
        self.emit("notice", message=message)

    def advance(self, task: str, done: int, total: int, unit: str) -> None:
        self.emit("progress", task=task, done=done, total=total, unit=unit)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        self.emit("step", step=name)
        start = self.elapsed()
        try:
            yield
        finally:
            self.spend(name, self.elapsed() - start)

    def spend(self, name: str, seconds: float) -> None:
        self.seconds[name] = round(self.seconds.get(name, 0) + seconds, 3)

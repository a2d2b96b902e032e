"""When the next run is due. Times are seconds on any one clock."""

import math
from dataclasses import dataclass

POLL_SECONDS, RESCAN_SECONDS = 30.0, 300.0
_FIRST_RETRY, _LONGEST_RETRY = 1.0, 60.0


@dataclass(frozen=True)
class Pace:
    debounce: float
    """How long a source must be quiet."""
    max_wait: float
    """The longest that a change waits for that."""
    interval: float | None
    """Between runs that no event asks for."""


class Schedule:
    def __init__(self, pace: Pace) -> None:
        self._pace = pace
        self._timer = -math.inf
        self._first_change = self._last_change = math.inf
        self._retry = 0.0

    @property
    def due(self) -> float:
        pace = self._pace
        return min(
            self._timer, self._last_change + pace.debounce, self._first_change + pace.max_wait
        )

    def changed(self, now: float) -> None:
        self._first_change, self._last_change = min(self._first_change, now), now

    def ran(self, now: float, *, unfinished: bool, polling: bool) -> None:
        """`polling` says that some source gives no events."""
        pause = self._pace.interval or (POLL_SECONDS if polling else RESCAN_SECONDS)
        self._retry = min(2 * self._retry or _FIRST_RETRY, _LONGEST_RETRY) if unfinished else 0
        self._timer = now + (self._retry or pause)
        self._first_change = self._last_change = math.inf

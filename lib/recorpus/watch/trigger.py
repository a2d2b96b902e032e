"""Waits until a run is due."""

import os
import time
from collections.abc import Callable, Collection, Mapping

import pyarrow as pa

from recorpus import cancel, s3
from recorpus.recipe.settings import Source
from recorpus.watch.events import Events, EventsLost
from recorpus.watch.relevance import Relevance, folders_of
from recorpus.watch.schedule import Pace, Schedule


class Trigger:
    def __init__(
        self, pace: Pace, outputs: Collection[os.stat_result], warn: Callable[[str], None]
    ) -> None:
        """Writes to `outputs` start no run, or each run's message would start the next."""
        self._schedule, self._outputs, self._warn = Schedule(pace), outputs, warn
        self._sources: Mapping[str, Source] = {}
        self._folders: list[Source] = []
        self._events: Events | None = None
        self._known: set[str] = set()
        self._warned = False

    def follow(self, sources: Mapping[str, Source]) -> None:
        """Before a run's scan, so that no change falls between the scan and the events."""
        if sources != self._sources:
            self.close()
        self._sources = sources
        self._folders = [each for each in sources.values() if not each.uri.startswith(s3.SCHEME)]
        if self._folders and not self._events:
            try:
                self._events = Events([source.uri for source in self._folders])
                self._warned = False
            except EventsLost as error:
                if not self._warned:
                    self._warn(f"No file events ({error}). Scanning at intervals instead.")
                self._warned = True

    def ran(self, changes: pa.Table, *, unfinished: bool) -> None:
        if len(changes):
            self._known = folders_of(changes["path"])
        polling = not self._events or len(self._folders) < len(self._sources)
        self._schedule.ran(time.monotonic(), unfinished=unfinished, polling=polling)

    def wait(self) -> None:
        while time.monotonic() < self._schedule.due:
            cancel.check()
            if not self._events:
                time.sleep(cancel.CHECK_SECONDS)
            elif self._changed(self._events):
                self._schedule.changed(time.monotonic())

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = None

    def _changed(self, events: Events) -> bool:
        try:
            touched = events.take()
        except EventsLost:
            self.close()
            return True
        return bool(touched) and any(
            any(map(Relevance(source, self._known, self._outputs).matters, touched))
            for source in self._folders
        )

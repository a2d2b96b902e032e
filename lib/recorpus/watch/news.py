"""What a watch has not said before. A retry that fails in the same way is no news."""

import dataclasses
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from recorpus.progress import Event, Progress
from recorpus.report import Report

_LASTING = pa.array(["error", "skipped"])


class News:
    def __init__(self, observer: Callable[[Event], None]) -> None:
        self._observer = observer
        self._said: set[str] = set()
        self._saying: set[str] = set()
        self._state: object = None
        self._lasting = pa.array([], pa.string())

    def observe(self, event: Event) -> None:
        """Passes events on, but not a notice that the run before gave too."""
        if event["event"] == "notice":
            self._saying.add(event["message"])
            if event["message"] in self._said:
                return
        self._observer(event)

    def warn(self, message: str) -> None:
        Progress(self.observe).notice(message)

    def of(self, report: Report) -> Report | None:
        """The report without the failed and skipped files that the one before had too."""
        self._said, self._saying = self._saying, set()
        before, self._state = self._state, (report.error, report.run_again, report.behind)
        if report.outcome == "failed":
            return report if before != self._state else None
        items = report.items()
        columns = (items[name].fill_null("") for name in ("source", "path", "status", "error"))
        keys = pc.binary_join_element_wise(*columns, "\0")
        fresh = items.filter(pc.invert(pc.is_in(keys, self._lasting)))
        self._lasting = keys.filter(pc.is_in(items["status"], _LASTING))
        new_errors = pc.any(pc.equal(fresh["status"], "error")).as_py()
        if report.outcome == "published" or new_errors or before != self._state:
            return dataclasses.replace(report, changes=fresh)
        return None

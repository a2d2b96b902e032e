"""Run after run, on machines that stay warm. The store is free in between."""

import dataclasses
import os
from collections.abc import Callable, Collection
from contextlib import closing
from typing import NoReturn

from recorpus import cancel
from recorpus.errors import RecorpusError, UsageError
from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.progress import Event, Progress
from recorpus.recipe.compose import compose, removes_sink
from recorpus.report import Report
from recorpus.run import run
from recorpus.store.store import Store
from recorpus.watch.news import News
from recorpus.watch.schedule import Pace
from recorpus.watch.trigger import Trigger


class Watch:
    def __init__(
        self,
        store_uri: str,
        options: Options,
        observer: Callable[[Event], None],
        on_run: Callable[[Report, Report | None], None],
    ) -> None:
        """`on_run` gets each run's report, and what of it has not been said before, if anything."""
        self._uri, self._options, self._on_run = store_uri, options, on_run
        self._news = News(observer)

    def forever(self, pace: Pace, outputs: Collection[os.stat_result]) -> NoReturn:
        """Only a cancellation or wrong settings end it."""
        with (
            Machines(keep_warm=True) as machines,
            closing(Trigger(pace, outputs, self._news.warn)) as trigger,
        ):
            while True:
                trigger.wait()
                with cancel.one_run():
                    report = self._attempt(machines, trigger)
                    self._on_run(report, self._news.of(report))
                failed = report.outcome == "failed"
                trigger.ran(report.changes, unfinished=failed or report.run_again)
                if report.outcome == "published":
                    machines.count_version()
                if not failed:
                    self._warm(machines)

    def _attempt(self, machines: Machines, trigger: Trigger) -> Report:
        report = Report(Progress(self._news.observe))
        try:
            with report.recording():
                store = Store(self._uri)
                self._follow(store, trigger)
                run(store, self._options, report, machines)
        except (UsageError, BrokenPipeError):
            raise
        except (RecorpusError, OSError):
            return report
        except Exception as error:  # A library's own error may pass too, such as a lost connection.
            report.error = repr(error)
            return report
        self._options = _lasting(self._options)
        return report

    def _follow(self, store: Store, trigger: Trigger) -> None:
        remembered = store.latest.recipe.given if store.latest else None
        try:
            settings = compose(remembered, self._options)
        except RecorpusError as error:  # No retry mends a source that is not the store's.
            raise UsageError(str(error)) from None
        trigger.follow(settings.sources)

    def _warm(self, machines: Machines) -> None:
        """A run loads only what it needs, and the next change should not wait for the rest."""
        try:
            store = Store(self._uri)
            machines.warm(store.snapshot().version.recipe, store.location.uri)
        except Exception as error:  # The first run that needs them reports it in full.
            self._news.warn(f"The models are not loaded ahead: {error}")


def _lasting(options: Options) -> Options:
    """For the runs after the first that succeeds.

    A flag that stayed on would switch a guard off for every change to come. A sink can be removed
    only once, unless a file brings it back each time.
    """
    overrides = [each for each in options.overrides if options.config or not removes_sink(each)]
    return dataclasses.replace(
        options, overrides=overrides, allow_mass_delete=False, relocate=False, release=False
    )

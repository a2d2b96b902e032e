"""A run: scan, plan, read, infer, corpus, publish."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from recorpus.corpus.engine import Engine
from recorpus.errors import StoreBusy
from recorpus.recipe.compose import compose
from recorpus.recipe.resolve import resolve
from recorpus.report import Report
from recorpus.sources import scan
from recorpus.steps import Steps
from recorpus.store.store import Store
from recorpus.store.writer import Writer
from recorpus.workers.executor import Executor


@dataclass(frozen=True)
class Options:
    source: str | None = None
    config: Path | None = None
    overrides: Sequence[str] = ()
    dry_run: bool = False
    force: bool = False
    allow_mass_delete: bool = False
    relocate: bool = False
    release: bool = False
    strict: bool = False


def run(store: Store, options: Options, report: Report) -> None:
    """Bring the store up to date with its sources. `report` is filled in, even if this raises."""
    progress = report.progress
    with ExitStack() as stack:
        # A new store is made only once the settings and the sources have proved usable.
        writer = (
            stack.enter_context(Writer(store)) if store.exists and not options.dry_run else None
        )
        last = store.latest.recipe if store.latest else None
        settings = compose(
            last.given if last else None,
            source=options.source,
            config=options.config,
            overrides=options.overrides,
            relocate=options.relocate,
        )
        executor = Executor(settings.workers)
        stack.callback(executor.close)
        with progress.step("scan"):
            listing = scan(settings.sources)
        with progress.step("plan"):
            device = (lambda: "cpu") if options.dry_run else executor.device
            recipe = resolve(settings, last, device, download=not options.dry_run)
            steps = Steps(store, recipe, report, force=options.force)
            steps.plan(listing)

        if options.dry_run:
            steps.hash()
            report.outcome = "dry-run"
            steps.guard(options.allow_mass_delete, options.strict)
            return

        if not writer:
            writer = stack.enter_context(Writer(store))
            if store.latest:
                raise StoreBusy("Another run has just built this store. Run again.")
        stack.callback(executor.close)  # Workers stop before the writer clears their files.
        engine = stack.enter_context(closing(Engine(settings.corpus, store.location.uri)))
        with progress.step("ingest"):
            steps.read(writer, executor, engine)
            steps.guard(options.allow_mass_delete, options.strict)
            if not steps.changed:
                writer.remember(recipe)
                report.outcome = "unchanged"
                return
            steps.infer(writer, engine)
            executor.close()
        with progress.step("corpus"):
            totals = steps.corpus(writer, engine)
        with progress.step("publish"):
            steps.publish(writer, totals)

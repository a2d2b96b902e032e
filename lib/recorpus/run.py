"""A run: scan, plan, read and infer, corpus, publish, deliver."""

from contextlib import ExitStack

from recorpus.deliver.sinks.delivery import deliver
from recorpus.deliver.sinks.kinds import check_sinks
from recorpus.errors import RecorpusError, StoreBusy
from recorpus.machines import Machines
from recorpus.options import Options
from recorpus.plan.guards import refuse_missing_prefixes
from recorpus.publish import publish
from recorpus.recipe.checks import check_backends, check_models
from recorpus.recipe.compose import compose
from recorpus.recipe.resolve import resolve
from recorpus.report import Report
from recorpus.sources import scan
from recorpus.steps import Steps
from recorpus.store.store import Store
from recorpus.store.writer import Writer
from recorpus.upkeep import erasure


def run(store: Store, options: Options, report: Report, machines: Machines) -> None:
    """Bring the store up to date with its sources. `report` is filled in, even if this raises."""
    progress, dry = report.progress, options.dry_run
    with ExitStack() as holding, machines.working():
        # A new store is made only once the settings and the sources have proved usable.
        writer = holding.enter_context(Writer(store)) if store.exists and not dry else None
        if writer:
            erasure.resume(writer)
        last = store.latest.recipe if store.latest else None
        if store.latest and store.latest.held and not (options.release or dry):
            assert writer
            report.sinks = deliver(writer, progress, published=False)  # They may lack the rollback.
            raise RecorpusError(
                "The store is held at a rollback, which a run would undo. When the source and the "
                "recipe are right again, pass --release."
            )
        settings = compose(last.given if last else None, options)
        check_sinks(settings, store.location.uri)
        executor = machines.executor(settings.workers)
        if not (dry or executor.on_ray):
            check_backends(settings, last)
        with progress.step("scan"):
            listing = scan(settings.sources)
        if not options.allow_mass_delete:
            known = last.settings.sources if last else {}
            added = {name: s.uri for name, s in settings.sources.items() if name not in known}
            refuse_missing_prefixes(listing, added)
        with progress.step("plan"):
            recipe = resolve(
                settings, last, (lambda: "cpu") if dry else executor.device, download=not dry
            )
            steps = Steps(store, recipe, options, report, listing)

        if dry:
            steps.hash()
            report.outcome = "dry-run"
            steps.guard()
            return
        check_models(recipe, last)
        if not writer:
            writer = holding.enter_context(Writer(store))
            if store.latest:
                raise StoreBusy("Another run has just built this store. Run again.")
        with progress.step("ingest"):
            pipeline = steps.read(writer, machines)
        steps.guard()
        if steps.changed:
            report.published(publish(writer, machines, steps.draft(), progress, pipeline))
        else:
            writer.remember(recipe)
            report.outcome = "unchanged"
        report.sinks = deliver(writer, progress, published=report.outcome == "published")

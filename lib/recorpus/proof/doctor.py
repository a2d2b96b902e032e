"""Tries each thing that a run depends on. Every finding says what to do."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from recorpus.corpus.engine import Engine
from recorpus.deliver.sinks.kinds import check_places
from recorpus.errors import DamagedStore, RecorpusError, Unreadable
from recorpus.models.identity import locate
from recorpus.options import Options
from recorpus.plan.columns import present
from recorpus.proof import integrity, sinks
from recorpus.recipe.checks import check_backends, check_models
from recorpus.recipe.compose import compose
from recorpus.recipe.resolve import Recipe, resolve
from recorpus.recipe.settings import Settings
from recorpus.sources import open_source, scan
from recorpus.store.location import Location
from recorpus.store.schemas import MENTIONS, REDACTIONS, VECTORS
from recorpus.store.store import Store
from recorpus.upkeep.erasure import UNFINISHED
from recorpus.workers.executor import Executor
from recorpus.workers.infer import require_same_code
from recorpus.workers.probe import batch_dependence, stage_fingerprints
from recorpus.workers.process import WorkerDied

_GROUPS = {VECTORS.name: "embed", MENTIONS.name: "extract", REDACTIONS.name: "redact"}


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    detail: str


def examine(store: Store, options: Options) -> Iterator[Finding]:
    yield _tried("store", partial(_integrity, store))
    yield _tried("conditional writes", partial(_conditional_writes, store.location))
    try:
        last = store.latest.recipe if store.latest else None
        settings = compose(last.given if last else None, options)
        check_places(settings, store.location.uri)
    except RecorpusError as error:
        yield Finding("settings", False, str(error))
        return
    for name in settings.sources:
        yield _tried(f"source {name}", partial(_source, settings, name))
    for name, sink in settings.sinks.items():
        yield _tried(f"sink {name}", partial(sinks.examined, name, sink, store))
    yield _tried("corpus engine", partial(_engine, settings, store))
    with closing(Executor(settings.workers)) as executor:
        try:
            if not executor.on_ray:
                check_backends(settings, last)
            recipe = resolve(settings, last, executor.device)
            check_models(recipe, None)
        except RecorpusError as error:
            yield Finding("models", False, str(error))
            return
        for group in recipe.models:
            yield _tried(f"{group} model", partial(_identity, recipe, last, group))
        yield _tried("workers", partial(_workers, recipe, executor))
        if recipe.models:
            yield _tried("batch invariance", partial(_invariance, recipe, executor))


def _tried(check: str, probe: Callable[[], str]) -> Finding:
    try:
        return Finding(check, True, probe())
    except RecorpusError as error:
        return Finding(check, False, str(error))
    except (OSError, Unreadable) as error:
        return Finding(check, False, f"{error}. Check the permissions of this user.")
    except WorkerDied as death:
        return Finding(check, False, f"A worker died: {death}. Check its memory and its logs.")


def _integrity(store: Store) -> str:
    if not store.latest:
        return "nothing is published yet"
    if damages := integrity.inspect(store.location, integrity.pinned(store.snapshot()), quick=True):
        raise DamagedStore(damages[0].file.name, damages[0].problem)
    if store.location.read(UNFINISHED) is not None:
        raise RecorpusError(
            "A purge was interrupted. Run it again, or `recorpus gc`, to finish it."
        )
    held = "; held at a rollback until `recorpus run --release`" * store.latest.held
    return f"every file of version {store.latest.number} is there{held}"


def _conditional_writes(location: Location) -> str:
    if location.honours_conditions():
        return "a second writer is refused"
    raise RecorpusError(
        "This storage ignores file locks or conditional writes, so two runs could overwrite each "
        "other's commits. Upgrade it, or keep the store elsewhere."
    )


def _source(settings: Settings, name: str) -> str:
    source = settings.sources[name]
    listing = scan({name: source})
    for row in listing.filter(present(listing["unreadable"]))[:1].to_pylist():
        raise Unreadable(f"{row['path']}: {row['unreadable']}")
    if not len(files := listing.filter(present(listing["stamp"]))):
        raise RecorpusError(f"{source.uri} has no files. Check its uri, include and exclude.")
    open_source(source.uri).read(files.sort_by("size")["path"][0].as_py())
    return f"{len(files):,} files listed, and one read"


def _engine(settings: Settings, store: Store) -> str:
    with closing(Engine(settings.corpus, store.location.uri)) as engine:
        return engine.describe()


def _identity(recipe: Recipe, last: Recipe | None, group: str) -> str:
    model = recipe.models[group]
    locate(model)
    before = last.models.get(group) if last else None
    if before and before.name == model.name and before.digest != model.digest:
        raise RecorpusError(
            f"The files of {model.name} have changed, so the next run computes all its results "
            "again. If that is not meant, put the old files back."
        )
    return f"{model.name} has the digest {model.digest[:12]}"


def _workers(recipe: Recipe, executor: Executor) -> str:
    require_same_code(
        executor.on_cpu(stage_fingerprints, recipe).result(),
        stage_fingerprints(recipe),
        "read or infer",
    )
    return f"{'Ray' if executor.on_ray else 'local'} workers run the driver's code"


def _invariance(recipe: Recipe, executor: Executor) -> str:
    placement = executor.placement
    if stages := executor.on_model(0, batch_dependence, recipe, placement).result():
        advice = dict.fromkeys(_advice(recipe, _GROUPS[stage]) for stage in stages)
        raise RecorpusError(
            f"On this {placement.device}, {' and '.join(stages)} depend on their batch, so runs "
            f"would drift from a rebuild. {' '.join(advice)}"
        )
    return f"a text gives the same bits alone and in a batch, on the {placement.device}"


def _advice(recipe: Recipe, group: str) -> str:
    if (choice := getattr(recipe.settings, group)).is_plugin:
        return f"The author of {choice.model} can mend that by computing each text on its own."
    return "Use precision fp32, which runs one text at a time."

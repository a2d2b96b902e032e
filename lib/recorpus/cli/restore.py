from recorpus.cli.options import DEFAULT_STORE, Json, Paths, StoreUri
from recorpus.cli.output import failures
from recorpus.cli.running import perform


def command(paths: Paths, store: StoreUri = DEFAULT_STORE, as_json: Json = False) -> None:
    """Let retracted documents back. This is a run, so they return as their source has them now."""
    from recorpus.options import Options
    from recorpus.store.store import Store
    from recorpus.upkeep.republish import retracted_names

    with failures(as_json):
        names = retracted_names(Store(store), paths)
    perform(store, Options(restore=names), as_json)

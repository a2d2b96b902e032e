from recorpus.cli.options import DEFAULT_STORE, Json, Paths, StoreUri
from recorpus.cli.output import failures, show, show_json, shown
from recorpus.cli.sinks import exit_if_behind


def command(paths: Paths, store: StoreUri = DEFAULT_STORE, as_json: Json = False) -> None:
    """Keep documents out of every version, under any name, though the source still has them."""
    from recorpus.cli.bars import working
    from recorpus.deliver.sinks.standing import standing
    from recorpus.history.diff import summary
    from recorpus.store.store import Store
    from recorpus.upkeep.republish import retract

    with failures(as_json):
        with working() as tools:
            version, documents = retract(Store(store), paths, *tools)
        sinks = standing(Store(store))
        if as_json:
            show_json(summary(version) | {"retracted": documents, "sinks": sinks})
        else:
            for name in documents:
                show(f"retracted {shown(name)}")
            show(f"Version {version.number} is published. `recorpus restore` lets a document back.")
        exit_if_behind(sinks)

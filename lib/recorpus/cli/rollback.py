from typing import Annotated

import typer

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri
from recorpus.cli.output import failures, show, show_json
from recorpus.cli.sinks import exit_if_behind


def command(
    number: Annotated[int, typer.Argument(metavar="N", help="A retained version.")],
    store: StoreUri = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Publish an earlier version's content and recipe again, and hold the store there."""
    from recorpus.cli.bars import working
    from recorpus.deliver.sinks.standing import standing
    from recorpus.history.diff import summary
    from recorpus.store.store import Store
    from recorpus.upkeep.republish import rollback

    with failures(as_json):
        with working() as tools:
            version = rollback(Store(store), number, *tools)
        sinks = standing(Store(store))
        if as_json:
            show_json(summary(version) | {"sinks": sinks})
        else:
            show(
                f"Published version {version.number} with the content of version {number}. "
                "Runs are refused until `recorpus run --release`."
            )
        exit_if_behind(sinks)

import sys

from recorpus.cli.options import DEFAULT_STORE, Json, StoreUri, VersionNumber
from recorpus.cli.output import failures, show_json


def command(
    store: StoreUri = DEFAULT_STORE, version: VersionNumber = None, as_json: Json = False
) -> None:
    """Print the store's recipe as TOML, with every default and model revision written out."""
    from recorpus.store.store import Store

    with failures(as_json):
        recipe = Store(store).snapshot(version).version.recipe
        if as_json:
            show_json(recipe.settings.model_dump(exclude_none=True))
        else:
            sys.stdout.buffer.write(recipe.to_toml().encode())  # TOML is UTF-8 in any locale.

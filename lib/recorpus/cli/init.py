from pathlib import Path
from typing import Annotated

import typer

from recorpus.cli.options import DEFAULT_RECIPE, DEFAULT_STORE, Json, StoreUri, flag
from recorpus.cli.output import failures, show, show_json
from recorpus.cli.running import with_config


def command(
    source: Annotated[
        str | None, typer.Argument(help="A folder or s3:// prefix, to write into the recipe.")
    ] = None,
    store: StoreUri = DEFAULT_STORE,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where the recipe goes.")
    ] = Path(DEFAULT_RECIPE),
    force: Annotated[bool, flag("--force", "Replace the file if it exists.")] = False,
    as_json: Json = False,
) -> None:
    """Write a recipe to edit, with a comment on every setting.

    It holds the defaults or, if the store has a recipe already, that one.
    """
    from recorpus.recipe.template import write_recipe
    from recorpus.store.store import Store

    with failures(as_json):
        latest = Store(store).latest
        has_source = write_recipe(output, source, latest.recipe.given if latest else None, force)
        following = with_config("run", None if has_source else "SOURCE", output, store)
        if as_json:
            show_json({"file": str(output), "from_store": bool(latest), "next": following})
        else:
            held = "the store's settings" if latest else "the default settings"
            show(f"Wrote {output} with {held}. Edit it if you like, then:\n\n    {following}")

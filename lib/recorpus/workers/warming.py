"""Tasks that load now what the next run would otherwise wait for."""

import pyarrow as pa

from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.startup import keep_arrow_from_pandas
from recorpus.workers import sandbox
from recorpus.workers.executor import Placement
from recorpus.workers.stages import STAGES, token_counter

_SAMPLE = "The ferry from Lisbon reached Madeira."


def warm_reader(recipe: Recipe) -> None:
    keep_arrow_from_pandas()
    token_counter(recipe.embedder)
    sandbox.parse([("markdown", _SAMPLE.encode())], recipe.settings.formats)


def warm_models(recipe: Recipe, placement: Placement) -> None:
    """Each is also run once, since that is when a GPU compiles it."""
    keep_arrow_from_pandas()
    for name in fingerprints.stages(recipe):
        if STAGES[name].task:
            compute = STAGES[name].load(recipe, placement)
            if not recipe.induces:  # Its stages need a real document's schema.
                compute(pa.table({"text": [_SAMPLE], "context": [""]}), Work())

"""Tasks that `doctor` runs on the workers."""

import pyarrow as pa

from recorpus import formats
from recorpus.progress import Work
from recorpus.recipe import fingerprints
from recorpus.recipe.resolve import Recipe
from recorpus.store.schemas import MENTIONS, REDACTIONS, VECTORS
from recorpus.workers.executor import Placement
from recorpus.workers.stages import STAGES

_SENTENCE = "The ferry from Lisbon reached Madeira on day {}, and UNESCO took note. "
_TEXTS = ["".join(map(_SENTENCE.format, range(count))) for count in (1, 7, 2, 11, 4)]


def stage_fingerprints(recipe: Recipe) -> dict[str, str]:
    return fingerprints.summary(recipe, formats.FORMATS)


def batch_dependence(recipe: Recipe, placement: Placement) -> list[str]:
    """The stages whose result for a text changes when it has company."""
    texts = pa.table({"text": _TEXTS, "context": [""] * len(_TEXTS)})
    stages = {VECTORS.name, REDACTIONS.name} | (set() if recipe.induces else {MENTIONS.name})
    varying = []
    for name in sorted(stages & set(fingerprints.stages(recipe))):
        compute = STAGES[name].load(recipe, placement)
        together = pa.table(compute(texts, Work())).to_pylist()
        alone = [
            pa.table(compute(texts[i : i + 1], Work())).to_pylist()[0] for i in range(len(texts))
        ]
        varying += [name] * (alone != together)
    return varying

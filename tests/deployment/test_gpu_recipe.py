import tomllib
from pathlib import Path

from recorpus.recipe.validate import validate
from recorpus.workers.executor import Executor

RECIPE = Path(__file__).parents[2] / "conf/gpu-cluster.toml"


def test_the_gpu_recipe_asks_ray_for_gpus_before_any_is_running():
    executor = Executor(validate(tomllib.loads(RECIPE.read_text())).workers)
    assert executor.on_ray
    assert executor.settings.gpus
    assert executor.device() == "cuda"

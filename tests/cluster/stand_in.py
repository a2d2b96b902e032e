"""Ray's set-up hook for workers. Models asked onto a GPU run on the CPU, since there is none.

It also notes each model that a worker loads, and stalls the worker there while a test holds it.
"""

import json
import os
import time
from pathlib import Path


def install():
    import ray

    from recorpus.models import embedder
    from recorpus.workers import stages

    folder, load, hardware = Path(os.environ["STAND_IN"]), embedder.load_encoder, stages._hardware

    def load_on_the_cpu(*arguments, device, **options):
        context = ray.get_runtime_context()
        note = {
            "pid": os.getpid(),
            "node": context.get_node_id(),
            "device": device,
            "gpus": context.get_accelerator_ids()["GPU"],
        }
        with (folder / "loads").open("a") as loads:
            loads.write(json.dumps(note) + "\n")
        while (folder / "hold").exists():
            time.sleep(0.1)
        return load(*arguments, device="cpu", **options)

    embedder.load_encoder = load_on_the_cpu
    stages._hardware = lambda device: hardware("cpu")

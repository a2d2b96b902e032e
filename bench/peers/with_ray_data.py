"""Ray Data's batch inference pipeline: read, flat_map, map_batches on actors, and write."""

import os
from typing import Any

import ray
from job import Job

job = Job.from_arguments()


def chunks(row: dict[str, Any]) -> list[dict[str, str]]:
    return [{"path": row["path"], "text": text} for text in job.windows(row["bytes"].decode())]


class Embed:
    def __init__(self) -> None:
        self.loaded = job.network

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        return batch | {"vector": job.embed(list(batch["text"]))}


cores = len(os.sched_getaffinity(0))
# One single-threaded actor for each core. The spare slot lets reads and writes run beside them.
ray.init(
    address="local",
    num_cpus=cores + 1,
    include_dashboard=False,
    runtime_env={"env_vars": {"PYTHONPATH": os.path.dirname(__file__)}},
)
(
    ray.data.read_binary_files(str(job.source), include_paths=True, override_num_blocks=8 * cores)
    .flat_map(chunks)
    .map_batches(Embed, batch_size=32, num_cpus=1, compute=ray.data.ActorPoolStrategy(size=cores))
    .write_parquet(str(job.state / "chunks"))
)

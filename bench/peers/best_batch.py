"""Prints the batch size at which sentence-transformers is fastest on this machine."""

import time
from itertools import islice

from job import Job

job = Job.from_arguments()
texts = list(islice((chunk for _, text in job.documents() for chunk in job.windows(text)), 64))


def seconds(batch: int) -> float:
    start = time.perf_counter()
    job.network.encode(texts, batch_size=batch)
    return time.perf_counter() - start


job.network.encode(texts[:4])
print(min((1, 2, 4, 8, 16, 32), key=seconds))

"""sentence-transformers alone: every chunk in one call, and nothing kept for a next run."""

from chunk_table import ChunkTable
from job import Job

job = Job.from_arguments()
chunks = [(path, chunk) for path, text in job.documents() for chunk in job.windows(text)]
vectors = job.embed([text for _, text in chunks]).tolist()
ChunkTable(job.state, "id").add((str(n), *chunk, vectors[n]) for n, chunk in enumerate(chunks))

"""The driver's handle on the corpus job."""

import os
import re
import sys
import tempfile
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path

from recorpus import s3
from recorpus.corpus import session
from recorpus.corpus.request import Request
from recorpus.errors import RecorpusError
from recorpus.recipe.settings import Corpus
from recorpus.store import parquet
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import VOCABULARY
from recorpus.store.writer import Writer
from recorpus.workers.pool import Pool
from recorpus.workers.process import Process, WorkerDied

OUTPUTS = (VOCABULARY,)
_LOG_TAIL_BYTES = 1500


class Engine:
    """Spark runs in a child process: it starts beside other work, and dies with the run."""

    def __init__(self, settings: Corpus, store_uri: str) -> None:
        on_spark = settings.engine == "spark" or (settings.engine == "auto" and settings.master)
        self._master = (settings.master or "local[*]") if on_spark else None
        self._uri = store_uri
        self._arguments = (self._master, settings.partitions, store_uri.startswith(s3.SCHEME))
        self._resources = ExitStack()
        self._pool = Pool(self._process)
        self._warming: Future[None] | None = None

    def warm(self) -> None:
        if not self._warming:
            self._warming = self._pool.submit(1, session.warm, *self._arguments)

    def compute(self, writer: Writer, fingerprints: Mapping[str, str]) -> dict[str, int]:
        """Run the job over the heads of the tables, commit its output, and return its totals."""
        outputs = {spec.name: parquet.new_name(spec) for spec in OUTPUTS}
        request = Request(self._root(), writer.pins(), dict(fingerprints), outputs)
        try:
            totals = self._pool.submit(1, session.run_job, *self._arguments, request).result()
        except WorkerDied as death:
            raise RecorpusError(f"The corpus job died: {death}.{self._log_tail()}") from None
        except RecorpusError as error:
            raise type(error)(
                f"{error}{self._log_tail() * ('did not start' in str(error))}"
            ) from None
        for spec in OUTPUTS:
            written = dict(writer.location.walk(outputs[spec.name] + "/"))
            data = [name for name in written if re.search(r"/[^._/][^/]*\.parquet$", name)]
            writer.location.delete(written.keys() - data)
            writer.replace(spec, [DataFile(name, written[name]) for name in data])
        return totals

    def close(self) -> None:
        self._pool.close()
        self._resources.close()

    def _process(self) -> Process:
        self._log = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # The process is killed when the run ends, so it cannot remove its own temporary files.
        scratch = self._resources.enter_context(
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        )
        env = {"RUST_LOG": "error", "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_DIRS": scratch}
        return Process(env | dict(os.environ) | {"TMPDIR": scratch}, output=self._log.fileno())

    def _root(self) -> str:
        if self._uri.startswith(s3.SCHEME):
            return self._uri.replace(s3.SCHEME, "s3a://", 1) if self._master else self._uri
        if re.fullmatch(r"[\w./-]+", self._uri, re.ASCII):
            return self._uri
        # Both engines take a path for a URL or a glob, so one with odd characters goes by a link.
        link = Path(self._resources.enter_context(tempfile.TemporaryDirectory()), "store")
        link.symlink_to(self._uri)
        return str(link)

    def _log_tail(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), _LOG_TAIL_BYTES, max(0, size - _LOG_TAIL_BYTES))
        return f" Its last output:\n{tail.decode(errors='replace').strip()}" if size else ""

"""The driver's handle on the corpus job."""

import os
import re
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from recorpus import cancel, s3
from recorpus.corpus import session
from recorpus.corpus.request import Request
from recorpus.errors import RecorpusError, UsageError
from recorpus.recipe.resolve import Recipe
from recorpus.recipe.settings import Corpus
from recorpus.store import parquet
from recorpus.store.derived import DERIVED
from recorpus.store.parquet import DataFile
from recorpus.store.schemas import TABLES
from recorpus.store.spec import TableSpec
from recorpus.store.writer import Writer
from recorpus.workers.pool import Pool
from recorpus.workers.process import Process, WorkerDied

_LOG_TAIL_BYTES = 1500
_DESCRIBE_SECONDS = 120
_LEAVING_SECONDS = 2
_DATA_FILE = re.compile(r".*/[^._/][^/]*\.parquet")


class Engine:
    """Spark runs in a child process: it starts beside other work, and dies with the run."""

    def __init__(self, settings: Corpus, store_uri: str) -> None:
        self._target = _target(settings, store_uri)
        self._resources = ExitStack()
        self._pool = Pool(self._process)
        self._warmed = False

    def serves(self, settings: Corpus, store_uri: str) -> bool:
        return self._target == _target(settings, store_uri)

    def warm(self) -> None:
        """A cluster is not asked early: its executors would idle for as long as models run."""
        if not (self._warmed or self._target.shared):
            self._warmed = True
            self._pool.submit(1, session.warm, self._target)

    def describe(self) -> str:
        return str(self._result(session.describe, _DESCRIBE_SECONDS))

    def derive(self, writer: Writer, recipe: Recipe, fingerprints: Mapping[str, str]) -> None:
        """Compute the corpus-level tables from the heads of the others, and commit them."""
        outputs = {spec.name: parquet.new_name(spec) for spec in DERIVED}
        self._call("derive", writer, recipe, fingerprints, outputs)

        def commit(spec: TableSpec) -> None:
            written = dict(writer.location.walk(outputs[spec.name] + "/"))
            data = list(filter(_DATA_FILE.fullmatch, written))
            writer.location.delete(written.keys() - data)
            writer.replace(spec, [DataFile(name, written[name]) for name in data])

        parquet.each(commit, DERIVED)

    def totals(
        self, writer: Writer, recipe: Recipe, fingerprints: Mapping[str, str]
    ) -> dict[str, int]:
        return dict(self._call("totals", writer, recipe, fingerprints, {}))

    def close(self) -> None:
        self._pool.close()
        self._resources.close()

    def _call(
        self,
        step: str,
        writer: Writer,
        recipe: Recipe,
        fingerprints: Mapping[str, str],
        outputs: dict[str, str],
    ) -> Any:
        request = Request(
            root=self._root(writer.location.uri),
            pins=writer.pins(),
            fingerprints={name: value for name, value in fingerprints.items() if name in TABLES},
            outputs=outputs,
            scratch=writer.scratch_name(""),
            aliases=recipe.settings.graph.aliases,
            headers=recipe.settings.context.graph_header,
        )
        return self._result(session.run_job, recipe.settings.workers.wait_seconds, step, request)

    def _result(self, function: Callable[..., Any], *args: object) -> Any:
        future = self._pool.submit(1, function, self._target, *args)
        while not wait([future], cancel.CHECK_SECONDS).done:
            cancel.check()
        try:
            return future.result()
        except WorkerDied as death:
            raise RecorpusError(f"The corpus job died: {death}.{self._log_tail()}") from None
        except session.SparkLost as error:
            raise RecorpusError(f"{error}{self._log_tail()}") from None

    @cached_property
    def _scratch(self) -> str:
        """The process is killed when the run ends, so it cannot remove its own temporary files."""
        return self._resources.enter_context(
            tempfile.TemporaryDirectory(prefix="recorpus-", ignore_cleanup_errors=True)
        )

    def _process(self) -> Process:
        self._log = self._resources.enter_context(Path(self._scratch, "log").open("a+b"))  # noqa: SIM115
        env = {
            "RUST_LOG": "error",
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_LOCAL_DIRS": self._scratch,
        }
        return (_Guest if self._target.shared else Process)(
            env | dict(os.environ) | {"TMPDIR": self._scratch}, output=self._log.fileno()
        )

    def _root(self, uri: str) -> str:
        if uri.startswith(s3.SCHEME):
            return uri.replace(s3.SCHEME, "s3a://", 1) if self._target.master else uri
        if re.fullmatch(r"[\w./-]+", uri, re.ASCII):
            return uri
        # Both engines take a path for a URL or a glob, so one with odd characters goes by a link.
        link = Path(self._scratch, uuid.uuid4().hex)
        link.symlink_to(uri)
        return str(link)

    def _log_tail(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), _LOG_TAIL_BYTES, max(0, size - _LOG_TAIL_BYTES))
        return f" Its last output:\n{tail.decode(errors='replace').strip()}" if size else ""


class _Guest(Process):
    """Is given a moment to end its session, so that a cluster drops its work at once."""

    def close(self) -> None:
        if child := self._child:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(_LEAVING_SECONDS)
        super().close()


def _target(settings: Corpus, store_uri: str) -> session.Target:
    if re.search(r"[;/]token=", settings.master or ""):
        raise UsageError(
            "Setting corpus.master is stored, so it must not hold a token. Put that in "
            "SPARK_CONNECT_AUTHENTICATE_TOKEN."
        )
    master = session.SUBMITTED if "PYSPARK_GATEWAY_PORT" in os.environ else settings.master
    if settings.engine != "auto":
        master = (master or "local[*]") if settings.engine == "spark" else None
    return session.Target(master, settings.partitions, store_uri.startswith(s3.SCHEME))

"""A Spark session on either engine. This runs in a process of its own."""

import functools
import os
import shutil
import signal
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, NamedTuple

from recorpus import s3
from recorpus.corpus import jvm
from recorpus.corpus.request import Request
from recorpus.errors import RecorpusError, UsageError
from recorpus.workers.reach import require_listening

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

CONNECT = "sc://"
SUBMITTED = "spark-submit"
"""In place of a master: the one that `spark-submit` was given, on the JVM that it started."""
_CONNECT_PORT, _MASTER_PORT = 15002, 7077
_PARTITIONS_ON_S3 = 8
_A_YEAR = 365 * 24 * 3600


class SparkLost(RecorpusError):
    """Spark did not start, or its JVM died. The reason is in what the process printed."""


class Target(NamedTuple):
    master: str | None
    partitions: int | None
    on_s3: bool

    @property
    def shared(self) -> bool:
        """Whether others use this Spark too, and it outlives the run."""
        return bool(self.master and not self.master.startswith("local"))


def run_job(target: Target, patience: int, step: str, request: Request) -> Any:
    """Call one function of the job."""
    spark = start(*target)
    from recorpus.corpus import job

    return _watched(target, patience, lambda: getattr(job, step)(spark, request))


def describe(target: Target, patience: int) -> str:
    spark = start(*target)
    _watched(target, patience, lambda: spark.range(3).collect())
    return f"{f'Spark {spark.version} on {target.master}' if target.master else 'Sail'} ran a query"


def warm(target: Target) -> None:
    start(*target)


@functools.cache
def start(master: str | None, partitions: int | None, on_s3: bool) -> "SparkSession":
    """With no master, the session is on the embedded engine."""
    warnings.simplefilter("ignore")
    if master is None:
        return _connect(_embedded(partitions, on_s3))
    opener = _remote if master.startswith(CONNECT) else _jvm
    try:
        spark = opener(master, partitions, on_s3)
    except RecorpusError:
        raise
    except Exception as error:
        raise SparkLost(f"Spark did not start on {master}: {_first_lines(error)}") from None
    signal.signal(signal.SIGTERM, lambda *_: _leave(spark))
    return spark


def _leave(spark: "SparkSession") -> None:
    """A Spark Connect server goes on with the queries of a client that merely vanishes."""
    try:
        spark.stop()
    finally:
        os._exit(128 + signal.SIGTERM)


def _watched(target: Target, patience: int, work: Callable[[], Any]) -> Any:
    """Left alone, Spark waits for an executor for ever."""
    from py4j.protocol import Py4JError

    result = ThreadPoolExecutor(1).submit(work)
    served = time.monotonic()
    try:
        while not wait([result], timeout=1).done and time.monotonic() - served <= patience:
            if not _lacks_executors(target):
                served = time.monotonic()
        if result.done():
            return result.result()
    except Exception as error:  # Each engine has its own classes, and none of them pickles.
        kind = SparkLost if isinstance(error, Py4JError | OSError) else RecorpusError
        raise kind(f"The corpus job failed: {_first_lines(error)}") from None
    raise RecorpusError(
        f"Spark on {target.master} provided no executor within {patience} seconds. Check that it "
        "has a worker with free cores and memory, or raise workers.wait_seconds. Finished work is "
        "kept for the next run."
    )


def _lacks_executors(target: Target) -> bool:
    if not target.shared or str(target.master).startswith(CONNECT):
        return False
    context: Any = start(*target).sparkContext._jsc.sc()
    # The driver is listed among them.
    return not context.isLocal() and len(context.statusTracker().getExecutorInfos()) < 2


def _connect(address: str) -> "SparkSession":
    from pyspark.sql import SparkSession

    return SparkSession.builder.remote(address).getOrCreate()


def _embedded(partitions: int | None, on_s3: bool) -> str:
    # The session idles while the models run, and between the runs of `watch`.
    os.environ["SAIL_SPARK__SESSION_TIMEOUT_SECS"] = str(_A_YEAR)
    # The job reads whole columns, and on S3 each partition waits for its files one by one.
    os.environ["SAIL_PARQUET__ENABLE_PAGE_INDEX"] = "false"
    if on_s3 and not partitions:
        partitions = max(os.cpu_count() or 1, _PARTITIONS_ON_S3)
    if partitions:
        os.environ["SAIL_EXECUTION__DEFAULT_PARALLELISM"] = str(partitions)
    if on_s3 and (endpoint := s3.endpoint()):
        os.environ.update(AWS_ENDPOINT=endpoint, AWS_ENDPOINT_URL=endpoint, AWS_ALLOW_HTTP="true")
    from pysail.spark import SparkConnectServer

    server = SparkConnectServer()
    server.start()
    _servers.append(server)
    assert server.listening_address
    return "{}{}:{}".format(CONNECT, *server.listening_address)


_servers: list[object] = []  # A server stops when it is collected.


def _remote(address: str, partitions: int | None, on_s3: bool) -> "SparkSession":
    require_listening("corpus.master", address, _CONNECT_PORT)
    spark = _connect(address)
    if partitions:
        spark.conf.set("spark.sql.shuffle.partitions", partitions)
    return spark


def _jvm(master: str, partitions: int | None, on_s3: bool) -> "SparkSession":
    from pyspark.sql import SparkSession

    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise UsageError(
            "corpus.engine=spark needs Java 17 or later. Install it, or pass "
            "--set corpus.engine=embedded."
        )
    if master.startswith("spark://") and "," not in master:  # Of several, one may be down.
        require_listening("corpus.master", master, _MASTER_PORT)
    if master == SUBMITTED:
        settings = _submitted(partitions, on_s3)
    else:
        settings = jvm.settings(master, partitions, on_s3) | {"spark.master": master}
    return SparkSession.builder.config(map=dict(settings)).getOrCreate()


def _submitted(partitions: int | None, on_s3: bool) -> dict[str, str]:
    """This JVM is running already: it has its master and the user's options, and takes no jars."""
    from pyspark import SparkConf, SparkContext

    SparkContext._ensure_initialized()
    given = dict(SparkConf().getAll())
    if missing := jvm.missing(on_s3, given.get("spark.jars", "").split(",")):
        raise UsageError(f"The corpus job needs `spark-submit --packages {','.join(missing)}`.")
    return jvm.settings(given["spark.master"], partitions, on_s3, given)


def _first_lines(error: Exception) -> str:
    try:
        text = str(error)
    except Exception:  # A Java exception's text is asked of the JVM.
        return "its JVM has died."
    return " ".join(line.strip() for line in text.splitlines()[:3])[:600]

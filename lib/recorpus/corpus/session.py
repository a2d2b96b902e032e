"""A Spark session on either engine. This runs in a process of its own."""

import functools
import os
import shutil
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recorpus import s3
from recorpus.corpus.request import Request
from recorpus.errors import RecorpusError, UsageError

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

DELTA_PACKAGE = "io.delta:delta-spark_4.2_2.13:4.4.1"
S3_PACKAGE = "org.apache.hadoop:hadoop-aws:3.5.0"
CONNECT = "sc://"
_AWS_CREDENTIALS = "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"


class NotStarted(RecorpusError):
    """The reason is in what the process printed."""


def run_job(
    master: str | None, partitions: int | None, on_s3: bool, step: str, request: Request
) -> Any:
    """Call one function of the job."""
    spark = start(master, partitions, on_s3)
    from recorpus.corpus import job

    try:
        return getattr(job, step)(spark, request)
    except Exception as error:  # Each engine has its own classes, and none of them pickles.
        raise RecorpusError(f"The corpus job failed: {_first_lines(error)}") from None


def describe(master: str | None, partitions: int | None, on_s3: bool) -> str:
    spark = start(master, partitions, on_s3)
    try:
        spark.range(3).collect()
    except Exception as error:
        raise RecorpusError(f"Spark cannot run a query: {_first_lines(error)}") from None
    return f"Spark {spark.version} on {master} ran a query" if master else "Sail ran a query"


def warm(master: str | None, partitions: int | None, on_s3: bool) -> None:
    start(master, partitions, on_s3)


@functools.cache
def start(master: str | None, partitions: int | None, on_s3: bool) -> "SparkSession":
    """With no master, the session is on the embedded engine."""
    warnings.simplefilter("ignore")
    if master is None:
        return _connect(_embedded(partitions, on_s3))
    if master.startswith(CONNECT):
        return _connect(master)
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise UsageError(
            "corpus.engine=spark needs Java 17 or later. Install it, or pass "
            "--set corpus.engine=embedded."
        )
    try:
        return _jvm(master, partitions, on_s3)
    except Exception as error:
        raise NotStarted(f"Spark did not start on {master}: {_first_lines(error)}") from None


def _connect(address: str) -> "SparkSession":
    from pyspark.sql import SparkSession

    return SparkSession.builder.remote(address).getOrCreate()


def _embedded(partitions: int | None, on_s3: bool) -> str:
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


def _jvm(master: str, partitions: int | None, on_s3: bool) -> "SparkSession":
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master(master).appName("recorpus")
    for key, value in jvm_settings(master, partitions, on_s3).items():
        builder = builder.config(key, value)
    return builder.getOrCreate()


def jvm_settings(master: str, partitions: int | None, on_s3: bool) -> dict[str, str]:
    """No secret is among them: they reach a command line. Hadoop finds credentials by itself."""
    settings = {
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.ui.showConsoleProgress": "false",
    }
    if master.startswith("local"):
        settings |= {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.databricks.delta.snapshotPartitions": "1",
        }
        partitions = partitions or os.cpu_count()
    if partitions:
        settings["spark.sql.shuffle.partitions"] = str(partitions)
    if packages := [p for p in (DELTA_PACKAGE, *([S3_PACKAGE] * on_s3)) if not _installed(p)]:
        settings["spark.jars.packages"] = ",".join(packages)
    if on_s3:
        hadoop = {
            "aws.credentials.provider": _AWS_CREDENTIALS,
            "endpoint.region": os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
            "endpoint": s3.endpoint(),
            "path.style.access": s3.endpoint() and "true",
        }
        settings |= {f"spark.hadoop.fs.s3a.{key}": value for key, value in hadoop.items() if value}
    return settings


def _installed(package: str) -> bool:
    """Whether a jar is part of this Spark, as it is in an image, so that nothing is fetched."""
    from pyspark.find_spark_home import _find_spark_home

    jars = Path(_find_spark_home(), "jars")
    return any(jars.glob(f"*{package.split(':')[1]}-*.jar"))


def _first_lines(error: Exception) -> str:
    return " ".join(line.strip() for line in str(error).splitlines()[:3])[:600]

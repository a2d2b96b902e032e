"""The settings of Spark on the JVM. What the user's own Spark configuration says is kept."""

import glob
import itertools
import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from recorpus import s3
from recorpus.models.devices import cache_folder

DELTA_PACKAGE = "io.delta:delta-spark_4.2_2.13:4.4.1"
S3_PACKAGE = "org.apache.hadoop:hadoop-aws:3.5.0"
_AWS_CREDENTIALS = "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"
_LISTS = ("spark.jars.packages", "spark.sql.extensions")
_PROPERTY = re.compile(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]*(.*?)[ \t]*$", re.MULTILINE)


def settings(
    master: str, partitions: int | None, on_s3: bool, running: dict[str, str] | None = None
) -> dict[str, str]:
    """No secret is among them: they reach a command line. Hadoop finds credentials by itself.

    `running` is the configuration of a JVM that has been started already.
    """
    own, ours = running or _own_settings(), _defaults(master, on_s3)
    if not running and (wanted := missing(on_s3)):
        ours |= fetching(wanted)
    chosen = {key: value for key, value in ours.items() if key not in own}
    for key in own.keys() & ours.keys() & set(_LISTS):
        chosen[key] = ",".join(dict.fromkeys(f"{own[key]},{ours[key]}".split(",")))
    if partitions:
        chosen["spark.sql.shuffle.partitions"] = str(partitions)
    return chosen


def missing(on_s3: bool, added: Iterable[str] = ()) -> list[str]:
    """The packages whose jars are neither part of this Spark, as in an image, nor `added`."""
    folders = [f"{spark_home()}/jars/*", *os.environ.get("SPARK_DIST_CLASSPATH", "").split(":")]
    jars = [os.path.basename(jar) for jar in itertools.chain(added, *map(glob.glob, folders))]
    return [
        package
        for package in ([DELTA_PACKAGE, S3_PACKAGE] if on_s3 else [DELTA_PACKAGE])
        if not any(f"{package.split(':')[1]}-" in jar for jar in jars)
    ]


def fetching(wanted: list[str]) -> dict[str, str]:
    """The settings with which Spark downloads packages."""
    found = {"spark.jars.packages": ",".join(wanted)}
    if "spark.jars.ivySettings" in _own_settings() or "DEFAULT_ARTIFACT_REPOSITORY" in os.environ:
        return found
    return found | {
        "spark.jars.ivySettings": str(Path(__file__).with_name("ivysettings.xml")),
        # Ivy's usual cache remembers where an earlier attempt found a POM, and fails there again.
        "spark.jars.ivy": str(cache_folder() / "ivy"),
    }


def spark_home() -> Path:
    from pyspark.find_spark_home import _find_spark_home

    return Path(_find_spark_home())


def _defaults(master: str, on_s3: bool) -> dict[str, str]:
    found = {
        "spark.app.name": "recorpus",
        "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
        "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.ui.showConsoleProgress": "false",
    }
    if master.startswith("local"):
        found |= {
            "spark.ui.enabled": "false",
            "spark.driver.memory": "4g",  # It is the executor too.
            "spark.driver.host": "127.0.0.1",
            "spark.databricks.delta.snapshotPartitions": "1",
            "spark.sql.shuffle.partitions": str(os.cpu_count() or 1),
        }
    if on_s3:
        hadoop = {
            "aws.credentials.provider": _AWS_CREDENTIALS,
            "endpoint.region": os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION"),
            "endpoint": s3.endpoint(),
            "path.style.access": s3.endpoint() and "true",
        }
        found |= {f"spark.hadoop.fs.s3a.{key}": value for key, value in hadoop.items() if value}
    return found


def _own_settings() -> dict[str, str]:
    arguments = list(itertools.pairwise(shlex.split(os.environ.get("PYSPARK_SUBMIT_ARGS", ""))))
    options = dict(arguments)
    folder = os.environ.get("SPARK_CONF_DIR") or spark_home() / "conf"
    file = Path(options.get("--properties-file") or Path(folder, "spark-defaults.conf"))
    lines = [file.read_text(errors="replace")] if file.is_file() else []
    lines += [value for option, value in arguments if option in ("--conf", "-c")]
    if "--packages" in options:
        lines.append(f"spark.jars.packages={options['--packages']}")
    return dict(_PROPERTY.findall("\n".join(lines)))

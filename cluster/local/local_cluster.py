"""S3, Ray with two worker nodes, and standalone Spark, all on this machine's loopback address.

eval "$(python cluster/local/local_cluster.py start)"
python cluster/local/local_cluster.py stop
"""

import argparse
import json
import os
import secrets
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from services import Services

from recorpus.corpus import jvm
from recorpus.models.devices import cache_folder

HOST = "127.0.0.1"
BUCKET = "recorpus"
NODES = ("ray-node-1", "ray-node-2")
_OBJECT_STORE_BYTES = 2**27
_FOREIGN = ("AWS_", "RAY_", "SPARK_", "PYSPARK_")


class LocalCluster:
    """All that it keeps is in `folder`. The bucket's contents survive a stop."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.services = Services(self.folder / "services")
        self._saved = self.folder / "environment.json"

    @property
    def environment(self) -> dict[str, str]:
        """What a client of the running cluster needs."""
        return dict(json.loads(self._saved.read_text()))

    def start(self, *, spark: bool = True) -> None:
        if any(map(self.services.processes, self.services.names())):
            raise RuntimeError(f"The cluster in {self.folder} is running. Stop it first.")
        for program in ("minio", "java") if spark else ("minio",):
            if not shutil.which(program):
                raise RuntimeError(f"The cluster needs {program}, which is not on PATH.")
        self.stop()
        self._prepare(spark)
        try:
            self._start_s3()
            self._start_ray_head()
            if spark:
                self._start_spark()
            self.services.wait("s3", self._make_bucket)
            self.services.wait("ray-head", self.ray_nodes)
            for name in NODES:
                self.add_node(name)
            if spark:
                self.services.wait("spark-worker", lambda: self.spark_status()["aliveworkers"])
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        for name in self.services.names():
            self.services.kill(name)
        if self._saved.exists():
            shutil.rmtree(self.environment["RAY_TMPDIR"], ignore_errors=True)
            self._saved.unlink()

    def add_node(
        self, name: str, *, cpus: int = 1, gpus: int = 0, env: Mapping[str, str] | None = None
    ) -> None:
        """Ray takes `gpus` on trust. `services.kill` takes a node away, as pre-emption does."""
        script = Path(__file__).resolve().with_name("ray_node.py")
        self._start(name, [sys.executable, script, name, cpus, gpus, _OBJECT_STORE_BYTES], env)
        self.services.wait(name, lambda: name in self.ray_nodes().values())

    def ray_nodes(self) -> dict[str, str]:
        """The names of the living nodes, by id."""
        nodes = self.ray_state("nodes")
        return {node["node_id"]: node["node_name"] for node in nodes if node["state"] == "ALIVE"}

    def ray_state(self, kind: str) -> list[dict[str, Any]]:
        """What `ray list KIND` shows."""
        env = self.environment
        token = Path(env["RAY_AUTH_TOKEN_PATH"]).read_text()
        url = f"{env['RAY_API_SERVER_ADDRESS']}/api/v0/{kind}?limit=10000&detail=1"
        answer = _get(url, {"Authorization": f"Bearer {token}"})
        return list(json.loads(answer)["data"]["result"]["result"])

    def spark_status(self) -> dict[str, Any]:
        return dict(json.loads(_get(f"{self.environment['SPARK_MASTER_UI']}/json/", {})))

    def _prepare(self, spark: bool) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (private := self.folder / "private").mkdir(mode=0o700, exist_ok=True)
        (private / "ray-token").write_text(secrets.token_hex(32))
        # Without this in its home folder, Ray asks the clouds' metadata addresses where it is.
        (private / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
        env = {
            "AWS_ENDPOINT_URL": f"http://{_free_address()}",
            "AWS_ACCESS_KEY_ID": "recorpus",
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(20),
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "RAY_ADDRESS": _free_address(),
            "RAY_API_SERVER_ADDRESS": f"http://{_free_address()}",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN_PATH": str(private / "ray-token"),
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            # Ray's sockets go here, and a socket's path may have only about 100 bytes.
            "RAY_TMPDIR": tempfile.mkdtemp(prefix="ray", dir="/tmp"),
        }
        if spark:
            env |= {
                "SPARK_MASTER_URL": f"spark://{_free_address()}",
                "SPARK_MASTER_UI": f"http://{_free_address()}",
                "SPARK_CONF_DIR": str(private),
                "SPARK_DIST_CLASSPATH": f"{_spark_jars()}/*",
                "SPARK_LOCAL_IP": HOST,
            }
            (private / "spark-defaults.conf").write_text(_spark_defaults())
        self._saved.touch(mode=0o600)
        self._saved.write_text(json.dumps(env))

    def _start(
        self, name: str, command: list[object], env: Mapping[str, str] | None = None
    ) -> None:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(_FOREIGN)}
        own = {
            "HOME": str(self.folder / "private"),
            "XDG_CACHE_HOME": str(cache_folder().parent),
            # A job's `python` must be the one that has recorpus.
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "SPARK_HOME": str(jvm.spark_home()),
        }
        self.services.start(name, command, inherited | own | self.environment | dict(env or {}))

    def _start_s3(self) -> None:
        env = self.environment
        settings = {
            "MINIO_ROOT_USER": env["AWS_ACCESS_KEY_ID"],
            "MINIO_ROOT_PASSWORD": env["AWS_SECRET_ACCESS_KEY"],
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
        }
        address = env["AWS_ENDPOINT_URL"].removeprefix("http://")
        command = ["minio", "server", "--quiet", "--address", address, self.folder / "s3"]
        self._start("s3", command, settings)

    def s3(self) -> Any:
        """An s3fs client for the cluster's S3 server."""
        import s3fs

        env = self.environment
        return s3fs.S3FileSystem(
            key=env["AWS_ACCESS_KEY_ID"],
            secret=env["AWS_SECRET_ACCESS_KEY"],
            endpoint_url=env["AWS_ENDPOINT_URL"],
            client_kwargs={"region_name": env["AWS_REGION"]},
            use_listings_cache=False,
        )

    def _make_bucket(self) -> bool:
        _get(f"{self.environment['AWS_ENDPOINT_URL']}/minio/health/cluster", {})
        self.s3().makedirs(BUCKET, exist_ok=True)
        return True

    def _start_ray_head(self) -> None:
        env = self.environment
        command: list[object] = [
            *(Path(sys.executable).with_name("ray"), "start", "--block", "--head"),
            *("--node-name=ray-head", "--num-cpus=0", "--num-gpus=0"),
            *(f"--node-ip-address={HOST}", f"--dashboard-host={HOST}"),
            f"--object-store-memory={_OBJECT_STORE_BYTES}",
            f"--port={_port(env['RAY_ADDRESS'])}",
            f"--dashboard-port={_port(env['RAY_API_SERVER_ADDRESS'])}",
            # Ray's fixed ports would collide with those of any other Ray here.
            *("--min-worker-port=0", "--max-worker-port=0"),
            f"--ray-client-server-port={_port(_free_address())}",
            f"--dashboard-agent-listen-port={_port(_free_address())}",
        ]
        ports = ("DASHBOARD_METRIC_PORT", "AUTOSCALER_METRIC_PORT")
        self._start("ray-head", command, {name: _port(_free_address()) for name in ports})

    def _start_spark(self) -> None:
        env, launcher = self.environment, jvm.spark_home() / "bin/spark-class"
        master: list[object] = [
            *(launcher, "org.apache.spark.deploy.master.Master", "--host", HOST),
            *("--port", _port(env["SPARK_MASTER_URL"])),
            *("--webui-port", _port(env["SPARK_MASTER_UI"])),
        ]
        self._start("spark-master", master)
        self.services.wait("spark-master", self.spark_status)
        worker: list[object] = [
            *(launcher, "org.apache.spark.deploy.worker.Worker", env["SPARK_MASTER_URL"]),
            *("--host", HOST, "--webui-port", 0, "--cores", 2, "--memory", "2g"),
            *("--work-dir", self.folder / "spark"),
        ]
        self._start("spark-worker", worker, {"SPARK_LOCAL_DIRS": str(self.folder / "spark")})


@contextmanager
def running(folder: Path, *, spark: bool = True) -> Iterator[LocalCluster]:
    cluster = LocalCluster(folder)
    cluster.start(spark=spark)
    try:
        yield cluster
    finally:
        cluster.stop()


def _spark_defaults() -> str:
    settings = {
        "spark.authenticate": "true",
        "spark.authenticate.secret": secrets.token_hex(32),
        # These two would take orders without the secret.
        "spark.master.rest.enabled": "false",
        "spark.ui.killEnabled": "false",
        "spark.ui.enabled": "false",
        "spark.driver.host": HOST,
        "spark.sql.shuffle.partitions": "2",
        "spark.databricks.delta.snapshotPartitions": "1",
    }
    return "".join(f"{key} {value}\n" for key, value in settings.items())


def _spark_jars() -> Path:
    """Put on the class path as in an image, or each run would copy them to each executor."""
    settings = jvm.fetching([jvm.DELTA_PACKAGE, jvm.S3_PACKAGE])
    ivy = Path(settings.setdefault("spark.jars.ivy", str(cache_folder() / "ivy")))
    with tempfile.NamedTemporaryFile(suffix=".py") as nothing:
        options = [word for pair in settings.items() for word in ("--conf", "=".join(pair))]
        fetched = subprocess.run(
            [jvm.spark_home() / "bin/spark-submit", *options, nothing.name],
            env=os.environ
            | {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(jvm.spark_home())},
            capture_output=True,
            text=True,
        )
    if fetched.returncode:
        raise RuntimeError(f"Spark could not fetch its jars:\n{fetched.stderr[-2000:]}")
    return ivy / "jars"


def _free_address() -> str:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return f"{HOST}:{probe.getsockname()[1]}"


def _port(address: str) -> str:
    return address.rpartition(":")[2]


def _get(url: str, headers: dict[str, str]) -> bytes:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(url, headers=headers), timeout=20) as answer:
        return bytes(answer.read())


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=("start", "stop"))
    parser.add_argument("--folder", type=Path, default=cache_folder() / "cluster")
    arguments = parser.parse_args()
    cluster = LocalCluster(arguments.folder)
    if arguments.action == "stop":
        cluster.stop()
        return
    try:
        cluster.start()
    except RuntimeError as error:
        sys.exit(str(error))
    for name, value in cluster.environment.items():
        print(f"export {name}={shlex.quote(value)}")


if __name__ == "__main__":
    main()

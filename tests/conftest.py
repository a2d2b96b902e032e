"""Keeps every test on this machine, and provides the real parts that tests share."""

import os
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

import s3server
from programs import require

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_HOME = Path.home()
# Ray asks the cloud's metadata address where it is, unless this file in the home folder says.
_SCRATCH_HOME = tempfile.TemporaryDirectory(prefix="recorpus-home-")
Path(_SCRATCH_HOME.name, "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
os.environ.setdefault("XDG_CACHE_HOME", str(_HOME / ".cache"))
for _name in [name for name in os.environ if name.startswith(("AWS_", "RAY_", "RECORPUS_STORE"))]:
    del os.environ[_name]
os.environ.update(
    s3server.ENVIRONMENT,
    HOME=_SCRATCH_HOME.name,
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    HF_HUB_DISABLE_TELEMETRY="1",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    SPARK_LOCAL_IP="127.0.0.1",
)


@pytest.fixture(scope="session")
def machines():
    """Warm workers and a warm engine, which make a run take a fraction of a second."""
    from recorpus.machines import Machines

    with Machines(keep_warm=True) as warm:
        yield warm


@pytest.fixture
def project(tmp_path, machines):
    from driver import Project

    return Project(tmp_path, machines)


@pytest.fixture(scope="session")
def s3_endpoint(tmp_path_factory, machines):
    from recorpus import s3

    with s3server.minio(require("minio"), tmp_path_factory.mktemp("s3")) as endpoint:
        os.environ["AWS_ENDPOINT_URL"] = endpoint
        s3.client.cache_clear()
        machines.stop()  # They have the old environment.
        yield endpoint


@pytest.fixture
def bucket(s3_endpoint):
    from recorpus import s3

    name = f"test-{uuid.uuid4().hex[:12]}"
    s3.client().call_s3("create_bucket", Bucket=name)
    return name


@pytest.fixture(params=["folder", "s3"])
def anywhere(request, tmp_path, machines):
    """A project with its store in each kind of place."""
    from driver import Project

    store = f"s3://{request.getfixturevalue('bucket')}/store" if request.param == "s3" else None
    return Project(tmp_path, machines, store=store)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests stay on one process. All that start a JVM share one, which starts on them
    first: they are the slowest, and Ivy's cache does not bear two downloads at once."""

    def group(item):
        on_jvm = item.path.parent.name in ("cluster", "graph") or item.path.name == "test_spark.py"
        return "jvm" if on_jvm else f"{item.path.parent.name}-{item.path.stem}"

    items.sort(key=lambda item: group(item) != "jvm")
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group(item)))

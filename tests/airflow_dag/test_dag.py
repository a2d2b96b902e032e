"""Real Airflow, in its own environment, against the local cluster."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from airflow_dag.deployment import JOBS, Airflow, until
from driver import NO_MODELS, Project
from programs import require
from recorpus.store.writer import Writer

NIGHTLY = "recorpus_nightly"


class Platform:
    """Airflow, set up for a cluster as the manual says."""

    def __init__(self, airflow, cluster, folder):
        from ray.job_submission import JobSubmissionClient

        self.airflow, self._address = airflow, cluster.environment["RAY_API_SERVER_ADDRESS"]
        self.token = Path(cluster.environment["RAY_AUTH_TOKEN_PATH"]).read_text()
        headers = {"Authorization": f"Bearer {self.token}"}
        self.ray = JobSubmissionClient(self._address, headers=headers)
        (folder / "jobs").mkdir()
        shutil.copy(JOBS.with_name("ray_job.py"), folder / "jobs")
        shipped = yaml.safe_load(JOBS.with_name("runtime-env.yaml").read_text())
        self._runtime_env = shipped | {"working_dir": str(folder)}
        self.connect(self.token)

    def connect(self, token):
        place = urlsplit(self._address)
        connection = {"connection_id": "ray_default", "conn_type": "generic", "password": token}
        self.airflow.put("connections", connection | {"host": place.hostname, "port": place.port})

    def start(self, dag, project, *more, **conf):
        arguments = [*project.first_arguments(), *map(str, more)]
        value = {"store": project.uri, "arguments": arguments, "runtime_env": self._runtime_env}
        self.airflow.put("variables", {"key": "recorpus", "value": json.dumps(value)})
        return self.airflow.trigger(dag, **conf)

    def start_stalled(self, dag, project):
        """The job waits until something is written to the pipe that stands for its recipe."""
        os.mkfifo(pipe := project.root / "recipe.toml")
        run = self.start(dag, project, "--config", pipe)
        until(lambda: "Running entrypoint" in run.log() or run.task()["state"] == "failed")
        return run, pipe

    def jobs(self, run):
        """The status and the exit code of each, in order."""
        own = [
            job for job in self.ray.list_jobs() if (job.metadata or {}).get("run_id") == run.name
        ]
        own.sort(key=lambda job: job.start_time)
        return [(job.status.value, job.driver_exit_code) for job in own]


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    from local_cluster import running

    airflow = Airflow(require("airflow"), tmp_path_factory.mktemp("airflow"))
    require("minio")
    try:
        airflow.start_all()
        with running(tmp_path_factory.mktemp("cluster"), spark=False) as cluster:
            yield Platform(airflow, cluster, tmp_path_factory.mktemp("working"))
    finally:
        airflow.stop_all()


@pytest.fixture
def project(tmp_path):
    """A shell would split this folder's name, or expand it."""
    project = Project(tmp_path / "it's $HOME; really", None, NO_MODELS, str(tmp_path / "store"))
    project.write("tides.txt", "Tides are caused by the gravity of the Moon and the Sun.")
    return project


def test_airflow_has_neither_recorpus_nor_torch_nor_spark():
    python = Path(require("airflow")).resolve().with_name("python")
    code = "import sys, importlib.util as u; print(*filter(u.find_spec, sys.argv[1:]))"
    names = ["airflow", "ray", "recorpus", "torch", "pyspark"]
    found = subprocess.check_output([python, "-I", "-c", code, *names], text=True)
    assert found.split() == ["airflow", "ray"]


def test_a_new_version_updates_the_asset_and_an_unchanged_one_does_not(platform, project):
    project.uri = "s3://recorpus/store"
    run = platform.start(NIGHTLY, project)
    run.reaches("success")
    run.reaches("success", "check_complete")
    report, [event] = run.xcom(), run.events()
    assert (report["outcome"], report["version"], report["new"]) == ("published", 1, 1)
    assert (event["uri"], event["extra"]["digest"]) == (project.uri, report["digest"])
    assert platform.airflow.call("GET", "dags/downstream/assets/queuedEvents")["queued_events"]
    assert "Published version 1" in run.log()
    assert platform.token not in run.log()

    run.clear()
    assert run.reaches("success")["try_number"] == 2
    assert run.xcom()["outcome"] == "unchanged"
    assert len(run.events()) == 1
    assert platform.jobs(run) == [("SUCCEEDED", 0)] * 2


def test_an_unreadable_file_fails_the_dag_after_the_asset_is_updated(platform, project):
    # Even root cannot read this folder, since its rules are behind a link.
    project.write("inner/moon.txt", "The Moon.").with_name(".recorpusignore").symlink_to("gone")
    run = platform.start(NIGHTLY, project)
    run.reaches("success")
    run.reaches("failed", "check_complete")
    assert platform.jobs(run) == [("FAILED", 3)]
    assert [event["extra"]["version"] for event in run.events()] == [1]


def test_wrong_settings_fail_the_task_without_a_retry(platform, project):
    run = platform.start(NIGHTLY, project, "--set=chunk.max_token=64", flags=["--strict"])
    assert run.reaches("failed")["try_number"] == 1
    assert "chunk.max_token" in run.xcom("failed_report")["error"]
    assert "--strict" in run.log()
    assert platform.jobs(run) == [("FAILED", 2)]
    assert not run.events()


def test_a_failed_job_is_retried_as_a_new_one(platform, project):
    with Writer(project.store):
        run = platform.start("retrying", project)
        until(lambda: ("FAILED", 4) in platform.jobs(run))
    run.reaches("success")
    assert platform.jobs(run) == [("FAILED", 4), ("SUCCEEDED", 0)]


def test_killing_the_task_stops_the_job(platform, project):
    run, _ = platform.start_stalled(NIGHTLY, project)
    run.mark_failed()
    until(lambda: platform.jobs(run) == [("STOPPED", None)])
    assert not project.store.latest


def test_a_time_out_stops_the_job(platform, project):
    run, _ = platform.start_stalled("limited", project)
    run.reaches("failed")
    until(lambda: platform.jobs(run) == [("STOPPED", None)])


def test_stopping_the_job_fails_the_task(platform, project):
    run, _ = platform.start_stalled(NIGHTLY, project)
    [job] = [job for job in platform.ray.list_jobs() if job.status == "RUNNING" and job.metadata]
    platform.ray.stop_job(job.submission_id)
    run.reaches("failed")
    assert "was stopped" in run.log()


def test_a_restarted_task_reattaches_and_never_runs_twice(platform, project):
    run, pipe = platform.start_stalled("retrying", project)
    # The new triggerer is refused by Ray, so the task itself has to start again too.
    platform.connect("0" * 64)
    try:
        platform.airflow.restart("triggerer")
        until(lambda: run.task()["try_number"] > 1)
    finally:
        platform.connect(platform.token)
    until(lambda: "Reattaching" in run.log())
    pipe.write_text("guards.max_loss = 0.5")
    run.reaches("success")
    assert platform.jobs(run) == [("SUCCEEDED", 0)]
    assert run.xcom()["outcome"] == "published"
    assert len(run.events()) == 1

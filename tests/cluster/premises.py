"""A source and a store on the local cluster's S3 server, and jobs submitted as a user does."""

import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

import yaml
from local_cluster import BUCKET, NODES

from driver import COMMAND, EMBEDDING, Project, sums

JOBS = Path(__file__).resolve().parents[2] / "jobs"
RAY = str(Path(sys.executable).with_name("ray"))


def eventually(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.2)
    return found


class Job:
    def __init__(self, site, arguments):
        self._site, self.id = site, uuid.uuid4().hex
        runtime = yaml.safe_load((JOBS / "runtime-env.yaml").read_text())
        runtime["env_vars"] |= {
            "PYTHONPATH": str(Path(__file__).parent.parent),
            "STAND_IN": str(site.root),
        }
        runtime["worker_process_setup_hook"] = "cluster.stand_in.install"
        site.command(
            *(RAY, "job", "submit", "--no-wait", "--submission-id", self.id),
            *("--runtime-env-json", json.dumps(runtime)),
            *("--working-dir", JOBS, "--", "python", "ray_job.py", *arguments, "--json"),
        )

    @property
    def state(self):
        jobs = self._site.cluster.ray_state("jobs")
        return next(job for job in jobs if job["submission_id"] == self.id)

    @property
    def ended(self):
        return self.state["status"] in ("SUCCEEDED", "FAILED", "STOPPED")

    @property
    def log(self):
        sessions = Path(self._site.env["RAY_TMPDIR"], "ray")
        return (sessions / f"session_latest/logs/job-driver-{self.id}.log").read_text()

    def until(self, condition):
        found = eventually(lambda: condition() or self.ended)
        assert not self.ended, self.log
        return found

    def stop(self):
        self._site.command(RAY, "job", "stop", self.id)

    def report(self, status="SUCCEEDED"):
        eventually(lambda: self.ended)
        assert self.state["status"] == status, self.log
        assert "Traceback" not in self.log
        return json.loads(self.log.splitlines()[-1])

    def actors(self):
        """The model workers that it has asked for."""
        actors, job = self._site.cluster.ray_state("actors"), self.state["job_id"]
        return [actor for actor in actors if job and actor["job_id"] == job]


class Site:
    """`laptop` has the same files in a folder, and builds them with no platform setting."""

    def __init__(self, cluster, root, machines, name):
        self.cluster, self.root, self.env = cluster, root, os.environ | cluster.environment
        self.laptop = Project(root / "laptop", machines, EMBEDDING)
        self.source, self.store = (f"s3://{BUCKET}/{name}/{part}" for part in ("source", "store"))
        self.on_spark = f"corpus.master={cluster.environment['SPARK_MASTER_URL']}"
        self.hold = root / "hold"
        self._s3, self._jobs = cluster.s3(), []

    def write(self, path, text):
        self.laptop.write(path, text)
        self._s3.pipe(f"{self.source}/{path}", text.encode())

    def remove(self, path):
        (self.laptop.source / path).unlink()
        self._s3.rm(f"{self.source}/{path}")

    def submit(self, *settings):
        options = [f"--set={setting}" for setting in (*EMBEDDING, *settings)]
        self._jobs.append(job := Job(self, [self.source, "--store", self.store, *options]))
        return job

    def command(self, *words, code=0, env=None):
        done = subprocess.run(
            list(map(str, words)), env=self.env | (env or {}), capture_output=True, text=True
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done

    def loads(self):
        file = self.root / "loads"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def assert_equals_laptop(self):
        folder = self.root / uuid.uuid4().hex
        self.command(*COMMAND, "export", folder, "--store", self.store)
        self.laptop.run()
        assert sums(folder) == sums(self.laptop.export())

    def clear_away(self):
        self.hold.unlink(missing_ok=True)
        for job in self._jobs:
            if not job.ended:
                job.stop()
        self.keep_nodes(*NODES)

    def keep_nodes(self, *wanted):
        services = self.cluster.services
        present = {name for name in services.names() if name.startswith("ray-node")}
        for name in present - set(wanted):
            services.kill(name)
        eventually(lambda: set(self.cluster.ray_nodes().values()) <= {"ray-head", *wanted})
        for name in set(wanted) - present:
            self.cluster.add_node(name)

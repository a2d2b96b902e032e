"""Real Airflow on the loopback address, driven through its REST API."""

import json
import os
import signal
import subprocess
import time
import urllib.request
import uuid
from contextlib import suppress
from pathlib import Path

from s3server import free_port

JOBS = Path(__file__).resolve().parents[2] / "jobs" / "airflow"
# Their log servers would listen on every address.
_SERVICES = {
    "api-server": [],
    "scheduler": ["--skip-serve-logs"],
    "triggerer": ["--skip-serve-logs"],
}


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.3)
    return value


class Airflow:
    def __init__(self, program, home):
        self._program, self.home, self._running = program, home, {}
        port = free_port()
        self._url = f"http://127.0.0.1:{port}"
        bundles = [
            {
                "name": name,
                "classpath": "airflow.dag_processing.bundles.local.LocalDagBundle",
                "kwargs": {"path": str(folder / "dags")},
            }
            for name, folder in {"shipped": JOBS, "tests": Path(__file__).parent}.items()
        ]
        settings = {
            "API__HOST": "127.0.0.1",
            "API__PORT": str(port),
            "API__BASE_URL": self._url,
            "API_AUTH__JWT_SECRET": uuid.uuid4().hex * 2,
            "CORE__HOSTNAME_CALLABLE": "socket.gethostname",
            "CORE__LOAD_EXAMPLES": "false",
            "CORE__PARALLELISM": "2",
            "CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": "true",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": "false",
            "DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST": json.dumps(bundles),
            "SCHEDULER__USE_JOB_SCHEDULE": "false",
            "SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.3",
        }
        self._env = (
            {name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW")}
            | {f"AIRFLOW__{name}": value for name, value in settings.items()}
            | {"AIRFLOW_HOME": str(home), "PYTHONPATH": str(JOBS)}
            | {"DO_NOT_TRACK": "1", "SCARF_ANALYTICS": "false", "OTEL_SDK_DISABLED": "true"}
        )

    def start_all(self):
        for command in (["db", "migrate"], ["dags", "reserialize"]):
            assert self._launch(*command).wait() == 0, self._output(command[0]).read_text()
        for service in _SERVICES:
            self.start(service)
        until(self._answers)

    def stop_all(self):
        while self._running:
            self._kill(self._running.popitem()[1])

    def start(self, service):
        self._running[service] = self._launch(service, *_SERVICES[service])

    def restart(self, service):
        process = self._running[service]
        process.terminate()
        process.wait(60)
        self._kill(process)
        self.start(service)

    def call(self, method, path, body=None):
        request = urllib.request.Request(
            f"{self._url}/api/v2/{path}",
            None if body is None else json.dumps(body).encode(),
            {"Content-Type": "application/json"},
            method=method,
        )
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def put(self, kind, entity):
        """Creates or replaces a variable or a connection."""
        action = {"action": "create", "action_on_existence": "overwrite", "entities": [entity]}
        assert not self.call("PATCH", kind, {"actions": [action]})["create"]["errors"]

    def trigger(self, dag, **conf):
        run = uuid.uuid4().hex
        body = {"dag_run_id": run, "logical_date": None, "conf": conf}
        self.call("POST", f"dags/{dag}/dagRuns", body)
        return Run(self, dag, run)

    def _answers(self):
        for service, process in self._running.items():
            assert process.poll() is None, self._output(service).read_text()
        with suppress(OSError):
            return self.call("GET", "monitor/health")["triggerer"]["status"] == "healthy"
        return False

    def _output(self, name):
        return self.home / f"{name}.out"

    def _launch(self, *command):
        with self._output(command[0]).open("a") as output:
            return subprocess.Popen(
                [self._program, *command],
                env=self._env,
                cwd=self.home,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    @staticmethod
    def _kill(process):
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class Run:
    """A run of a DAG whose Ray task is named `run`."""

    def __init__(self, airflow, dag, name):
        self._airflow, self._dag, self.name = airflow, dag, name
        self._path = f"dags/{dag}/dagRuns/{name}"

    def task(self, name="run"):
        return self._airflow.call("GET", f"{self._path}/taskInstances/{name}")

    def reaches(self, state, name="run"):
        ends = (state, "success", "failed", "upstream_failed")
        found = until(lambda: (task := self.task(name))["state"] in ends and task)
        assert found["state"] == state, self.log()
        return found

    def xcom(self, key="return_value"):
        path = f"{self._path}/taskInstances/run/xcomEntries/{key}?stringify=false"
        return self._airflow.call("GET", path)["value"]

    def events(self):
        path = f"assets/events?source_run_id={self.name}"
        return self._airflow.call("GET", path)["asset_events"]

    def log(self):
        folder = self._airflow.home / "logs" / f"dag_id={self._dag}" / f"run_id={self.name}"
        return "".join(file.read_text() for file in sorted(folder.rglob("*.log")))

    def mark_failed(self):
        self._airflow.call("PATCH", f"{self._path}/taskInstances/run", {"new_state": "failed"})

    def clear(self):
        body = {"dry_run": False, "only_failed": False, "dag_run_id": self.name}
        self._airflow.call("POST", f"dags/{self._dag}/clearTaskInstances", body)

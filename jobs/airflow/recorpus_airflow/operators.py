"""One `recorpus run`, as a Ray job."""

import hashlib
import shlex
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any

from airflow.sdk import Asset, AssetAlias, BaseOperator, Connection, Context
from airflow.sdk.exceptions import AirflowFailException, TaskDeferralTimeout
from ray.job_submission import JobDetails, JobStatus

from recorpus_airflow.cluster import Cluster
from recorpus_airflow.triggers import RayJobTrigger

VERSIONS = AssetAlias("recorpus-versions")
"""An asset that is an outlet gets an event at every success. Through an alias, only when told."""

_WRONG_USAGE, _RUN_AGAIN = 2, 3


class RecorpusRunOperator(BaseOperator):
    """Returns the run's report. A new version is an event of the asset `Asset(store)`."""

    template_fields = ("store", "arguments", "runtime_env")

    def __init__(
        self,
        *,
        store: str,
        arguments: Sequence[object] = (),
        runtime_env: dict[str, Any] | None = None,
        entrypoint: Sequence[str] = ("python", "jobs/ray_job.py"),
        conn_id: str = "ray_default",
        poll_seconds: float = 5,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.outlets = [*self.outlets, VERSIONS]
        self.store, self.arguments, self.runtime_env = store, arguments, runtime_env
        self.entrypoint, self.conn_id, self.poll_seconds = entrypoint, conn_id, poll_seconds
        self._job: str | None = None
        self._killed = False

    def execute(self, context: Context) -> None:
        self._job, details = self._current_job(context)
        if details:
            self.log.info("Reattaching to the Ray job %s", self._job)
        else:
            self._submit(self._job, context)
        if self._killed:  # The signal came before there was a job to stop.
            self.on_kill()
        self.defer(
            trigger=RayJobTrigger(self.conn_id, self._job, self.poll_seconds),
            method_name=self.finish.__name__,
            timeout=self.execution_timeout,
        )

    def finish(self, context: Context, event: str) -> dict[str, Any]:
        if not (details := self._cluster.find(event)):
            raise RuntimeError(f"Ray has forgotten the job {event}. Its head may have restarted.")
        if details.status == JobStatus.STOPPED:
            raise AirflowFailException(f"The Ray job {event} was stopped.")
        report = self._cluster.report(event)
        if _came_to_nothing(details) or not report:
            if report:
                context["ti"].xcom_push("failed_report", report)
            reason = (report and report["error"]) or details.message
            kind = (
                AirflowFailException if details.driver_exit_code == _WRONG_USAGE else RuntimeError
            )
            raise kind(
                f"The Ray job {event} {'failed' if report else 'gave no report'} "
                f"(exit code {details.driver_exit_code}): {reason}"
            )
        if report["outcome"] == "published":
            extra = {name: report[name] for name in ("version", "digest")}
            context["outlet_events"][VERSIONS].add(Asset(self.store), extra=extra)
        return report | {"run_again": details.driver_exit_code == _RUN_AGAIN}

    def resume_execution(
        self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context
    ) -> Any:
        try:
            return super().resume_execution(next_method, next_kwargs, context)
        except TaskDeferralTimeout:  # Airflow calls neither `on_kill` for this.
            self._job, _ = self._current_job(context)
            self.on_kill()
            raise

    def on_kill(self) -> None:
        self._killed = True
        if self._job and self._cluster.find(self._job):
            self._cluster.stop_job(self._job)

    @cached_property
    def _cluster(self) -> Cluster:
        return Cluster(Connection.get(self.conn_id))

    def _current_job(self, context: Context) -> tuple[str, JobDetails | None]:
        """The first of this task instance's jobs that has not come to nothing. It may be unused."""
        ti = context["ti"]
        # Clearing a task raises its `max_tries`, and a retry does not. A run's id may be reused.
        place = (ti.dag_id, ti.task_id, ti.run_id, ti.map_index, ti.max_tries)
        started = str(context["dag_run"].start_date)
        stem = hashlib.sha256(repr((*place, started)).encode()).hexdigest()[:24]
        jobs = (f"recorpus-{stem}-{number}" for number in count(1))
        known = ((job, self._cluster.find(job)) for job in jobs)
        return next((job, found) for job, found in known if not (found and _came_to_nothing(found)))

    def _submit(self, job: str, context: Context) -> None:
        if isinstance(self.arguments, str):
            raise AirflowFailException("`arguments` must be a list, with an item for each word.")
        words = (*self.arguments, "--store", self.store, "--json", "--summary-only")
        self._cluster.submit_job(
            submission_id=job,
            entrypoint=shlex.join(map(str, (*self.entrypoint, *words))),
            runtime_env=self.runtime_env,
            metadata={"dag_id": self.dag_id, "task_id": self.task_id, "run_id": context["run_id"]},
        )
        self.log.info("Submitted the Ray job %s", job)


def _came_to_nothing(details: JobDetails) -> bool:
    """Ray calls any exit code but 0 a failure, also that of a run that has published."""
    failed = details.status == JobStatus.FAILED and details.driver_exit_code != _RUN_AGAIN
    return failed or details.status == JobStatus.STOPPED

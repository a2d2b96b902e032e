"""Ray's job API, at the address and with the token of an Airflow connection."""

import json
import os
from contextlib import suppress
from typing import Any

from airflow.sdk import Connection
from ray.job_submission import JobDetails, JobSubmissionClient

_PORT = 8265
_ANSWER_SECONDS = 60
_OVERRIDES = ("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS")


class Cluster(JobSubmissionClient):
    def __init__(self, connection: Connection) -> None:
        if names := [name for name in _OVERRIDES if os.environ.get(name)]:
            raise ValueError(
                f"Unset {names[0]} in Airflow's environment: Ray would send the job and the token "
                f"there, and not to the connection {connection.conn_id}."
            )
        super().__init__(
            f"{connection.schema or 'http'}://{connection.host}:{connection.port or _PORT}",
            headers={"Authorization": f"Bearer {connection.password}"}
            if connection.password
            else None,
        )

    def find(self, job: str) -> JobDetails | None:
        try:
            return self.get_job_info(job)
        except RuntimeError as error:  # Ray raises nothing narrower.
            if "status code 404" in str(error):
                return None
            raise

    def report(self, job: str) -> dict[str, Any] | None:
        """Ray mixes both output streams into the log, so other lines may follow the report."""
        for line in reversed(self.get_job_logs(job).split("\n")):
            with suppress(ValueError):
                value = json.loads(line)
                if isinstance(value, dict) and value.get("schema") == "recorpus.report/1":
                    return value
        return None

    def _do_request(self, *arguments: Any, **options: Any) -> Any:
        """Ray sets no time limit, so a lost node would hang a task for ever."""
        options.setdefault("timeout", _ANSWER_SECONDS)
        return super()._do_request(*arguments, **options)

"""Brings a store up to date each night. The Airflow variable `recorpus` says which."""

from datetime import timedelta
from typing import Any

from airflow.sdk import DAG, Context, Param, task
from airflow.sdk.exceptions import AirflowFailException
from recorpus_airflow.operators import RecorpusRunOperator

FLAGS = ["--allow-mass-delete", "--force-reingest", "--release", "--strict"]


# Functions keep lists and tables as they are, where a Jinja template would make text of them.
def arguments(context: Context, **_: Any) -> list[str]:
    configured = context["var"]["json"].recorpus.get("arguments", [])
    return [*configured, *context["params"]["flags"]]


def runtime_env(context: Context, **_: Any) -> Any:
    return context["var"]["json"].recorpus.get("runtime_env")


@task
def check_complete(report: Any) -> None:
    """A task of its own, because one that fails cannot update the asset."""
    if report["run_again"]:
        raise AirflowFailException(
            f"Version {report['version']} is published, but some files could not be read or a "
            "sink is behind. See the log of the task `run`. The next run tries them again."
        )


with DAG(
    "recorpus_nightly",
    doc_md=__doc__,
    schedule="0 2 * * *",
    catchup=False,
    max_active_runs=1,
    params={"flags": Param([], type="array", items={"type": "string", "enum": FLAGS})},
):
    run = RecorpusRunOperator(
        task_id="run",
        store="{{ var.json.recorpus.store }}",
        arguments=arguments,  # type: ignore[arg-type]
        runtime_env=runtime_env,  # type: ignore[arg-type]
        retries=2,
        retry_delay=timedelta(minutes=15),
    )
    check_complete(run.output)

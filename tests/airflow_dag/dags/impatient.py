"""The operator, with waits that a test can sit out."""

from datetime import timedelta

from airflow.sdk import DAG
from recorpus_airflow.operators import RecorpusRunOperator

for name, options in {
    "retrying": {"retries": 9, "retry_delay": timedelta(seconds=1)},
    "limited": {"execution_timeout": timedelta(seconds=10)},
}.items():
    with DAG(name):
        RecorpusRunOperator(
            task_id="run",
            store="{{ var.json.recorpus.store }}",
            arguments=lambda context, **_: context["var"]["json"].recorpus["arguments"],
            runtime_env=lambda context, **_: context["var"]["json"].recorpus["runtime_env"],
            poll_seconds=0.5,
            **options,
        )

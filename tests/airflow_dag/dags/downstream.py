"""A DAG that waits for new versions, as the manual shows."""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset

with DAG("downstream", schedule=[Asset("s3://recorpus/store")]):
    EmptyOperator(task_id="refresh")

"""Runs recorpus on a Ray cluster from Airflow, which needs neither recorpus, torch nor Spark."""

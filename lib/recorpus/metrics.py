"""A run's report as Prometheus gauges. A run is too brief to scrape, so they are handed over."""

import time
from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Gauge, push_to_gateway, write_to_textfile

from recorpus.report import Report

_OUTCOMES = ("published", "unchanged", "dry-run", "cancelled", "failed")


def deliver(report: Report, store: str, target: str) -> None:
    """To a Pushgateway's URL, or to a file for the node exporter's textfile collector."""
    registry, found = CollectorRegistry(), report.to_json(summary_only=True)

    def gauge(name: str, help: str, values: Mapping[str, float] | float, label: str = "") -> None:
        labels = ["store", label] if label else ["store"]
        metric = Gauge(f"recorpus_{name}", help, labels, registry=registry)
        if isinstance(values, Mapping):
            for key, value in values.items():
                metric.labels(store, key).set(value)
        else:
            metric.labels(store).set(values)

    gauge(
        "outcome",
        "1 for how the last run ended",
        {o: o == report.outcome for o in _OUTCOMES},
        "outcome",
    )
    gauge("files", "What became of the files", report.counts, "status")
    gauge("unreadable_files", "Files that the next run tries again", report.unreadable)
    gauge("work", "Work that the last run did", found["work"], "kind")
    gauge("seconds", "Time by step, and time that models were busy", found["seconds"], "step")
    behind = {sink["name"]: sink["behind"] for sink in report.sinks}
    gauge("sink_behind", "1 for a sink that lacks the published version", behind, "sink")
    rows = {s["name"]: s["upserted"] + s["updated"] + s["deleted"] for s in report.sinks}
    gauge("sink_rows", "Rows that the last run sent to a sink", rows, "sink")
    gauge("version", "The latest published version", report.version or 0)
    gauge("last_run_timestamp_seconds", "When the last run ended", time.time())
    if target.startswith(("http://", "https://")):
        push_to_gateway(target, "recorpus", registry, grouping_key={"store": store}, timeout=10)
    else:
        write_to_textfile(target, registry)

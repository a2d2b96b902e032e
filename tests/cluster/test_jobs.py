"""One module, because starting the cluster costs more than most of these tests."""

import ipaddress
import os
import signal
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from local_cluster import NODES

from cluster.hub import serving
from cluster.premises import eventually
from driver import COMMAND, MINILM, counts
from prose import article
from recorpus.models.identity import identify, locate

ON_GPUS = ("workers.device=cuda", "workers.gpus=2", "embed.precision=fp32")


def fill(site, documents=6, paragraphs=4):
    for seed in range(documents):
        site.write(f"news/{seed}.md", article(seed, paragraphs))


def processes(cluster):
    return [p for name in cluster.services.names() for p in cluster.services.processes(name)]


def command_lines(cluster):
    found = set()
    for process in processes(cluster):
        with suppress(psutil.Error):
            found.add(" ".join(process.cmdline()))
    return found


def busy_executor(cluster):
    """The process of a Spark executor that has been given a task."""
    for process in cluster.services.processes("spark-worker"):
        with suppress(psutil.Error, OSError):
            if (
                "--executor-id" in process.cmdline()
                and "Running task" in Path(process.cwd(), "stderr").read_text()
            ):
                return process
    return None


def test_the_cluster_listens_on_loopback_only_and_wants_its_token(cluster):
    listening = [
        ipaddress.ip_address(connection.laddr.ip.removeprefix("::ffff:"))
        for process in processes(cluster)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert {address.is_loopback for address in listening} == {True}
    assert sorted(cluster.ray_nodes().values()) == ["ray-head", *NODES]
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{cluster.environment['RAY_API_SERVER_ADDRESS']}/api/jobs/")


def test_churn_gives_the_laptops_bytes_and_shows_no_secret(site, cluster):
    fill(site)
    job, seen = site.submit(site.on_spark), set()
    eventually(lambda: seen.update(command_lines(cluster)) or job.ended)
    assert counts(job.report()) == {"new": 6}

    site.write("news/new.md", article("new"))
    site.write("news/0.md", article(0) + "\nThe ferry was late.\n")
    site.write("archive/1.md", article(1))
    site.remove("news/1.md")
    site.remove("news/2.md")
    report = site.submit(site.on_spark).report()
    assert counts(report) == {"new": 1, "updated": 1, "renamed": 1, "unchanged": 3, "deleted": 1}
    assert [app["state"] for app in cluster.spark_status()["completedapps"][-2:]] == [
        "FINISHED"
    ] * 2
    site.assert_equals_laptop()

    env = cluster.environment
    defaults = Path(env["SPARK_CONF_DIR"], "spark-defaults.conf").read_text().split()
    secrets = (
        env["AWS_SECRET_ACCESS_KEY"],
        Path(env["RAY_AUTH_TOKEN_PATH"]).read_text(),
        defaults[defaults.index("spark.authenticate.secret") + 1],
    )
    for program in ("ray_job.py", "SparkSubmit", "--executor-id"):
        assert any(program in line for line in seen)
    logs = [
        *Path(env["RAY_TMPDIR"]).glob("*/session_2*/logs/**/*.*"),
        *cluster.folder.glob("services/*.log"),
        *cluster.folder.glob("spark/app-*/*/std*"),
    ]
    texts = {log: log.read_text(errors="replace") for log in logs if log.is_file()}
    texts |= {line: line for line in seen} | {"jobs": str(cluster.ray_state("jobs"))}
    assert [place for place, text in texts.items() if any(s in text for s in secrets)] == []


def test_losing_a_node_and_a_spark_executor_changes_no_byte(site, cluster):
    fill(site)
    site.hold.touch()
    job = site.submit(site.on_spark)
    cluster.services.kill(cluster.ray_nodes()[job.until(site.loads)[0]["node"]])
    site.hold.unlink()
    (executor := job.until(lambda: busy_executor(cluster))).kill()
    job.until(lambda: busy_executor(cluster) not in (None, executor))
    assert counts(job.report()) == {"new": 6}
    site.assert_equals_laptop()


def test_stopping_the_job_stops_spark_and_publishes_nothing(site, cluster):
    fill(site)
    job = site.submit(site.on_spark)
    executor = job.until(lambda: busy_executor(cluster))
    job.stop()
    report = job.report("STOPPED")
    assert (report["outcome"], report["version"]) == ("cancelled", None)
    eventually(lambda: not cluster.spark_status()["activeapps"] and not executor.is_running(), 30)

    report = site.submit().report()
    assert (report["version"], report["work"]["chunks_embedded"]) == (1, 0)
    site.assert_equals_laptop()


def test_gpus_scale_from_zero_and_outlive_a_dead_actor_and_a_dead_node(site, cluster):
    fill(site)
    site.hold.touch()
    job = site.submit(*ON_GPUS)
    (wanted,) = job.until(job.actors)
    assert (wanted["state"], wanted["required_resources"]) == ("PENDING_CREATION", {"GPU": 1})

    cluster.add_node("ray-node-gpu", cpus=0, gpus=2)
    (first,) = job.until(site.loads)
    assert cluster.ray_nodes()[first["node"]] == "ray-node-gpu"
    assert (first["device"], len(first["gpus"])) == ("cuda", 1)
    os.kill(first["pid"], signal.SIGKILL)
    job.until(lambda: len(site.loads()) == 2)
    cluster.services.kill("ray-node-gpu")
    site.hold.unlink()
    cluster.add_node("ray-node-spare", cpus=0, gpus=2)
    assert counts(job.report()) == {"new": 6}
    assert {actor["state"] for actor in job.actors()} == {"DEAD"}
    assert len(site.loads()) == 3
    site.assert_equals_laptop()

    site.write("archive/1.md", article(1))
    site.remove("news/1.md")
    job = site.submit(*ON_GPUS)
    assert counts(job.report()) == {"renamed": 1, "unchanged": 5}
    assert job.actors() == []


def test_gpus_that_never_come_fail_the_job_with_a_clear_message(site):
    fill(site, 1)
    job = site.submit(*ON_GPUS, "workers.wait_seconds=10")
    assert "Ray provided no GPU within workers.wait_seconds (10)" in job.report("FAILED")["error"]
    assert job.state["driver_exit_code"] == 1


def test_a_node_fetches_a_model_once_and_a_worker_loads_it_once(site, cluster):
    fill(site, 40, 12)
    with serving(MINILM, locate(identify(MINILM))) as (endpoint, downloads):
        site.keep_nodes()
        env = {
            "HF_ENDPOINT": endpoint,
            "HF_HUB_CACHE": str(site.root / "hub"),
            "HF_HUB_OFFLINE": "0",
        }
        cluster.add_node("ray-node-bare", cpus=2, env=env)
        assert counts(site.submit().report()) == {"new": 40}
    assert downloads["model.safetensors"] == 1
    workers = [load["pid"] for load in site.loads()]
    assert len(workers) == len(set(workers)) >= 2


def test_spark_without_workers_gives_a_clear_message(site, cluster):
    site.laptop.write("a.md", article(1))
    # No worker can hold such an executor.
    env = {"PYSPARK_SUBMIT_ARGS": "--conf spark.executor.memory=64g pyspark-shell"}
    settings = (
        "embed.model=none",
        "workers.executor=local",
        "workers.wait_seconds=2",
        site.on_spark,
    )
    done = site.command(
        *(*COMMAND, "run", *site.laptop.first_arguments(), "--store", site.laptop.uri),
        *(f"--set={setting}" for setting in settings),
        env=env,
        code=1,
    )
    assert "provided no executor within 2 seconds" in done.stderr

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from pysail.spark import SparkConnectServer

from driver import sums
from platforms import story
from platforms.jvm import use_java
from recorpus.corpus import jvm
from recorpus.errors import RecorpusError, UsageError
from s3server import free_port

JOBS = Path(__file__).resolve().parents[2] / "jobs"


def test_jvm_spark_gives_the_default_bytes(tmp_path, monkeypatch):
    use_java(monkeypatch)
    assert story.told(tmp_path, then=["corpus.engine=spark"]) == story.by_default()


def test_jvm_spark_gives_the_default_bytes_on_s3(tmp_path, monkeypatch, bucket):
    use_java(monkeypatch)
    store = f"s3://{bucket}/store"
    assert story.told(tmp_path, store=store, then=["corpus.engine=spark"]) == story.by_default()


def test_spark_connect_gives_the_default_bytes_and_its_session_is_ended(tmp_path):
    from pyspark.sql.connect.session import SparkSession

    server = SparkConnectServer()
    server.start()
    try:
        address = "sc://{}:{}/;session_id={}".format(*server.listening_address, uuid.uuid4())
        assert story.told(tmp_path, f"corpus.master={address}") == story.by_default()
        with pytest.raises(Exception, match=r"session .* not running"):
            SparkSession(address).range(1).collect()
    finally:
        server.stop()


def test_spark_submit_runs_the_corpus_job_in_its_own_application(project, monkeypatch):
    use_java(monkeypatch)
    story.write(project)
    (events := project.root / "events").mkdir()

    def submit(settings):
        options = [word for pair in settings.items() for word in ("--conf", "=".join(pair))]
        done = subprocess.run(
            [
                *(jvm.spark_home() / "bin/spark-submit", "--master", "local[2]", *options),
                *(JOBS / "corpus_job.py", *project.first_arguments(), "--store", project.uri),
                "--json",
            ],
            env=os.environ | {"PYSPARK_PYTHON": sys.executable},
            cwd=project.root,
            capture_output=True,
            text=True,
        )
        (report,) = (line for line in done.stdout.splitlines() if line.startswith("{"))
        return done.returncode, json.loads(report)

    code, report = submit({})
    assert code == 2
    assert f"--packages {jvm.DELTA_PACKAGE}" in report["error"]
    logged = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(events)}
    code, report = submit(jvm.fetching([jvm.DELTA_PACKAGE]) | logged)
    assert (code, report["outcome"]) == (0, "published")
    assert any(events.iterdir())
    assert sums(project.export()) == sums(project.rebuilt().export())


@pytest.mark.parametrize("scheme", ["spark", "sc"])
def test_a_master_that_is_not_there_gives_one_clear_message(project, monkeypatch, scheme):
    if scheme == "spark":
        use_java(monkeypatch)
    story.write(project)
    with pytest.raises(RecorpusError, match=r"Nothing answers at .* Check corpus\.master"):
        project.run(f"corpus.master={scheme}://127.0.0.1:{free_port()}")
    assert not project.store.latest


def test_a_token_in_the_master_is_refused_and_never_stored(project):
    story.write(project)
    with pytest.raises(UsageError, match="SPARK_CONNECT_AUTHENTICATE_TOKEN") as refusal:
        project.run("corpus.master=sc://127.0.0.1:9/;token=hunter2")
    assert b"hunter2" not in project.stored_bytes() + str(refusal.value).encode()


@pytest.mark.parametrize("place", ["file", "arguments"])
def test_the_users_own_spark_settings_are_kept(tmp_path, monkeypatch, place):
    monkeypatch.setattr(jvm, "missing", lambda on_s3: [jvm.DELTA_PACKAGE])
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    ours = jvm.settings("local", None, False)
    assert Path(ours["spark.jars.ivySettings"]).is_file()

    own = {"spark.jars.ivySettings": "mine.xml", "spark.jars.packages": "a:b:1"}
    own["spark.driver.memory"] = "9g"
    if place == "file":
        lines = (f"{key}  {value}\n" for key, value in own.items())
        (tmp_path / "spark-defaults.conf").write_text("".join(lines))
    else:
        words = " ".join(f"--conf {key}={value}" for key, value in own.items())
        monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", f"{words} pyspark-shell")
    chosen = jvm.settings("local", None, False)
    assert chosen["spark.jars.packages"] == f"a:b:1,{jvm.DELTA_PACKAGE}"
    gone = {"spark.jars.ivySettings", "spark.jars.ivy", "spark.driver.memory"}
    assert ours.keys() - chosen.keys() == gone

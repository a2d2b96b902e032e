import shutil
from contextlib import contextmanager

import pytest
from pysail.spark import SparkConnectServer
from pyspark.sql.connect.session import SparkSession

from driver import Project
from prose import article
from recorpus import s3
from recorpus.errors import UsageError
from recorpus.store.store import Store
from recorpus.upkeep.gc import gc
from s3server import ENVIRONMENT
from sql.engines import assert_equal_export, duck, on_duckdb, on_spark, printed


@contextmanager
def on_sail():
    server = SparkConnectServer()
    server.start()
    try:
        yield SparkSession("sc://{}:{}".format(*server.listening_address))
    finally:
        server.stop()


@pytest.fixture(scope="module")
def sail():
    with on_sail() as spark:
        yield spark


@pytest.fixture(params=["duckdb", "spark"])
def query(request):
    def tables(store, version=None, ids=None):
        found = printed(store, request.param, version, ids)
        if request.param == "duckdb":
            return on_duckdb(found)
        return on_spark(found, request.getfixturevalue("sail"))

    return tables


def test_views_have_the_exports_rows(full, query):
    assert_equal_export(query(full.store), full.exports[2])


def test_with_ids_views_have_the_exports_every_column(full, query, tmp_path):
    assert_equal_export(query(full.store, ids=tmp_path / "it's ids"), full.exports[2], ids=True)


def test_an_old_version_lacks_a_retracted_document_and_the_graph_that_drew_on_it(full, query):
    assert_equal_export(query(full.store, 1), full.exports[1], graph=False)
    found = printed(full.store, "duckdb", 1)
    assert "--ids" in found.notices[0]
    assert "secret" not in found.script()


def test_after_a_purge_an_old_version_is_whole_only_with_ids(full, tmp_path):
    project = Project(tmp_path, full.machines)
    shutil.copytree(full.uri, project.uri)
    project.purge("secret.txt")
    tables = on_duckdb(printed(project.store, "duckdb", 1))
    assert_equal_export(tables, full.exports[1], graph=False, without=["header", "embedding"])
    tables = on_duckdb(printed(project.store, "duckdb", 1, tmp_path / "ids"))
    assert_equal_export(tables, full.exports[1], ids=True)
    assert "quarrington" not in repr([rows.to_pylist() for rows in tables.values()]).lower()


def test_a_stores_path_may_hold_quotes_and_spaces(project, query):
    project.uri = str(project.root / 'it\'s "a" `store`; é k=v 100% #2')
    project.write("a.txt", "Some text.")
    project.run()
    assert_equal_export(query(project.store), project.export())


def test_a_path_that_looks_like_a_pattern_names_one_store_or_is_refused(full, tmp_path):
    for name in ("[1]*", "1 too"):
        shutil.copytree(full.uri, tmp_path / name)
    store = Store(str(tmp_path / "[1]*"))
    assert_equal_export(on_duckdb(printed(store, "duckdb")), full.exports[2])
    with pytest.raises(UsageError, match="for a pattern"):
        printed(store, "spark")


def test_with_no_models_and_with_no_documents(project, query):
    project.write("only.txt", "Some text.")
    project.run()
    assert_equal_export(query(project.store), project.export())
    project.purge("only.txt")
    assert_equal_export(query(project.store), project.export())
    assert_equal_export(query(project.store, 1), project.export(), graph=False)


def test_views_stay_on_their_version_through_later_runs_and_a_sparing_gc(project):
    project.write("a.txt", "The first edition.")
    project.run()
    project.write("a.txt", "The second edition.")
    project.run()
    found, export = printed(project.store, "duckdb"), project.export()
    project.write("a.txt", "The third edition.")
    project.run()
    gc(project.store, 2, spare_readers=True)
    assert_equal_export(on_duckdb(found), export)


def test_a_store_on_s3(tmp_path, machines, bucket, s3_endpoint, monkeypatch):
    project = Project(tmp_path, machines, store=f"s3://{bucket}/store")
    project.write("a.md", article(0, count=2))
    project.run()
    export, connection = project.export(), duck()
    connection.register_filesystem(s3.client())  # In place of httpfs, which is a download.
    assert_equal_export(on_duckdb(printed(project.store, "duckdb"), connection), export)

    found = printed(project.store, "spark")
    assert ENVIRONMENT["AWS_SECRET_ACCESS_KEY"] not in found.script()
    monkeypatch.setenv("AWS_ENDPOINT", s3_endpoint)
    monkeypatch.setenv("AWS_ALLOW_HTTP", "true")
    with on_sail() as spark:
        assert_equal_export(on_spark(found, spark), export)


def test_the_command_prints_a_script_and_leaves_the_store_alone(full):
    before = full.stored_bytes()
    connection = duck().execute(full.cli("sql").out)
    assert connection.sql("SELECT count(*) FROM documents").fetchall() == [(6,)]
    found = full.json("sql", "--dialect=spark", "--version=1")
    assert (found["version"], found["dialect"]) == (1, "spark")
    assert "graph_nodes" not in found["views"]
    assert full.stored_bytes() == before

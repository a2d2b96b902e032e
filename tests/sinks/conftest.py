"""Real databases, and a look into each through its own client."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import lancedb
import numpy as np
import psycopg
import pytest
from psycopg.rows import dict_row
from qdrant_client import QdrantClient, models

from driver import EMBEDDING, Project
from programs import lacking, require

FOREIGN = "f" * 32


@pytest.fixture(scope="session")
def postgres():
    """The folder of its socket. It refuses to be root, which in a user namespace it is not."""
    programs = Path(require("postgres")).resolve().parent
    shared = subprocess.check_output([programs / "pg_config", "--sharedir"], text=True).strip()
    if not Path(shared, "extension", "vector.control").exists():
        lacking("pgvector")
    as_user = ["unshare", "--map-user=1000", "--map-group=1000"] * (os.geteuid() == 0)
    with tempfile.TemporaryDirectory(prefix="recorpus-pg-") as folder:
        data = ["-D", f"{folder}/data"]
        options = ["--username=test", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        subprocess.run([*as_user, programs / "initdb", *data, *options], check=True)
        command = [*as_user, programs / "postgres", *data, "-k", folder, "-h", "", "-F"]
        with subprocess.Popen(command) as server:
            try:
                while subprocess.call([programs / "pg_isready", "-q", "-h", folder]):
                    assert server.poll() is None
                    time.sleep(0.05)
                yield folder
            finally:
                server.send_signal(signal.SIGINT)


class Postgres:
    kind = "pgvector"

    def __init__(self, request, folder):
        self.server = f"postgresql://test@/{{}}?host={request.getfixturevalue('postgres')}"
        self.database, self.table = f"d{uuid.uuid4().hex}", "chunks"
        self.url = self.server.format(self.database)
        self.sql(f"CREATE DATABASE {self.database}", "postgres")

    def sql(self, query, database=None):
        url = self.server.format(database or self.database)
        with psycopg.connect(url, autocommit=True, row_factory=dict_row) as db:
            result = db.execute(query)
            return result.fetchall() if result.description else None

    def rows(self, table=None):
        rows = self.sql(f"SELECT * FROM {psycopg.sql.Identifier(table or self.table).as_string()}")
        return [row | {"embedding": json.loads(row["embedding"] or "null")} for row in rows]

    def tables(self):
        found = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return [row["tablename"] for row in found]

    def add_foreign(self):
        self.sql(f"INSERT INTO chunks (chunk_id, text) VALUES ('{FOREIGN}', 'theirs')")

    def occupy(self):
        self.sql("CREATE TABLE chunks (chunk_id text, text text, embedding text)")
        self.add_foreign()

    def alter(self, chunk_id):
        self.sql(f"UPDATE chunks SET text = 'altered' WHERE chunk_id = '{chunk_id}'")

    def empty(self):
        self.sql("DELETE FROM chunks")

    def drop(self):
        self.sql("DROP VIEW chunks")

    def back_up(self):
        self.sql(f"CREATE DATABASE {self.database}_b TEMPLATE {self.database}", "postgres")

    def restore(self):
        self.sql(f"DROP DATABASE {self.database}", "postgres")
        self.sql(f"ALTER DATABASE {self.database}_b RENAME TO {self.database}", "postgres")

    @contextmanager
    def down(self):
        self.sql(f"ALTER DATABASE {self.database} ALLOW_CONNECTIONS false", "postgres")
        yield
        self.sql(f"ALTER DATABASE {self.database} ALLOW_CONNECTIONS true", "postgres")


class InFolder:
    def __init__(self, request, folder):
        self.url = str(folder / self.kind)

    def back_up(self):
        shutil.copytree(self.url, f"{self.url}-backup")

    def restore(self):
        shutil.rmtree(self.url)
        os.rename(f"{self.url}-backup", self.url)

    def drop(self):
        shutil.rmtree(self.url)

    @contextmanager
    def down(self):
        os.rename(self.url, f"{self.url}-away")
        Path(self.url).touch()
        yield
        os.remove(self.url)
        os.rename(f"{self.url}-away", self.url)


class Qdrant(InFolder):
    kind = "qdrant"

    def call(self, method, *arguments, **options):
        with closing(QdrantClient(path=self.url)) as client:
            return getattr(client, method)(*arguments, **options)

    def rows(self, table="chunks"):
        points, _ = self.call("scroll", table, limit=10**6, with_vectors=True)
        return [point.payload | {"embedding": point.vector or None} for point in points]

    def tables(self):
        return [each.name for each in self.call("get_collections").collections]

    def add_foreign(self):
        payload = {"chunk_id": FOREIGN, "text": "theirs"}
        self.call("upsert", "chunks", [models.PointStruct(id=7, vector={}, payload=payload)])

    def occupy(self):
        self.call("create_collection", "chunks", {})
        self.add_foreign()

    def alter(self, chunk_id):
        self.call("set_payload", "chunks", {"text": "altered"}, [str(uuid.UUID(chunk_id))])

    def empty(self):
        self.call("delete", "chunks", models.Filter())


class Lance(InFolder):
    kind = "lancedb"

    def open(self, table="chunks"):
        return lancedb.connect(self.url).open_table(table)

    def rows(self, table="chunks"):
        rows = self.open(table).to_arrow().to_pylist()
        return [row | {"metadata": json.loads(row.get("metadata") or "null")} for row in rows]

    def tables(self):
        return lancedb.connect(self.url).list_tables().tables

    def add_foreign(self):
        self.open().add([{"chunk_id": FOREIGN, "text": "theirs"}])

    def occupy(self):
        lancedb.connect(self.url).create_table("chunks", [{"chunk_id": FOREIGN, "text": "theirs"}])

    def alter(self, chunk_id):
        self.open().update(f"chunk_id = '{chunk_id}'", {"text": "altered"})

    def empty(self):
        self.open().delete("true")


class Feeding(Project):
    """A project with one sink, `out`."""

    def __init__(self, root, machines, sink):
        self.sink = sink
        ours = (f"sinks.out.kind={sink.kind}", f"sinks.out.url={sink.url}")
        super().__init__(root, machines, (*EMBEDDING, *ours))

    def note(self, path, *topics):
        parts = (f"# On {t}\n\nA few plain words about {t}, for the record.\n\n" for t in topics)
        self.write(path, "# Notes\n\nThese are the notes that we keep.\n\n" + "".join(parts))

    def sent(self, *overrides, **options):
        """Run, see that the sink holds the export, and say how many rows of each kind it got."""
        (sink,) = self.run(*overrides, **options)["sinks"]
        assert sink["error"] is None
        self.assert_delivered()
        return sink["upserted"], sink["updated"], sink["deleted"]

    def assert_delivered(self):
        held = sorted(self.sink.rows(), key=lambda row: row["chunk_id"])
        held = [row for row in held if row["chunk_id"] != FOREIGN]
        wanted = sorted(self.chunks(), key=lambda row: row["chunk_id"])
        assert [row["chunk_id"] for row in held] == [row["chunk_id"] for row in wanted]
        for row, expected in zip(held, wanted, strict=True):
            vector, exported = row.pop("embedding"), expected.pop("embedding")
            assert row == expected | {
                "metadata": json.loads(expected["metadata"]),
                "recorpus": True,
            }
            assert (vector is None) == (exported is None)
            rounding = 1e-6 * (self.sink.kind == "qdrant")
            assert not vector or np.abs(np.float32(vector) - np.float32(exported)).max() <= rounding


@pytest.fixture(params=[Postgres, Qdrant, Lance], ids=lambda sink: sink.kind)
def feeding(request, tmp_path, machines):
    """Nothing is run yet. Choose one kind with `parametrize("feeding", [KIND], indirect=True)`."""
    kinds = {sink.kind: sink for sink in (Postgres, Qdrant, Lance)}
    sink = kinds.get(request.param, request.param)(request, tmp_path)
    project = Feeding(tmp_path, machines, sink)
    project.note("a.md", "rain", "otters")
    project.note("b.md", "glass")
    return project

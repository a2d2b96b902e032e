import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from driver import EVERYTHING, Project, counts, sums
from prose import article
from recorpus import s3
from recorpus.errors import RecorpusError
from s3proxy import proxy

NAMES = [
    "a b.md",
    "100%.md",
    "%20.md",
    "#1.md",
    "why?.md",
    "a+b.md",
    "x/\"q'.md",
    "e\u0301.md",
    "x/y/z/LOUD.MD",
]


def put(bucket, key, text):
    s3.client().call_s3("put_object", Bucket=bucket, Key=key, Body=text.encode())


@pytest.fixture
def through(s3_endpoint):
    with proxy(s3_endpoint) as server:
        server.env = {"AWS_ENDPOINT_URL": server.endpoint}
        yield server


def test_a_source_and_a_store_on_s3_give_the_bytes_of_a_folder(project, bucket, machines):
    project.settings = EVERYTHING
    remote = Project(
        project.root / "remote", machines, EVERYTHING, f"s3://{bucket}/team=a/the_store.v-1"
    )
    files = {name: article(n) for n, name in enumerate(NAMES)}
    files |= {
        "x/.recorpusignore": "no*.md",
        "x/not.md": "ignored",
        "a b.md.metadata.json": '{"a": 1}',
    }
    for name, text in files.items():
        put(bucket, f"docs/{name}", text)
        project.write(name, text)
    put(bucket, "docs-other/a.md", "under another prefix")
    put(bucket, "docs/folder/", "")
    assert counts(remote.run(source=f"s3://{bucket}/docs/")) == {"new": len(NAMES)}

    put(bucket, "docs/#1.md", article(99))
    project.write("#1.md", article(99))
    s3.client().call_s3("delete_object", Bucket=bucket, Key="docs/a+b.md")
    (project.source / "a+b.md").unlink()
    report = remote.run()
    assert (report["updated"], report["deleted"], report["work"]["files_read"]) == (1, 1, 1)
    assert project.run()["digest"] == report["digest"]
    assert sums(remote.export()) == sums(project.export())


def test_a_store_name_that_spark_cannot_take_is_refused_before_any_work(project):
    project.uri = "s3://bucket/the store"
    assert "only letters, digits" in project.cli("run", project.source, code=2).err


def test_a_store_inside_its_bucket_source_is_not_ingested(project, bucket):
    project.uri = f"s3://{bucket}/store"
    put(bucket, "a.md", "words")
    project.run(source=f"s3://{bucket}")
    assert counts(project.run()) == {"unchanged": 1}


def test_an_upload_in_parts_with_a_new_etag_is_read_once_and_makes_no_version(project, bucket):
    put(bucket, "a.md", article(1))
    project.run(source=f"s3://{bucket}")
    call, where = s3.client().call_s3, {"Bucket": bucket, "Key": "a.md"}
    where["UploadId"] = call("create_multipart_upload", **where)["UploadId"]
    etag = call("upload_part", **where, PartNumber=1, Body=article(1).encode())["ETag"]
    call(
        "complete_multipart_upload",
        **where,
        MultipartUpload={"Parts": [{"PartNumber": 1, "ETag": etag}]},
    )
    assert [(r["outcome"], r["work"]["files_read"]) for r in (project.run(), project.run())] == [
        ("unchanged", 1),
        ("unchanged", 0),
    ]


def test_many_pages_slow_downs_and_cut_bodies_are_all_got_through(project, bucket, through):
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda n: put(bucket, f"docs/{n}.{'md' if n < 30 else 'bin'}", f"text {n} " * 9),
                range(1100),
            )
        )
    spoilt = set()

    def once(method, path):
        if path in spoilt:
            return None
        spoilt.add(path)
        return "cut" if re.search(r"/docs/\d*[05]\.md", path) else 503 if "docs" in path else None

    through.fault = once
    report = project.json(
        "run", f"s3://{bucket}/docs", *project.first_arguments()[1:], env=through.env
    )
    assert counts(report) == {"new": 30, "skipped": 1070}
    assert {c["text"] for c in project.chunks()} == {(f"text {n} " * 9).strip() for n in range(30)}

    through.requests.clear()
    assert project.json("run", env=through.env)["outcome"] == "unchanged"
    assert all("list-type=2" in path for _, path in through.requests)

    through.fault = lambda method, path: 403 if "continuation-token" in path else None
    assert "S3 refused access" in project.cli("run", env=through.env, code=1).err
    assert len(project.paths()) == 30


def test_a_commit_whose_reply_is_lost_lands_once(project, bucket, through):
    project.uri = f"s3://{bucket}/store"
    project.write("a.md", article(1))
    project.run()
    project.write("b.md", article(2))
    lost = set()

    def lose(method, path):
        if method == "PUT" and path.endswith(".json") and path not in lost:
            lost.add(path)
            return "lose reply"
        return None

    through.fault = lose
    report = project.json("run", env=through.env)
    assert any("/versions/_delta_log/" in path for path in lost)
    assert (report["outcome"], [v.number for v in project.store.versions()]) == (
        "published",
        [1, 2],
    )
    assert project.run()["outcome"] == "unchanged"
    project.assert_equals_rebuild()


@pytest.mark.parametrize("place", ["source", "store"])
def test_bad_credentials_and_a_missing_bucket_give_one_message(project, bucket, place):
    def attempt(name, **env):
        project.uri = f"s3://{name}/store" if place == "store" else project.uri
        source = f"s3://{name}" if place == "source" else project.source
        (line,) = project.cli(
            "run", source, *project.first_arguments()[1:], env=env, code=1
        ).err.splitlines()
        return line

    assert "Check the credentials" in attempt(bucket, AWS_SECRET_ACCESS_KEY="wrong")
    assert "bucket does not exist" in attempt("no-such-bucket")


def test_a_prefix_that_lists_as_empty_is_refused(project, bucket):
    put(bucket, "docs/a.md", "words")
    for mistyped, message in (("dosc", "has no files"), ("docs/a.md", "is one object")):
        with pytest.raises(RecorpusError, match=message):
            project.run(source=f"s3://{bucket}/{mistyped}")
    project.run(source=f"s3://{bucket}/docs")
    s3.client().call_s3("delete_object", Bucket=bucket, Key="docs/a.md")
    assert "--allow-mass-delete" in json.loads(project.cli("run", "--json", code=1).out)["error"]

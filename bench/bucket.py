"""A MinIO server on the loopback address, and a proxy in front of it."""

import io
import itertools
import os
import shutil
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import botocore.session
from botocore.config import Config

from bench.corpora import Files
from bench.process import require

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
import s3proxy
import s3server

_FILES_IN_AN_ARCHIVE = 5000


@contextmanager
def server(folder: Path) -> Iterator[None]:
    """Within this block, every process's S3 is the server."""
    require(program := shutil.which("minio"), "minio is not on PATH.")
    with (
        s3server.minio(program, folder) as endpoint,
        mock.patch.dict(os.environ, s3server.ENVIRONMENT, AWS_ENDPOINT_URL=endpoint),
    ):
        yield


@contextmanager
def proxied() -> Iterator[s3proxy.Proxy]:
    with (
        s3proxy.proxy(os.environ["AWS_ENDPOINT_URL"]) as proxy,
        mock.patch.dict(os.environ, AWS_ENDPOINT_URL=proxy.endpoint),
    ):
        yield proxy


def client() -> Any:
    config = Config(read_timeout=600, request_checksum_calculation="when_required")
    return botocore.session.get_session().create_client("s3", config=config)


def fill(bucket: str, files: Files) -> None:
    """MinIO unpacks a tar file into objects, far sooner than they could be put one by one."""
    s3, files = client(), iter(files)
    if bucket not in [found["Name"] for found in s3.list_buckets()["Buckets"]]:
        s3.create_bucket(Bucket=bucket)
    while some := list(itertools.islice(files, _FILES_IN_AN_ARCHIVE)):
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
            for path, content in some:
                member = tarfile.TarInfo(path)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        unpack = {"snowball-auto-extract": "true"}
        s3.put_object(Bucket=bucket, Key="files.tar", Body=packed.getvalue(), Metadata=unpack)

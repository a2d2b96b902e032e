"""The S3 client that sources and stores share. It is configured by the standard AWS settings."""

import functools
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from recorpus.errors import RecorpusError

SCHEME = "s3://"
CONNECTIONS = 32
_ATTEMPTS = 5


def split(uri: str) -> tuple[str, str]:
    """The bucket of a URI, and its key prefix: empty, or ending in a slash."""
    bucket, _, prefix = uri.removeprefix(SCHEME).partition("/")
    prefix = prefix.rstrip("/")
    return bucket, prefix and prefix + "/"


def endpoint() -> str | None:
    return os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")


@functools.cache
def client() -> Any:
    import s3fs
    from aiobotocore.session import AioSession

    session = AioSession()
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_time)
    return s3fs.S3FileSystem(
        session=session,
        skip_instance_cache=True,
        use_listings_cache=False,
        config_kwargs={
            "max_pool_connections": CONNECTIONS,
            "retries": {"mode": "standard", "max_attempts": 2},
        },
    )


def _time(text: str) -> datetime:
    """The client's own parser knows every format, and would take half of a listing's time."""
    if str(text).endswith("Z"):
        return datetime.fromisoformat(text)
    from botocore.utils import parse_timestamp

    parsed: datetime = parse_timestamp(text)
    return parsed


def failures() -> tuple[type[Exception], ...]:
    """Everything that the client raises when S3 or the network refuses a request."""
    from aiohttp import ClientError as TransportError
    from botocore.exceptions import BotoCoreError, ClientError

    return OSError, BotoCoreError, ClientError, TransportError


def pages(
    bucket: str, prefix: str, listing: str = "list_objects_v2", **options: str
) -> Iterator[dict[str, Any]]:
    while True:
        page = client().call_s3(listing, Bucket=bucket, Prefix=prefix, **options)
        yield page
        if not page.get("IsTruncated"):
            return
        options |= {
            key[4:]: value for key, value in page.items() if key.startswith("Next") and value
        }


def get(bucket: str, key: str) -> tuple[bytes, str]:
    """An object's bytes, and the ETag of those very bytes."""
    from fsspec.asyn import sync

    for attempt in range(_ATTEMPTS):
        reply = client().call_s3("get_object", Bucket=bucket, Key=key)
        try:
            return sync(client().loop, reply["Body"].read), reply["ETag"]
        except failures():  # The client retries a request, but not a body that breaks off.
            time.sleep(0.1 * 2**attempt)
    raise OSError(f"the download broke off {_ATTEMPTS} times")


@contextmanager
def explained(what: str) -> Iterator[None]:
    """Turn a failed request into one message that says what to check."""
    from botocore.exceptions import NoCredentialsError

    try:
        yield
    except (PermissionError, NoCredentialsError) as error:
        raise RecorpusError(
            f"S3 refused access to {what}: {error}. Check the credentials "
            "(AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE) and their permissions."
        ) from error
    except failures() as error:
        raise RecorpusError(
            f"Cannot reach {what}: {error}. Check the bucket's name, AWS_REGION and "
            "AWS_ENDPOINT_URL."
        ) from error

"""Lists a bucket and prints how many objects it has: `list_objects.py BUCKET paged|parallel`."""

import sys
from concurrent.futures import ThreadPoolExecutor

import botocore.session
from botocore.config import Config

THREADS = 8
bucket, way = sys.argv[1:]
session = botocore.session.get_session()
if way == "parallel":  # Much of botocore's time goes on dates, which a listing does not need.
    session.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=str)
client = session.create_client("s3", config=Config(max_pool_connections=THREADS))
paginate = client.get_paginator("list_objects_v2").paginate


def count(prefix: str) -> int:
    return sum(page["KeyCount"] for page in paginate(Bucket=bucket, Prefix=prefix))


if way == "parallel":
    folders = paginate(Bucket=bucket, Delimiter="/").search("CommonPrefixes[].Prefix")
    with ThreadPoolExecutor(THREADS) as pool:
        print(sum(pool.map(count, folders)))
else:
    print(count(""))

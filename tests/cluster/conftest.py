import uuid

import pytest
from local_cluster import running

from cluster.premises import Site
from platforms.jvm import use_java
from programs import require


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    require("minio")
    with pytest.MonkeyPatch.context() as patch:
        use_java(patch)
        with running(tmp_path_factory.mktemp("cluster")) as started:
            yield started


@pytest.fixture
def site(cluster, tmp_path, machines):
    site = Site(cluster, tmp_path, machines, uuid.uuid4().hex[:12])
    yield site
    site.clear_away()

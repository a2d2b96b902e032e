import pytest

from graph import samples
from graph.stores import publish
from recorpus.corpus import session


@pytest.fixture(scope="session")
def spark():
    return session.start(None, None, False)


@pytest.fixture(scope="session")
def sample(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample") / "store"
    return publish(spark, folder, samples.corpus(0), aliases=samples.ALIASES, headers=True)


@pytest.fixture
def build(spark, tmp_path):
    return lambda documents, **options: publish(spark, tmp_path / "store", documents, **options)

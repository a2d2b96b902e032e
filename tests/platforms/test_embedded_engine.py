import time

from recorpus.corpus.engine import Engine
from recorpus.recipe.settings import Corpus


def test_the_session_outlasts_sails_limit_on_idling(tmp_path, monkeypatch):
    monkeypatch.setenv("SAIL_SPARK__SESSION_TIMEOUT_SECS", "1")
    engine = Engine(Corpus(engine="embedded"), str(tmp_path))
    try:
        first = engine.describe()
        time.sleep(2.5)
        assert engine.describe() == first == "Sail ran a query"
    finally:
        engine.close()

import pytest

from formats import golden
from recorpus.formats import FORMATS


@pytest.mark.parametrize("format", FORMATS)
def test_output_changes_only_with_the_rules_version(format):
    assert golden.current(format) == golden.recorded()[format], (
        f"Stores keep what the {format} parser gave before. Raise its rules version in "
        "registry.py, then run: PYTHONPATH=tests python -m formats.golden"
    )


def test_a_change_of_output_cannot_be_recorded_under_the_old_rules_version():
    old = {"text": {"rules": 1, "document": "before"}}
    with pytest.raises(SystemExit, match="Raise its rules version"):
        golden.updated(old, {"text": {"rules": 1, "document": "after"}})
    raised = {"text": {"rules": 2, "document": "after"}}
    assert golden.updated(old, raised) == raised

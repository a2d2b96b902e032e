"""Files that real programs wrote, against model-labelled expectations."""

import json
from pathlib import Path

import pytest

from recorpus.errors import BadContent
from recorpus.formats import format_of, parse

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data" / "formats"
if not FOLDER.is_dir():
    pytest.skip("../shared/data/formats is absent", allow_module_level=True)
LABELS = [json.loads(line) for line in (FOLDER / "expected.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("label", LABELS, ids=lambda label: label["file"])
def test_a_real_file_reads_as_labelled(label):
    format, data = format_of(label["file"]), (FOLDER / label["file"]).read_bytes()
    if label["outcome"] == "error":
        with pytest.raises(BadContent, match="password"):
            parse(format, data)
        return
    document = parse(format, data)
    text = " ".join("".join(section.text for section in document.sections).split())
    assert bool(document.sections) == (label["outcome"] == "ok")
    assert [phrase for phrase in label["must_contain"] if phrase not in text] == []
    assert [phrase for phrase in label["must_not_contain"] if phrase in text] == []

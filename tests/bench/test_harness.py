import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import prose

ROOT = Path(__file__).resolve().parents[2]


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_contest_is_merged_into_the_results_and_shown(tmp_path):
    articles = tmp_path / "data" / "multihop" / "articles.jsonl"
    articles.parent.mkdir(parents=True)
    rows = ({"title": "News", "body": prose.article(seed)} for seed in range(5))
    articles.write_text("\n".join(map(json.dumps, rows)))
    races = [
        {"work": "Won <here>", "ours": 2, "rival": "other", "theirs": 8, "times": 3},
        {"work": "Lost", "ours": 5, "rival": "floor", "theirs": 1, "times": 0.25},
        {"work": "No GPU", "ours": None, "unit": "tokens/s", "limit": 3},
    ]
    earlier = {"rows": races, "samples": {}, "checked": [], "failures": []}
    results, chart = tmp_path / "results.json", tmp_path / "speed.svg"
    results.write_text(json.dumps({"idle": earlier | {"date": "", "scale": 1, "hardware": ""}}))

    bench = ("-m", "bench", "--results", results)
    python(*bench, "million", "--scale", 0.001, RECORPUS_SHARED=str(tmp_path))
    page = python(*bench, "show", "--chart", chart)

    built = json.loads(results.read_text())["million"]["samples"]
    ours = built["First build, 1,000 files, models off"]["recorpus"]
    assert ours["tree_mb"] > ours["driver_mb"] > 50
    assert "rewritten | 0 rows |  |  | at most 0 rows | yes |" in page
    assert "| Won <here> | 2 s | other, 8 s | 4x | 3x | yes |" in page
    assert "| Lost | 5 s | floor, 1 s | 5x worse | within 4x | **no** |" in page
    assert "| No GPU | not measured |  |  | at least 3 tokens/s |  |" in page
    assert {"Won <here>", "4x", "0.2x"} <= set(ElementTree.parse(chart).getroot().itertext())


def test_a_row_that_is_written_again_is_counted(tmp_path):
    program = """
import pathlib, sys
import pyarrow as pa
from deltalake import write_deltalake
from bench.written import Written

store = pathlib.Path(sys.argv[1])
write_deltalake(store / "texts", pa.table({"text_hash": ["a", "b"]}))
written = Written(store, "texts")
write_deltalake(store / "texts", pa.table({"text_hash": ["b", "c", "d"]}), mode="overwrite")
print(*written.rows())
"""
    assert python("-c", program, tmp_path).split() == ["3", "1"]

"""When a watch runs, and which events count."""

import os

import pyarrow as pa
import pytest

from recorpus.recipe.settings import Source
from recorpus.watch.relevance import Relevance, folders_of
from recorpus.watch.schedule import Pace, Schedule


def test_a_change_waits_for_quiet_but_not_for_ever():
    schedule = Schedule(Pace(debounce=2, max_wait=5, interval=None))
    assert schedule.due < 0
    schedule.ran(0, unfinished=False, polling=False)
    due = [schedule.due]
    for now in range(10, 15):
        schedule.changed(now)
        due.append(schedule.due)
    assert due == [300, 12, 13, 14, 15, 15]


def test_retries_back_off_and_a_success_ends_them():
    schedule, due = Schedule(Pace(debounce=1, max_wait=5, interval=None)), []
    for unfinished in [True] * 8 + [False, True]:
        schedule.ran(0, unfinished=unfinished, polling=True)
        due.append(schedule.due)
    assert due == [1, 2, 4, 8, 16, 32, 60, 60, 30, 1]


@pytest.mark.parametrize(
    ("path", "matters"),
    [
        *((path, True) for path in ("a.md", "sub/gone.PDF", "a.md.metadata.json", "sub", "old")),
        *((path, True) for path in ("old/deep", "sub/.recorpusignore", ".kept/a.md", "")),
        *((path, False) for path in ("store", "store/lease.json", "store/texts/a.json")),
        *((path, False) for path in (".git", ".git/a.md", ".a.md", "a.md~", "~$a.docx", "4913")),
        *((path, False) for path in ("sub/draft.md", "tmp/a.md", "a.bin", "watch.log", "ol")),
    ],
)
def test_only_what_a_run_would_read_starts_one(tmp_path, path, matters):
    for name, text in {
        "store/recorpus-store.json": "{}",
        ".git/a.md": "",
        ".recorpusignore": "!.kept/\n",
        "sub/.recorpusignore": "draft.*\n",
        "watch.log": "",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    source = Source(uri=str(tmp_path), exclude=["tmp/"])
    known = folders_of(pa.chunked_array([["old/deep/a.md", "a.md"]]))
    relevance = Relevance(source, known, [os.stat(tmp_path / "watch.log")])
    assert relevance.matters(str(tmp_path / path)) is matters
    assert not relevance.matters(f"{tmp_path}-other/a.md")

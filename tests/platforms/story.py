"""One small history, with embedding, extraction and an edit, to be told on every platform."""

import functools
import tempfile
from pathlib import Path

from driver import EVERYTHING, Project, counts, sums
from prose import article
from recorpus.machines import Machines


def write(project):
    for seed in range(5):
        project.write(f"notes/{seed}.md", article(seed))


def edit(project):
    project.write("notes/1.md", article(1) + "\nAda Lovelace wrote to Siemens from Lisbon.\n")
    (project.source / "notes/4.md").unlink()


def told(root, *settings, store=None, then=()):
    """The export after a first run, the edit and a second run.

    Each corpus job computes everything anew, so a slow engine can be left to `then`, the second.
    """
    with Machines(keep_warm=True) as machines:
        project = Project(root, machines, (*EVERYTHING, *settings), store)
        write(project)
        assert counts(project.run()) == {"new": 5}
        edit(project)
        assert counts(project.run(*then)) == {"updated": 1, "unchanged": 3, "deleted": 1}
    return sums(project.export())


@functools.cache
def by_default():
    """The export of the edited corpus, built at once with no platform setting."""
    with tempfile.TemporaryDirectory() as root, Machines() as machines:
        project = Project(Path(root), machines, EVERYTHING)
        write(project)
        edit(project)
        project.run()
        assert project.store.latest.totals["edges"]
        return sums(project.export())

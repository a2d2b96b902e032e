import io
import json

import openpyxl
import pytest

from driver import EVERYTHING, Project
from prose import article


def fill(project):
    """Sidecars, a duplicate, a repeat, an empty file, a failure and awkward names."""
    project.write("a.md", article(0, count=3))
    project.write("copy of 'a' é.md", article(0, count=3))
    project.write("deep/b.txt", "😀 Ada Lovelace wrote to Siemens from Lisbon.\n\n" * 12)
    project.write("empty.txt", "")
    project.write("broken.pdf", "no PDF")
    own = "title: Rates\nteam: {name: old, size: 3}\nkept: [1.5, {a: b}]\nnote: x\na b: 1"
    project.write("c.md", f"---\n{own}\n---\n# Rates\n\nThe rate is four per cent in Lisbon.\n")
    beside = {"team": {"name": 'n", "x": [}'}, "note": None, "a": 1e-7, "é": "\\\n" * 9000}
    project.write("c.md.metadata.json", json.dumps(beside))
    project.write("deep/b.metadata.json", "{}")
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["city", "Lisbon"])
    book.save(data)
    project.write("d.xlsx", data.getvalue())


@pytest.fixture(scope="session")
def full(tmp_path_factory, machines):
    """With both models and graph headers. Version 1 held a document that is now retracted."""
    settings = (*EVERYTHING, "context.graph_header=true")
    project = Project(tmp_path_factory.mktemp("full"), machines, settings)
    fill(project)
    project.write("secret.txt", "Zebulon Quarrington met Ada Lovelace in Reykjavik.")
    project.run()
    project.retract("secret.txt")
    assert project.store.latest.totals["hyperedges"]
    project.exports = {version: project.export(version) for version in (1, 2)}
    return project

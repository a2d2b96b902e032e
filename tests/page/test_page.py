import dataclasses
import itertools
import re
import shutil
from types import SimpleNamespace

import lxml.html
import pyarrow as pa
import pytest

from driver import EVERYTHING, Project
from page.browser import visit
from prose import article
from recorpus.errors import UsageError
from recorpus.page import core, render, write_page
from recorpus.page.changes import savings
from recorpus.store import versions
from recorpus.store.writer import Writer

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)"
NAMES = [
    MARKUP,
    "</title></text></svg><style>*{display:none}",
    "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
    "東京海上日動火災保険株式会社",
    "Организация Объединённых Наций",
    *(f"International Company {number}" for number in range(70)),
]
BOXES = """return [...document.querySelectorAll('.core text')].map(text => {
    const [own, all] = [text, text.ownerSVGElement].map(each => each.getBoundingClientRect());
    return [own.left, own.right, own.top, own.bottom, all.left, all.right];
}).filter(box => box[1] > box[0])"""


def text(page, section=None):
    tree = lxml.html.fromstring(page)
    part = tree.get_element_by_id(section) if section else tree
    return " ".join(" ".join(part.itertext()).split())


@pytest.fixture(scope="module")
def busy(tmp_path_factory, machines):
    """Both models. Version 2 has every kind of change, and of problem."""
    project = Project(tmp_path_factory.mktemp("busy"), machines, EVERYTHING)
    for seed in range(4):
        project.write(f"notes/{seed}.md", article(seed, 2))
    project.write("secret.txt", "Zebulon Quarrington met Ada Lovelace in Reykjavik.")
    project.run()
    project.write("notes/0.md", article(0, 2) + "\nAda Lovelace wrote to Siemens from Lisbon.\n")
    (project.source / "notes/1.md").rename(project.source / "notes/moved.md")
    (project.source / "notes/2.md").unlink()
    for name in (f"{MARKUP}.txt", "long" * 60 + ".txt"):
        project.write(name, f"{MARKUP} is text.")
    project.write(f"{MARKUP}.pdf", "plain")
    project.write("cut.pdf", "%PDF-1.7 and no more")
    project.write("front.md", "---\ntitle: [open\n---\nSome text.")
    project.write("notes/3.metadata.json", '{"team": "legal"}')
    project.write("linked.txt", article(3, 2))
    (project.source / "linked.metadata.json").symlink_to("notes/3.metadata.json")
    project.write("locked/.recorpusignore", "!")
    project.run("guards.max_loss=1")
    return project


@pytest.fixture
def tangled(monkeypatch):
    """In place of the stored graph: one hub, with names that are long, wide or markup."""
    keys = [f"key {number:02}" for number in range(len(NAMES))]
    nodes = [
        {"key": key, "name": name, "type": name[:20], "mentions": 5, "degree": 1}
        for key, name in zip(keys, NAMES, strict=True)
    ]
    edges = [{"head": keys[0], "tail": key, "support": 2} for key in keys[1:]]
    tables = {"nodes": pa.Table.from_pylist(nodes), "edges": pa.Table.from_pylist(edges)}
    graph = SimpleNamespace(read=lambda spec: tables[spec.name])
    real = core.picture
    monkeypatch.setattr(core, "picture", lambda snapshot, *size: real(graph, *size))


def test_it_says_what_changed_and_why(busy):
    changed = text(render(busy.store), "changes")
    assert "updated 1 document content changed notes/0.md" in changed
    assert "updated 1 document metadata changed notes/3.md" in changed
    assert "notes/moved.md was notes/1.md" in changed
    assert "deleted 1 document no longer there notes/2.md" in changed
    assert "guards.max_loss 0.25 1" in changed


def test_each_problem_comes_with_its_remedy(busy):
    found = text(render(busy.store), "problems")
    assert re.search(r"error Not what its name says .* suffix .*\.pdf mislabelled", found)
    assert re.search(r"error Damaged or incomplete .* cut\.pdf cut short", found)
    assert re.search(r"unreadable An ignore file is not valid .* locked/", found)
    assert re.search(r"warning The front matter is not valid .* front\.md", found)
    assert "No file has an error" in text(render(busy.store, 1), "problems")


def test_the_work_saved_is_against_what_a_rebuild_really_does(busy):
    rebuilt = busy.rebuilt().store.latest.audit["work"]
    done = busy.store.latest.audit["work"]
    names = ("files_read", "chunks_embedded", "chunks_extracted")
    found = savings(busy.store.snapshot())
    assert [(each.done, each.rebuild) for each in found] == [(done[n], rebuilt[n]) for n in names]
    assert f"{done[names[1]]} against {rebuilt[names[1]]}" in text(render(busy.store), "work")


@pytest.mark.parametrize(
    ("width", "scheme", "media"),
    [(1200, "light", "screen"), (360, "dark", "screen"), (720, "dark", "print")],
)
def test_in_a_browser_it_asks_for_nothing_fits_and_runs_no_markup(
    busy, tangled, browser, tmp_path, width, scheme, media
):
    write_page(busy.store, file := tmp_path / "report.html")
    console, requests = visit(browser, file, width, scheme, media)
    assert (console, requests) == ([], [file.as_uri()])
    run = browser.execute_script
    assert run("return document.querySelectorAll('img, script, body style').length") == 0
    assert f"{MARKUP}.txt" in run("return document.body.innerText")
    assert run("return document.documentElement.scrollWidth") <= width
    paper = run("return getComputedStyle(document.body).backgroundColor")
    assert (int(re.findall(r"\d+", paper)[0]) < 128) == ((scheme, media) == ("dark", "screen"))

    boxes = run(BOXES)
    assert len(boxes) == (24 if width == 360 else 60)
    assert all(least <= left and right <= most for left, right, _, _, least, most in boxes)
    for a, b in itertools.combinations(boxes, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]


def test_the_policy_would_stop_what_got_past_the_escaping(busy, browser, tmp_path):
    planted = "<script>document.title = 'ran'</script></main>"
    (file := tmp_path / "planted.html").write_text(render(busy.store).replace("</main>", planted))
    console, _ = visit(browser, file)
    assert "Content Security Policy" in console[0]["message"]
    assert browser.title != "ran"


def test_the_command_writes_the_same_page_under_any_hash_seed(busy, tmp_path):
    file = tmp_path / "new" / "page.html"
    found = busy.json("report", file, env={"PYTHONHASHSEED": "7"})
    assert found == {"version": 2, "file": str(file)}
    assert file.read_text() == render(busy.store)
    assert "Reykjavik" in text(file.read_text(), "graph")


def test_it_overwrites_no_other_kind_of_file_and_never_becomes_a_document(busy, tmp_path):
    (file := tmp_path / "notes.md").write_text("mine")
    assert ".html" in busy.cli("report", file, code=2).err
    assert file.read_text() == "mine"
    with pytest.raises(UsageError, match="lies in the source"):
        write_page(busy.store, busy.source / "report.html")


@pytest.mark.parametrize("removal", ["retract", "purge"])
def test_a_removed_document_shows_in_no_versions_page(busy, tmp_path, removal):
    project = Project(tmp_path, busy.machines)
    shutil.copytree(busy.uri, project.uri)
    assert re.search("secret.txt.*Quarrington", render(project.store, 1), re.DOTALL)
    getattr(project, removal)("secret.txt", "cut.pdf")
    old, new = render(project.store, 1), render(project.store, 3)
    assert not re.search(r"secret\.txt|cut\.pdf|quarrington|reykjavik", old + new, re.IGNORECASE)
    assert "have since been retracted" in old
    assert "have since been retracted" not in new


def test_an_empty_corpus_with_no_models(project):
    project.write("empty.txt", "")
    project.run()
    page = text(render(project.store))
    for words in ("holds no text", "There is no graph", "no version before", "Time by step"):
        assert words in page
    assert "Chunks embedded" not in page


def test_long_lists_and_a_long_history_are_capped_and_say_so(project):
    for number in range(60):
        project.write(f"{number}.txt", f"Text number {number}.")
        project.write(f"{number}.pdf", f"No PDF {number}")
    project.run()
    assert "The first 50 of 60" in text(render(project.store), "changes")
    assert "The first 20 of 60" in text(render(project.store), "problems")

    first = project.store.latest
    untimed = {name: value for name, value in first.audit.items() if name != "seconds"}
    many = [dataclasses.replace(first, number=n, audit=untimed) for n in range(2, 502)]
    with Writer(project.store) as writer:
        writer.set_versions(versions.to_rows(many))
    page = render(project.store)
    assert "the last 100 of 500 versions" in text(page, "history")
    assert "recorded none" in text(page, "work")
    assert len(page) < 100_000
    assert "Only these counts remain" in text(render(project.store, 2), "changes")

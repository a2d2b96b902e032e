import shutil

import pytest

from manual.checks import broken_links, run_examples, runnable, wrong_commands, wrong_recipes
from manual.pages import DOCS, PAGES, README, ROOT

NOT_FROM_README = (README, DOCS / "performance.md")  # The second holds benchmarks.


def name(page):
    return page.stem


def complaints(page):
    return [*broken_links(page), *wrong_recipes(page), *wrong_commands(page)]


@pytest.fixture(scope="module")
def readme(tmp_path_factory):
    """Where the README's examples ran, a copy of what they left, and what they printed."""
    folder, left = tmp_path_factory.mktemp("clone"), tmp_path_factory.mktemp("left")
    for part in ("examples", "conf"):
        shutil.copytree(ROOT / part, folder / part)
    done = run_examples(README, folder)
    assert done.returncode == 0, done.stdout
    shutil.copytree(folder, left, dirs_exist_ok=True)
    return folder, left, done.stdout


def test_the_readme_does_what_its_comments_say(readme):
    *_, printed = readme
    assert "The ferry leaves Bergen" in printed
    assert "1 new, 4 unchanged; embedded 1 chunk" in printed


@pytest.mark.parametrize(
    "page", [page for page in PAGES if runnable(page) and page not in NOT_FROM_README], ids=name
)
def test_a_pages_examples_work_after_the_readmes(page, readme):
    folder, left, _ = readme
    shutil.rmtree(folder)
    shutil.copytree(left, folder)  # At the same path, since a store remembers its source's.
    done = run_examples(page, folder)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_recipes_and_commands_are_right(page):
    assert complaints(page) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[a](gone.md)", "gone.md"),
        ("# Here\n[a](#here) [b](#there)", "#there"),
        ("```toml\n[chunk]\nmax_token = 64\n```", "max_token"),
        ("```bash\ntrue\n```", "bash"),
        ("Type `recorpus publish`.", "publish"),
        ("<!-- not run: why -->\n```sh\nrecorpus run \\\n  --fast\n```", "--fast"),
        ("1. Do:\n\n   ```sh\n   ray job submit -- python ray_job.py --fast\n   ```", "--fast"),
        ("```sh\nrecorpus run --set sinks.a.uri=b\n```", "sinks.NAME.uri"),
    ],
)
def test_a_fault_in_a_page_is_found(tmp_path, text, complaint):
    (page := tmp_path / "page.md").write_text(text)
    (found,) = complaints(page)
    assert complaint in found


@pytest.mark.parametrize(
    ("text", "works"),
    [
        ("```sh\nfalse | cat\ntrue\n```", False),
        ("```python\na = 1\n```\n```python\nassert a == 2\n```\n```sh\ntrue\n```", False),
        ("<!-- not run: -->\n```sh\nfalse\n```", False),
        ("<!-- not run: why -->\n```sh\nfalse\n```", True),
        ("```sh\nmkdir a\ncd a\n```\n```python\nopen('b', 'w')\n```\n```sh\nls ../a/b\n```", True),
    ],
)
def test_an_example_that_fails_is_found(tmp_path, text, works):
    (page := tmp_path / "page.md").write_text(text)
    assert (run_examples(page, tmp_path).returncode == 0) == works

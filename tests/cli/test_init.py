import re
import shlex
import tomllib

import pytest

from driver import NO_MODELS, sums
from prose import article
from recorpus.options import Options
from recorpus.recipe.comments import COMMENTS
from recorpus.recipe.compose import compose
from recorpus.recipe.settings import Settings
from recorpus.recipe.template import groups, template, write_recipe
from recorpus.recipe.validate import validate


def test_every_setting_has_a_comment_and_every_comment_a_setting():
    keys = {f"{group}.{key}" for group, model, _ in groups() for key in model.model_fields}
    assert set(COMMENTS) == keys | set(Settings.model_fields)


def test_the_file_holds_the_default_settings(tmp_path):
    write_recipe(file := tmp_path / "recorpus.toml", None, None, force=False)
    source = str(tmp_path)
    assert compose(None, Options(source, file)) == compose(None, Options(source))


def test_every_example_is_a_valid_value(tmp_path):
    text = re.sub(r"(?m)^# (\[[\w.]+\]$|\w+ = )", r"\1", template(Settings(), tmp_path / "r"))
    tree = tomllib.loads(text)
    tree["extract"]["backend"] = "gliner2"  # As the comments on its entities say.
    assert validate(tree).model_dump(exclude_none=True) == tree


@pytest.mark.parametrize("name", ["docs", "~", 'it\'s "a" \\ é\n[x]', "../beside"])
def test_the_source_is_found_from_the_files_folder(tmp_path, name):
    (home := tmp_path / "home").mkdir()
    (source := home / name).mkdir()
    write_recipe(home / "recipe.toml", str(source), None, force=False)
    found = compose(None, Options(config=home / "recipe.toml"))
    assert found.sources["main"].uri == str(source.resolve())
    assert str(home) not in (home / "recipe.toml").read_text()


def test_its_next_command_works_and_the_file_gives_the_bytes_of_no_recipe(project):
    project.write("a.md", article(0))
    following = project.json("init", "source", cwd=project.root)["next"]
    settings = [f"--set={setting}" for setting in NO_MODELS]
    assert project.json(*shlex.split(following)[1:], *settings, "--dry-run", cwd=project.root)[
        "new"
    ]
    project.run(source=None, config=project.root / "recorpus.toml")
    from_file = sums(project.export())
    project.uri += "-2"
    project.run()
    assert sums(project.export()) == from_file


def test_a_recipe_inside_its_source_is_no_document(project):
    project.write("a.md", article(0))
    write_recipe(file := project.source / "my [1].toml", str(project.source), None, force=False)
    project.run(config=file)
    assert project.paths() == ["a.md"]


def test_it_overwrites_nothing_unasked_and_refuses_a_missing_source(project):
    (file := project.root / "mine.toml").write_text("# mine")
    assert "--force" in project.cli("init", "-o", file, code=2).err
    assert "not a folder" in project.cli("init", "nowhere", "-o", file, "--force", code=2).err
    assert file.read_text() == "# mine"
    assert "run SOURCE --config" in project.cli("init", "-o", file, "--force").out
    assert "[embed]" in file.read_text()
    assert not project.store.exists


def test_beside_a_store_it_keeps_that_stores_settings(project):
    project.write("a.md", "Write to ada@example.com.")
    project.run('redact.types=["email"]', 'graph.aliases={"United Nations" = ["UN"]}')
    assert project.json("init", "-o", file := project.root / "recipe.toml")["from_store"]
    assert compose(None, Options(config=file)) == project.store.latest.recipe.given


def redacting_recipe(project, encoding="utf-8"):
    project.write("a.md", "Write to ada@example.com.")
    write_recipe(file := project.root / "recorpus.toml", str(project.source), None, force=False)
    file.write_text(file.read_text().replace("types = []", 'types = ["email"]'), encoding)
    return file


@pytest.mark.parametrize(
    ("command", "encoding"), [("run", "utf-8-sig"), ("watch", "utf-8"), ("run", "utf-16")]
)
def test_a_run_that_would_pass_over_the_edited_file_is_refused(project, command, encoding):
    redacting_recipe(project, encoding)
    said = project.cli(command, "source", cwd=project.root, code=2).err
    assert f"`recorpus {command} source --config recorpus.toml --store " in said
    assert 'redact.types = ["email"], not []' in said or encoding == "utf-16"
    assert not project.store.exists


def test_a_bare_run_goes_on_while_the_file_and_the_store_agree(project):
    file = redacting_recipe(project)
    project.run(config=file)
    write_recipe(file, None, project.store.latest.recipe.given, force=True)
    assert project.json("run", cwd=project.root)["outcome"] == "unchanged"
    file.write_text(file.read_text().replace('["email"]', '["email", "phone"]'))
    assert "redact.types" in project.json("run", cwd=project.root, code=2)["error"]


def test_a_file_of_that_name_that_init_did_not_write_is_left_alone(project):
    project.write("a.md", article(0))
    project.run()
    (project.root / "recorpus.toml").write_text("[chunk]\nmax_tokens = 100\n")
    assert project.json("run", cwd=project.root)["outcome"] == "unchanged"

"""What can be wrong with a page. Each check returns its complaints."""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from itertools import groupby
from pathlib import Path

import typer

from manual.pages import blocks, prose, sections, spans
from recorpus.cli import application
from recorpus.errors import UsageError
from recorpus.recipe.template import groups
from recorpus.recipe.validate import validate

PROGRAM = typer.main.get_command(application())
KEYS = {
    f"{group}{'.NAME' * named}.{key}": field
    for group, model, named in groups()
    for key, field in model.model_fields.items()
}
_LANGUAGES = {"sh", "python", "toml", "json", "sql", "hcl", "text"}
_CALL = re.compile(
    r"(?m)(?:(?:^|-- |[($;&|]\s*|\d )recorpus (?!['\"])([\w-]+)|(?:ray|corpus)_job\.py)([^\n|>#)]*)"
)


def options(command):
    return {name for parameter in command.params for name in parameter.opts if name[0] == "-"}


def flags(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text))


def broken_links(page):
    for target in re.findall(r"\]\((?!https?://)([^)\s]+)\)", prose(page)):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        if not file.exists() or (anchor and anchor not in sections(file)):
            yield f"no such place: {target}"


def wrong_recipes(page):
    for block in blocks(page):
        if block.language not in _LANGUAGES:
            yield f"line {block.line}: no check knows the language {block.language!r}"
        elif block.language == "toml":
            try:
                validate(tomllib.loads(block.code))
            except (UsageError, tomllib.TOMLDecodeError) as error:
                yield f"line {block.line}: {error}"


def wrong_commands(page):
    """In every shell block, run or not, and in the text."""
    shell = [block.code for block in blocks(page) if block.language == "sh"]
    for code in [*shell, *spans(prose(page))]:
        code = re.sub(r"(?m)^ +", "", code.replace("\\\n", " "))
        for name, rest in _CALL.findall(code):
            command = PROGRAM.commands.get(name or "run")
            if command:
                unknown = flags(re.sub(r"\$\(.*|\"[^\"]*\"", "", rest)) - options(command)
                yield from (f"{command.name} has no {flag}" for flag in sorted(unknown))
            elif name not in {"COMMAND", *options(PROGRAM)}:
                yield f"no such command: {name}"
        for key in re.findall(r"--set[ =]'?([a-z][\w.]*)=", code):
            key = re.sub(r"^(sources|sinks)\.\w+", r"\1.NAME", key)
            if not any(f"{known}.".startswith(f"{key}.") for known in KEYS) and not any(
                key.startswith(f"{known}.") for known in KEYS
            ):
                yield f"no such setting: {key}"


def runnable(page):
    return [b for b in blocks(page) if b.language in ("sh", "python") and not b.why_not_run]


def run_examples(page, folder):
    """One shell runs the page. Python blocks that follow each other share an interpreter."""
    with tempfile.TemporaryDirectory() as scripts:
        lines = []
        for language, together in groupby(runnable(page), lambda block: block.language):
            code = ""
            for block in together:  # Each on its own line number, for the error messages.
                code += "\n" * (block.line - 1 - code.count("\n")) + block.code
            (script := Path(scripts, f"{page.stem}-{len(lines)}.{language}")).write_text(code)
            lines.append(f"{'source' if language == 'sh' else 'python'} '{script}'")
        return subprocess.run(
            ["bash", "-euxo", "pipefail", "-c", "\n".join(lines)],
            cwd=folder,
            env=os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )

import os
import pty
import re
import select
import subprocess
import sys
from pathlib import Path

import pytest

from driver import COMMAND
from programs import require
from recorpus.cli import COMMANDS

PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
# What the user has typed, and what the line holds after Tab.
LINES = {
    "recorpus rep": "recorpus report",
    "recorpus run --allow": "recorpus run --allow-mass-delete",
    "recorpus sql --dialect sp": "recorpus sql --dialect spark",
    "recorpus run --set chunk.ov": "recorpus run --set chunk.overlap",
    "recorpus run --config min": "recorpus run --config mine.toml",
}


def recorpus(*arguments, **environment):
    return subprocess.run(
        [*COMMAND, *arguments], capture_output=True, text=True, env=os.environ | environment
    )


def test_help_gives_an_example_and_says_in_full_what_each_command_does():
    shown = recorpus("--help").stdout
    assert "recorpus run ./documents" in shown
    assert re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", shown) == list(COMMANDS)
    assert not re.search(r"\.\.\.$", shown.partition("Options:")[2], re.MULTILINE)


def test_a_mistyped_command_suggests_the_nearest():
    done = recorpus("serach", "x")
    assert done.returncode == 2
    assert "Did you mean 'search'" in done.stderr


def test_a_command_imports_no_other_commands_module():
    imported = recorpus("status", PYTHONVERBOSE="1").stderr
    assert set(re.findall(r"import 'recorpus\.cli\.(\w+)'", imported)) & {*COMMANDS} == {"status"}


def test_completion_imports_nothing_heavy():
    asked = {"COMP_WORDS": "recorpus run --", "COMP_CWORD": "2"}
    done = recorpus(PYTHONVERBOSE="1", _RECORPUS_COMPLETE="complete_bash", **asked)
    assert "--dry-run" in done.stdout.split()
    assert not re.findall(r"import '(pyarrow|numpy|deltalake)'", done.stderr)


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_once_installed_tab_completes_commands_options_values_and_files(shell, tmp_path):
    program, env = require(shell), {"PATH": PATH, "HOME": str(tmp_path), "TERM": "dumb"}
    (tmp_path / "mine.toml").touch()
    # Without this folder, fish starts to parse every manual page in the background.
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)
    if shell == "zsh":  # An installed script lets the first Tab of each session go by.
        lines = 'autoload -Uz compinit; compinit -u\neval "$(recorpus --show-completion)"\n'
        (tmp_path / ".zshrc").write_text(lines)
    else:
        install = [program, "-c", "recorpus --install-completion; true"]
        subprocess.run(install, env=env, check=True, capture_output=True)

    ours, theirs = pty.openpty()
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(
        [require("setsid"), "--ctty", program, "-i"], env=env, cwd=tmp_path, **streams
    ) as process:
        try:
            for number, typed in enumerate(LINES):
                # Ctrl-A and Ctrl-E wrap the completed line in a command that writes it down.
                keys = f"{typed}\t\x01echo \x05 >> lines; echo done-''{number}\n"
                os.write(ours, keys.encode())
                seen = b""
                while f"done-{number}".encode() not in seen:
                    assert select.select([ours], [], [], 120)[0], seen
                    seen += os.read(ours, 4096)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)
    assert (tmp_path / "lines").read_text().splitlines() == list(LINES.values())

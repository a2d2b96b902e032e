import re

from recorpus.cli import COMMANDS

# What would tempt a library to colour its output though there is no terminal.
COLOURFUL = {"TERM": "xterm-256color", "FORCE_COLOR": "1", "CLICOLOR_FORCE": "1"}
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f─-▟]")


def test_with_no_terminal_every_command_is_plain_and_quiet(project):
    project.write("a.txt", "Ada Lovelace wrote to Siemens from Lisbon.")
    project.write("b.txt", "The second text.")
    (project.root / "queries.csv").write_text("query,path\nLisbon,a.txt\n")
    arguments = {
        "run": project.first_arguments(),
        "search": ["Lisbon"],
        "eval": ["queries.csv"],
        "graph": ["Lisbon"],
        "export": ["out"],
        "diff": [1, 1],
        "explain": ["a.txt"],
        "rollback": [1],
        "retract": ["b.txt"],
        "restore": ["b.txt"],
        "purge": ["b.txt", "--yes"],
    }
    for name in sorted(COMMANDS, key=lambda name: name == "rollback"):  # It holds the store.
        if name == "rollback":
            arguments[name] = [project.store.latest.number]
        process = project.start(name, *arguments.get(name, ()), env=COLOURFUL, cwd=project.root)
        first = b""
        if name == "watch":
            first = process.stdout.buffer.read1()
            process.terminate()
        with process:
            out, err = first + process.stdout.buffer.read(), process.stderr.buffer.read()
        assert not CONTROL.search((out + err).decode()), name
        if name in ("watch", "graph"):  # One is stopped, and the other finds no graph.
            assert process.returncode and len(err.splitlines()) <= 2, err
        else:
            assert (name, process.returncode, err) == (name, 0, b"")
            assert out

"""Times each parser beside MarkItDown, and prints a Markdown table of CPU time.

MarkItDown is installed into an environment of its own, which is kept for the next run.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from format_files import WRITERS

PEER = "markitdown[docx,pdf,pptx,xls,xlsx]==0.1.10"
# MarkItDown has no reader for ods. It hands these others back as they are, without parsing them.
UNREAD = {"ods"}
UNPARSED = {"eml", "json", "md", "rst", "tsv", "xml"}


def peer_python(folder: Path) -> str:
    python = str(folder / "bin" / "python")
    if not folder.exists():
        venv.create(folder, with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-q", PEER], check=True, stdout=sys.stderr)
    return python


def timed(python: str, tool: str, paths: list[Path]) -> dict[Path, float]:
    timer = Path(__file__).with_name("format_timer.py")
    output = subprocess.check_output([python, "-P", timer, tool, *paths])
    return {Path(name): seconds for name, seconds in json.loads(output).items()}


def cells(path: Path, ours: dict[Path, float], theirs: dict[Path, float]) -> list[str]:
    shown = [f"{path.stat().st_size / 1000:,.0f} kB", f"{ours[path] * 1000:,.2f}"]
    if path not in theirs:
        return [*shown, "no reader", ""]
    return [*shown, f"{theirs[path] * 1000:,.1f}", f"{theirs[path] / ours[path]:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suffixes", nargs="*", default=list(WRITERS), help=" ".join(WRITERS))
    parser.add_argument(
        "--peer",
        type=Path,
        default=Path.home() / ".cache/recorpus-bench/markitdown",
        help="MarkItDown's environment",
    )
    options = parser.parse_args()
    python = peer_python(options.peer)

    with tempfile.TemporaryDirectory() as folder:
        files: dict[str, list[Path]] = {}
        for suffix in options.suffixes:
            write, small, large = WRITERS[suffix]
            files[suffix] = [
                Path(folder, f"{name}.{suffix}") for name in ("small", "tenth", "large")
            ]
            for path, size in zip(files[suffix], (small, large // 10, large), strict=True):
                path.write_bytes(write(size))
        ours = timed(
            sys.executable, "recorpus", [path for paths in files.values() for path in paths]
        )
        compared = [path for suffix in files if suffix not in UNREAD for path in files[suffix][::2]]
        theirs = timed(python, "markitdown", compared)

        columns = ["recorpus, ms", "MarkItDown, ms", "Speed-up"]
        rows = [["Format", "Small", *columns, "Large", *columns, "Time for 10x the file"]]
        rows.append(["---", *["---:"] * 9])
        for suffix, (small_file, tenth, large_file) in files.items():
            name = suffix + " †" * (suffix in UNPARSED)
            growth = f"{ours[large_file] / ours[tenth]:.1f}x"
            rows.append(
                [name, *cells(small_file, ours, theirs), *cells(large_file, ours, theirs), growth]
            )
    for row in rows:
        print("|", " | ".join(row), "|")
    print("\n† MarkItDown returns the file's text without parsing it.")


if __name__ == "__main__":
    main()

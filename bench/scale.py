"""Times each command as a whole process on many small files, with the models off."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import news


def lay_out(folder: Path, count: int) -> list[Path]:
    """Files of about 1 KB, a thousand to a folder, made of the news corpus's sentences."""
    sentences = [s for text in news.articles() for s in text.split(". ") if 60 < len(s) < 200]
    rng, files = random.Random(0), []
    for n in range(count):
        files.append(file := folder / f"{n // 1000}" / f"{n}.md")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"# Note {n}\n\n{'. '.join(rng.choices(sentences, k=8))}.\n", "utf-8")
    return files


def timed(store: Path, *arguments: object) -> str:
    """Seconds, and the peak memory of the driver or of the largest process that it waited for."""
    command = [sys.executable, "-m", "recorpus", *map(str, arguments), "--store", str(store)]
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:,.0f} MB"


def measure(root: Path, count: int) -> dict[str, str]:
    store, files = root / "store", lay_out(root / "source", count)
    models_off = ("--set=embed.model=none", "--set=extract.model=none")
    found = {"first build": timed(store, "run", root / "source", *models_off)}
    found["nothing to do"] = timed(store, "run")
    for file in files[:: count // 10]:
        file.write_text(file.read_text("utf-8") + "\nAn edit.\n", "utf-8")
    found["10 edits"] = timed(store, "run")
    for arguments in (
        ["search", "world cup final"],
        ["export", root / "export"],
        ["diff", 1, 2],
        ["explain", "0/0.md"],
        ["verify"],
        ["retract", "0/1.md"],
        ["purge", "0/2.md", "--yes"],
        ["rollback", 2],
        ["gc", "--keep", 1],
    ):
        found[f"`{arguments[0]}`"] = timed(store, *arguments)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[10_000, 100_000])
    sizes, columns = parser.parse_args().sizes, []
    for count in sizes:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(measure(Path(folder), count))
    print(f"| | {' | '.join(f'{n:,} files' for n in sizes)} |\n{'| --- ' * (len(sizes) + 1)}|")
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")


if __name__ == "__main__":
    main()

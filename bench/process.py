"""Time and memory of a whole process."""

import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

ROUNDS = 3
REPEATED_UNDER_SECONDS = 20
_TICK_SECONDS = 0.025
_TICKS_FOR_CHILDREN = 10


class Failed(Exception):
    """A process failed, or did not do the work that it was timed for."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Failed(otherwise)


@dataclass
class Sample:
    seconds: float = 0
    tree_mb: float = 0
    """The highest sum of resident memory over the process and its descendants."""
    driver_mb: float = 0
    tokens: int = 0
    output: str = field(default="", repr=False)


def measure(*command: object, environment: Mapping[str, str] | None = None) -> Sample:
    words, sample, ended = list(map(str, command)), Sample(), threading.Event()
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        with subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment
        ) as process:
            watcher = threading.Thread(
                target=_watch, args=(psutil.Process(process.pid), sample, ended), daemon=True
            )
            watcher.start()
            process.wait()
            sample.seconds = time.perf_counter() - start
        ended.set()
        watcher.join()
        output.seek(0)
        errors.seek(0)
        sample.output = output.read()
        if process.returncode:
            said = (errors.read() or sample.output).strip()[-1500:]
            raise Failed(f"{' '.join(words)} exited with {process.returncode}:\n{said}")
    return sample


def _watch(driver: psutil.Process, sample: Sample, ended: threading.Event) -> None:
    """`wait4` cannot give these: its peak mixes the parent's, the driver's and one child's."""
    children, tick = set(), 0
    while not ended.wait(_TICK_SECONDS if tick else 0.005):
        with suppress(psutil.NoSuchProcess, OSError, IndexError):
            if tick % _TICKS_FOR_CHILDREN == 0:
                children = {*filter(psutil.Process.is_running, children)}
                children.update(driver.children(recursive=True))
            status = Path(f"/proc/{driver.pid}/status").read_text()
            sample.driver_mb = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6
            tree = sum(map(_resident, [driver, *children])) / 1e6
            sample.tree_mb = max(sample.tree_mb, sample.driver_mb, tree)
        tick += 1
    # Ray's actors outlive their driver, and would slow whoever is timed next.
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def by_turns(
    entrants: Mapping[str, Callable[[], Sample]], before_round: Callable[[], object] = tuple
) -> dict[str, Sample]:
    """Each entrant's median sample. Taking turns spreads any other load over all of them."""
    taken: dict[str, list[Sample]] = {name: [] for name in entrants}
    for _ in range(ROUNDS):
        due = [n for n, s in taken.items() if not s or s[0].seconds < REPEATED_UNDER_SECONDS]
        if due:
            before_round()
        for name in due:
            taken[name].append(entrants[name]())
    return {n: sorted(s, key=lambda one: one.seconds)[len(s) // 2] for n, s in taken.items()}

"""Programs that outlive the command that starts them, and are found again through a folder."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

_PATIENCE_SECONDS = 180


class Services:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def start(self, name: str, command: Sequence[object], env: Mapping[str, str]) -> None:
        self._folder.mkdir(exist_ok=True)
        with self.log(name).open("ab") as log:
            process = psutil.Popen(
                list(map(str, command)),
                env=env,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._record(name).write_text(f"{process.pid} {process.create_time()}")

    def log(self, name: str) -> Path:
        return self._folder / f"{name}.log"

    def names(self) -> list[str]:
        return sorted(record.stem for record in self._folder.glob("*.pid"))

    def processes(self, name: str) -> list[psutil.Process]:
        """A service's descendants, and those that it has orphaned, which stay in its session."""
        pid, born = self._record(name).read_text().split()
        with suppress(psutil.NoSuchProcess):
            if abs(psutil.Process(int(pid)).create_time() - float(born)) > 2:
                return []  # The number has passed to a stranger.
        found: set[psutil.Process] = set()
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == int(pid) and process not in found:
                    found |= {process, *process.children(recursive=True)}
        return [process for process in found if _alive(process)]

    def wait(self, name: str, is_up: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline and self.processes(name):
            # While it starts, Spark's master answers with a page that is not JSON.
            with suppress(OSError, ValueError):
                if is_up():
                    return
            time.sleep(0.5)
        raise RuntimeError(f"{name} did not start. Its log is {self.log(name)}.")

    def kill(self, name: str) -> None:
        while processes := self.processes(name):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            time.sleep(0.1)
        self._record(name).unlink()

    def _record(self, name: str) -> Path:
        return self._folder / f"{name}.pid"


def _alive(process: psutil.Process) -> bool:
    try:
        return bool(process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False

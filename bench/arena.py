"""Where contests take place: their folder, their size, and who takes part."""

import os
import shutil
import site
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bench import corpora
from bench.process import require
from bench.tools import PEERS, SCRIPTS, Peer


@dataclass
class Arena:
    folder: Path
    scale: float
    chosen_peers: list[str]
    python: str
    full: bool

    def scaled(self, count: int, least: int = 1) -> int:
        return max(least, round(count * self.scale))

    def empty(self, name: str) -> Path:
        """A path in the folder with nothing at it."""
        if (path := self.folder / name).exists():
            shutil.rmtree(path)
        return path

    def corpus(self, name: str, files: corpora.Files) -> Path:
        """A folder of these files, which are written unless an earlier run finished doing so."""
        if not (path := self.folder / name).exists():
            corpora.write(unfinished := self.empty(f"{name}.unfinished"), files)
            unfinished.rename(path)
            os.sync()  # Or writing them back slows whoever is timed first.
        return path

    def peers(self, names: list[str], source: Path, *arguments: object) -> dict[str, Peer]:
        """Those of the named peers that were chosen. Their state lies beside the source."""
        return {
            name: Peer(*self._launch(name, "--model" in arguments), source, arguments)
            for name in names
            if name in self.chosen_peers
        }

    def _launch(self, name: str, with_model: bool) -> tuple[str, str, dict[str, str]]:
        if not PEERS[name]:
            return name, sys.executable, {}
        # They borrow torch and sentence-transformers, and only then: where those can be imported,
        # the frameworks may load them for nothing.
        borrowed = {"PYTHONPATH": site.getsitepackages()[0]} if with_model else {}
        return name, self._peers_python, borrowed

    @cached_property
    def _peers_python(self) -> str:
        version = "import sys; print(*sys.version_info[:2], sep='.', end='')"
        theirs = subprocess.check_output([self.python, "-c", version], text=True)
        ours = f"{sys.version_info.major}.{sys.version_info.minor}"
        require(theirs == ours, f"--python must be a Python {ours}, as this is, not {theirs}.")
        home = Path(os.environ["XDG_CACHE_HOME"], "recorpus-bench", f"peers-{ours}")
        wanted, python = SCRIPTS / "requirements.txt", str(home / "bin" / "python")
        record, asked = home / "installed.txt", f"{self.python}\n{wanted.read_text()}"
        if not record.exists() or record.read_text() != asked:
            print(f"Installing the peers into {home}", file=sys.stderr)
            subprocess.run([self.python, "-m", "venv", "--clear", home], check=True)
            subprocess.run([python, "-m", "pip", "install", "-qr", wanted], check=True)
            record.write_text(asked)
        return python

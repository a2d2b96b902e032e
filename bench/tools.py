"""recorpus and the peers, each run as a whole process."""

import hashlib
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bench.isolation import scratch_home
from bench.process import Sample, measure, require

OURS = "recorpus"
MODELS_OFF = ("--set=embed.model=none", "--set=extract.model=none")
SCRIPTS = Path(__file__).parent / "peers"
PEERS = {
    "cocoindex": True,
    "langchain": True,
    "llamaindex": True,
    "sentence-transformers": False,
    "ray-data": False,
}
"""Whether each needs the peers' own environment."""
FRAMEWORKS = [name for name, own in PEERS.items() if own]


@dataclass
class Recorpus:
    store: Path | str

    def command(self, *arguments: object) -> Sample:
        return measure(sys.executable, "-m", "recorpus", *arguments, "--store", self.store)

    def run(self, *arguments: object, **expected: object) -> Sample:
        """`expected` gives values that the report must have."""
        sample = self.command("run", *arguments, "--json", "--summary-only")
        report = json.loads(sample.output)
        found = {key: report[key] for key in expected}
        require(found == expected, f"recorpus reported {found}, not {expected}.")
        sample.tokens = report["work"]["tokens_embedded"]
        return sample

    def build(self, *arguments: object, **expected: object) -> Sample:
        shutil.rmtree(self.store, ignore_errors=True)
        return self.run(*arguments, errors=0, **expected)

    def documents_with(self, word: str) -> int:
        found = self.command("search", word, "--mode=bm25", "-k", 1_000_000, "--json")
        return len({hit["path"] for hit in json.loads(found.output)["hits"]})

    def exported(self) -> dict[str, str]:
        with tempfile.TemporaryDirectory() as folder:
            self.command("export", folder)
            files = Path(folder).iterdir()
            return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


@dataclass
class Peer:
    name: str
    python: str
    environment: dict[str, str]
    source: Path
    arguments: tuple[object, ...]

    @property
    def state(self) -> Path:
        return self.source.with_name(f"{self.source.name}.{self.name}")

    def run(self) -> Sample:
        script = SCRIPTS / f"with_{self.name.replace('-', '_')}.py"
        environment = os.environ | self.environment | scratch_home(self.state / "home")
        command = (self.python, script, self.source, self.state, *self.arguments)
        sample = measure(*command, environment=environment)
        if "--model" in self.arguments:
            sample.tokens = self._tokens_sent()
        return sample

    def build(self) -> Sample:
        shutil.rmtree(self.state, ignore_errors=True)
        return self.run()

    def documents_with(self, word: str) -> int:
        query = "SELECT count(DISTINCT path) FROM chunks WHERE instr(text, ?)"
        with closing(sqlite3.connect(self.state / "chunks.db")) as database:
            return database.execute(query, [word]).fetchone()[0]

    def _tokens_sent(self) -> int:
        """Counted as recorpus counts its own, with special tokens. None may be cut off."""
        from recorpus.models.tokens import load_tokenizer

        def argument(flag: str) -> object:
            return self.arguments[self.arguments.index(flag) + 1]

        texts = []
        for file in self.state.glob("sent-*.jsonl"):
            texts += [text for line in file.read_text().splitlines() for text in json.loads(line)]
            file.unlink()
        sizes = list(map(len, load_tokenizer(argument("--model")).encode_batch_fast(texts)))
        limit = argument("--max-tokens")
        cut = sum(max(0, size - limit) for size in sizes)
        require(cut <= sum(sizes) / 1000, f"{self.name} sent {cut} tokens past the model's limit.")
        return sum(sizes) - cut

"""What a run wrote to a store's result tables, as their Delta logs tell it."""

import json
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable


class Written:
    """Make one before a run, and ask it afterwards."""

    def __init__(self, store: Path, table: str) -> None:
        self._folder = store / table
        self._version = DeltaTable(self._folder).version()

    def rows(self) -> tuple[int, int]:
        """How many rows were written since, and how many of those the table held already."""
        logs = (self._folder / "_delta_log").glob("*.json")
        later = [log for log in logs if int(log.stem) > self._version]
        actions = [json.loads(line) for log in later for line in log.read_text().splitlines()]
        written = self._keys(
            [self._folder / unquote(a["add"]["path"]) for a in actions if "add" in a]
        )
        held = self._keys(DeltaTable(self._folder, version=self._version).file_uris())
        return len(written), pc.is_in(written, held).true_count

    @staticmethod
    def _keys(files: list[Path] | list[str]) -> pa.Array:
        columns = (pq.ParquetFile(file).read(["text_hash"])[0].cast(pa.string()) for file in files)
        return pa.chunked_array(
            [c for col in columns for c in col.chunks], pa.string()
        ).combine_chunks()

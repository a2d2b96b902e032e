"""Results by key. The key column is read once; other columns only where a wanted row lies."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from recorpus.errors import DamagedStore
from recorpus.store import parquet
from recorpus.store.keys import KeyIndex, as_keys
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile, Rows
from recorpus.store.spec import TableSpec


class Lookup:
    def __init__(self, location: Location, spec: TableSpec, files: Sequence[DataFile]) -> None:
        self.location, self.spec, self.files = location, spec, files
        key = [str(spec.key)]
        parts = parquet.each(lambda file: as_keys(parquet.read(location, file, key)[0]), files)
        self._starts = np.cumsum([0, *map(len, parts)])
        self.index = KeyIndex(np.concatenate(parts) if parts else np.empty((0, 2), np.uint64))

    def has(self, keys: pa.Array | pa.ChunkedArray) -> np.typing.NDArray[np.bool_]:
        return self.index.find(as_keys(keys)) >= 0

    def positions(self, keys: pa.Array | pa.ChunkedArray) -> Rows:
        """Where each key's row lies, counting through the files in order."""
        found = self.index.find(as_keys(keys))
        if (found < 0).any():
            raise DamagedStore(f"{self.spec.name}/", f"lacks {np.count_nonzero(found < 0)} results")
        return found

    def by_file(self, positions: Rows) -> list[tuple[DataFile, Rows]]:
        """Ascending positions, as the rows of each file."""
        bounds = np.searchsorted(positions, self._starts)
        return [
            (self.files[i], positions[bounds[i] : bounds[i + 1]] - self._starts[i])
            for i in np.flatnonzero(np.diff(bounds)).tolist()
        ]

    def fetch(self, keys: pa.Array | pa.ChunkedArray, columns: Sequence[str]) -> pa.Table:
        """One row for each key, in the order of the keys."""
        positions, order = np.unique(self.positions(keys), return_inverse=True)
        empty = self.spec.schema.empty_table().select(columns)
        parts = parquet.each(
            lambda part: parquet.take(self.location, *part, columns).cast(empty.schema),
            self.by_file(positions),
        )
        return pa.concat_tables(parts).take(order) if parts else empty

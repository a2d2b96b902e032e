"""One Delta table at one version of its log."""

import json
import time
from collections.abc import Sequence
from functools import cached_property

import pyarrow as pa
from deltalake import CommitProperties, DeltaTable
from deltalake.exceptions import DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, RemoveAction

from recorpus.errors import DamagedStore, RecorpusError
from recorpus.store import parquet
from recorpus.store.location import Location
from recorpus.store.parquet import DataFile
from recorpus.store.spec import PARTITION, TableSpec

_CONFIGURATION = {
    "delta.checkpointInterval": "10",
    # Versions pin old log entries, which Delta's own clean-up knows nothing of.
    "delta.enableExpiredLogCleanup": "false",
    # Column statistics would copy text into the log.
    "delta.dataSkippingNumIndexedCols": "0",
}


class CommitLost(RecorpusError):
    """Another writer took the log entry that this commit was meant to be."""


class Table:
    def __init__(self, location: Location, spec: TableSpec, version: int | None = None) -> None:
        """Open the given version, or the head."""
        self.location, self.spec = location, spec
        try:
            self._delta = DeltaTable(
                location.url(spec.name), version=version, storage_options=location.delta_options()
            )
        except DeltaError as error:
            if version is None and isinstance(error, TableNotFoundError):
                raise
            raise DamagedStore(f"{spec.name}/_delta_log/", f"cannot be read ({error})") from error

    @classmethod
    def create(cls, location: Location, spec: TableSpec) -> "Table":
        """Open the head, making the table first if there is none."""
        try:
            return cls(location, spec)
        except TableNotFoundError:
            DeltaTable.create(
                location.url(spec.name),
                _delta_schema(spec),
                mode="ignore",
                partition_by=_partitions(spec),
                configuration=_CONFIGURATION,
                storage_options=location.delta_options(),
            )
            return cls(location, spec)

    @property
    def version(self) -> int:
        return self._delta.version()

    def files(self, fingerprint: str | None = None) -> list[DataFile]:
        """Those of one stage fingerprint, or all."""
        return [file for file in self._files if fingerprint in (None, file.fingerprint)]

    def read(
        self, columns: Sequence[str] | None = None, fingerprint: str | None = None
    ) -> pa.Table:
        return read_files(self.location, self.spec, self.files(fingerprint), columns)

    def commit(self, add: Sequence[DataFile] = (), remove: Sequence[DataFile] = ()) -> None:
        """Write exactly the next log entry, so that a writer with an old view cannot commit."""
        entry, now = self.version + 1, time.time_ns() // 10**6
        actions: list[AddAction | RemoveAction] = [
            AddAction(self._path(f), f.size, _values(f), now, True, _statistics(f)) for f in add
        ]
        actions += [RemoveAction(self._path(f), True, now, f.size, _values(f)) for f in remove]
        failure = None
        try:
            self._delta.create_write_transaction(
                actions,
                "append",
                _delta_schema(self.spec),
                partition_by=_partitions(self.spec),
                commit_properties=CommitProperties(max_commit_retries=0),
            )
        except (DeltaError, OSError) as error:
            failure = error
        self._delta.update_incremental()
        if self.version < entry:
            raise RecorpusError(f"Cannot commit to the table {self.spec.name}: {failure}")
        if self.version > entry:
            self._delta.load_as_version(entry)
        vars(self).pop("_files", None)
        # A commit may land though its reply is lost, so the log has the last word.
        names = {file.name for file in self._files}
        landed = all(f.name in names for f in add) and not any(f.name in names for f in remove)
        if failure and not landed:
            raise CommitLost(f"Another process wrote to the table {self.spec.name}.") from failure

    @cached_property
    def _files(self) -> list[DataFile]:
        actions = pa.table(self._delta.get_add_actions(flatten=True))
        wanted = ["path", "size_bytes", "num_records", f"partition.{PARTITION}"]
        rows = actions.select([name for name in wanted if name in actions.schema.names]).to_pylist()
        files = [
            DataFile(f"{self.spec.name}/{row['path']}", *map(row.get, wanted[1:])) for row in rows
        ]
        return sorted(files, key=lambda file: file.name)

    def _path(self, file: DataFile) -> str:
        return file.name.removeprefix(f"{self.spec.name}/")


def read_files(
    location: Location,
    spec: TableSpec,
    files: Sequence[DataFile],
    columns: Sequence[str] | None = None,
) -> pa.Table:
    empty = spec.schema.empty_table().select(columns or spec.schema.names)
    parts = parquet.each(lambda file: parquet.read(location, file, empty.schema.names), files)
    return pa.concat_tables([part.cast(empty.schema) for part in parts] or [empty])


def _partitions(spec: TableSpec) -> list[str]:
    return [PARTITION] if spec.staged else []


def _delta_schema(spec: TableSpec) -> pa.Schema:
    return pa.schema([*spec.schema, *((name, pa.string()) for name in _partitions(spec))])


def _values(file: DataFile) -> dict[str, str | None]:
    return {PARTITION: file.fingerprint} if file.fingerprint else {}


def _statistics(file: DataFile) -> str:
    return json.dumps({} if file.rows is None else {"numRecords": file.rows})

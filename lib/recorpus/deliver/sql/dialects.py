"""What DuckDB and Spark each spell in their own way. `views.sql` is written once, with these."""

import re
from abc import ABC, abstractmethod

import pyarrow as pa

from recorpus import s3
from recorpus.errors import UsageError
from recorpus.store.spec import PARTITION, TableSpec
from recorpus.store.store import Snapshot

_TYPES = {"int32": "INTEGER", "int64": "BIGINT", "bool": "BOOLEAN"}


class Dialect(ABC):
    quote: str
    list_type: str
    struct_type: str
    repeat: str
    """Any number of times, in a regular expression that never has to backtrack."""
    joiner: str
    """The function that joins a list of strings."""
    element: str
    """The function that takes a list's element, counting from 1."""

    def name(self, name: str) -> str:
        return self.quote + name.replace(self.quote, 2 * self.quote) + self.quote

    def table(self, snapshot: Snapshot, spec: TableSpec) -> str:
        """A query for the rows of a table that a version sees."""
        if files := snapshot.files(spec):
            return self.files([f"{snapshot.store.location.uri}/{file.name}" for file in files])
        nulls = (f"CAST(NULL AS {self._type(f.type)}) AS {self.name(f.name)}" for f in spec.schema)
        return f"SELECT {', '.join(nulls)} WHERE false"

    @abstractmethod
    def text(self, value: str) -> str: ...

    @abstractmethod
    def files(self, paths: list[str]) -> str:
        """A query for the rows of Parquet files."""

    @abstractmethod
    def unnested(self, values: str, place: str, value: str) -> str:
        """Two columns, with a row for each of a list's values. Places count from 0."""

    @abstractmethod
    def listed(self, value: str, order: str) -> str:
        """An aggregate: a group's values as a list."""

    @abstractmethod
    def mapped(self, values: str, fields: dict[str, str]) -> str:
        """A list of structs, whose fields are computed from each `item` of another list."""

    def _type(self, kind: pa.DataType) -> str:
        if pa.types.is_list(kind):
            return self.list_type.format(self._type(kind.value_type))
        if pa.types.is_struct(kind):
            fields = (f"{self.name(field.name)} {self._type(field.type)}" for field in kind)
            return self.struct_type.format(", ".join(fields))
        return _TYPES.get(str(kind), str(kind).upper())


class DuckDB(Dialect):
    """Reads the pinned Parquet files, because its Delta reader is a download."""

    quote, list_type, struct_type = '"', "{}[]", "STRUCT({})"
    repeat, joiner, element = "*", "array_to_string", "list_extract"

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def files(self, paths: list[str]) -> str:
        globs = ",\n".join("  " + self.text(re.sub(r"[*?\[]", r"[\g<0>]", path)) for path in paths)
        return f"SELECT * FROM read_parquet([\n{globs}\n], hive_partitioning = false)"

    def unnested(self, values: str, place: str, value: str) -> str:
        return f"unnest(range(len({values})))::INTEGER AS {place}, unnest({values}) AS {value}"

    def listed(self, value: str, order: str) -> str:
        return f"list({value} ORDER BY {order})"

    def mapped(self, values: str, fields: dict[str, str]) -> str:
        struct = ", ".join(f"{self.text(name)}: {value}" for name, value in fields.items())
        return f"[{{{struct}}} FOR item IN {values}]"


class Spark(Dialect):
    """Reads each Delta table at its pin. Sail takes the same statements."""

    quote, list_type, struct_type = "`", "ARRAY<{}>", "STRUCT<{}>"
    repeat = "*+"  # Without the plus, Java takes a stack frame for each repeat.
    joiner, element = "array_join", "element_at"

    def text(self, value: str) -> str:
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def table(self, snapshot: Snapshot, spec: TableSpec) -> str:
        version, root = snapshot.version, snapshot.store.location.uri
        path = re.sub(f"^{s3.SCHEME}", "s3a://", f"{root}/{spec.name}")
        if not re.fullmatch(r"[\w./:=-]+", path, re.ASCII):
            return super().table(snapshot, spec)  # Sail finds no Delta log at any other path.
        query = f"SELECT * FROM delta.{self.name(path)} VERSION AS OF {version.pins[spec.name]}"
        if not spec.staged:
            return query
        return f"{query}\nWHERE {PARTITION} = {self.text(version.fingerprints.get(spec.name, ''))}"

    def files(self, paths: list[str]) -> str:
        if found := re.search(r"[*?\[\]{}\\]", paths[0]):
            raise UsageError(
                f"Spark would take the {found[0]} in {paths[0]} for a pattern. Rename that folder, "
                "or use --dialect duckdb."
            )
        return "\nUNION ALL ".join(f"SELECT * FROM parquet.{self.name(path)}" for path in paths)

    def unnested(self, values: str, place: str, value: str) -> str:
        return f"posexplode({values}) AS ({place}, {value})"

    def listed(self, value: str, order: str) -> str:
        pairs = f"sort_array(collect_list(named_struct('rank', {order}, 'kept', {value})))"
        return f"transform({pairs}, pair -> pair.kept)"

    def mapped(self, values: str, fields: dict[str, str]) -> str:
        struct = ", ".join(f"{self.text(name)}, {value}" for name, value in fields.items())
        return f"transform({values}, item -> named_struct({struct}))"


DIALECTS = {"duckdb": DuckDB(), "spark": Spark()}

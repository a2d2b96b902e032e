"""Statements that give DuckDB or Spark a version as flat views, read from the store in place."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pyarrow.compute as pc

from recorpus.deliver.sql.dialects import DIALECTS
from recorpus.deliver.sql.ids import write_ids
from recorpus.formats.limits import METADATA_DEPTH
from recorpus.plan.retractions import covered
from recorpus.store.derived import HEADERS, VOCABULARY
from recorpus.store.schemas import RETRACTIONS, TABLES
from recorpus.store.store import Snapshot
from recorpus.text import bm25


@dataclass(frozen=True)
class Views:
    version: int
    digest: str
    dialect: str
    views: list[str]
    statements: list[str]
    notices: list[str]

    def script(self) -> str:
        head = f"-- Version {self.version} (digest {self.digest[:12]}): {', '.join(self.views)}"
        lines = "\n".join([head, *(f"-- {notice}" for notice in self.notices)])
        return "".join([lines, "\n", *(f"\n{statement};\n" for statement in self.statements)])


def views(
    snapshot: Snapshot,
    dialect: str,
    ids: Path | None,
    opened: Callable[[], AbstractContextManager[Snapshot]],
) -> Views:
    """`snapshot` is the version as it was published. `opened` gives it without the documents that
    were retracted since, in tables that do not last, and is called only to write `ids`."""
    store, version, sql = snapshot.store, snapshot.version, DIALECTS[dialect]
    gone = covered(snapshot.manifest, store.retractions)
    # Then the stored vocabulary and graph draw on documents that must not show.
    outdated = bool(gone.any()) or VOCABULARY.name not in version.pins
    headers = None
    if version.recipe.header_tokens:
        headers = "stored" if HEADERS.name in version.pins else "purged"
    files: dict[str, str] = {}
    if ids:
        with opened() as current:
            files = write_ids(current, ids, with_vectors=headers == "purged")

    def table(name: str) -> str:
        return sql.table(store.snapshot() if name == RETRACTIONS.name else snapshot, TABLES[name])

    script = _Script()
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.get_template("views.sql").render(
        sql=sql,
        part=script.part,
        view=script.view,
        table=table,
        files=files,
        outdated=outdated,
        headers=headers,
        has_sidecars=snapshot.manifest["sidecar_metadata"].null_count < len(snapshot.manifest),
        json_member=_json_member(sql.repeat),
        bm25=bm25,
        chunk_count=pc.sum(snapshot.manifest["chunk_count"].filter(~gone)).as_py() or 0,
        length=version.totals["length"],
    )
    notices = []
    if outdated and not ids:
        lacking = "the graph, headers and embeddings" if headers == "purged" else "the graph"
        notices.append(
            f"These views leave out {lacking}, which drew on documents that have since been "
            "retracted. Pass --ids DIR to have that made again."
        )
    names, statements = list(script.views), list(script.views.values())
    return Views(version.number, version.digest, dialect, names, statements, notices)


class _Script:
    """Collects what the template defines."""

    def __init__(self) -> None:
        self._parts: dict[str, str] = {}
        self.views: dict[str, str] = {}

    def part(self, name: str, caller: Callable[[], str]) -> str:
        self._parts[name] = caller().strip()
        return ""

    def view(self, name: str, caller: Callable[[], str]) -> str:
        query, used = caller().strip(), list[str]()
        for part, text in reversed(self._parts.items()):
            if any(part in user for user in (query, *used)):
                used.insert(0, f"{part} AS (\n{text}\n)")
        if used:
            rest = f", {query.removeprefix('WITH ')}" if query.startswith("WITH ") else f"\n{query}"
            query = f"WITH {', '.join(used)}{rest}"
        self.views[name] = f"CREATE OR REPLACE TEMPORARY VIEW {name} AS\n{query}"
        return ""


def _json_member(repeat: str) -> str:
    """A regular expression for `"key": value`. The engines' own JSON functions would merge nested
    objects, or spell numbers and spaces in another way than the export does."""
    string = rf'"(?:[^"\\]|\\.){repeat}"'
    nested = ""
    for _ in range(METADATA_DEPTH + 1):
        nested = rf'|[\[{{](?:[^"\[\]{{}}]|{string}{nested}){repeat}[\]}}]'
    return rf'{string}: (?:[^"\[\]{{}},]|{string}{nested}){repeat}'

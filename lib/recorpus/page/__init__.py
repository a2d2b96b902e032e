"""A version's report as one HTML page, which runs no script and asks for nothing."""

import base64
import hashlib
import math
import os
from importlib.resources import files
from pathlib import Path

import jinja2
import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup

from recorpus.errors import UsageError
from recorpus.history.reading import opened
from recorpus.page import charts, core
from recorpus.page.changes import changes, savings
from recorpus.page.problems import problems
from recorpus.store.derived import VOCABULARY
from recorpus.store.store import Snapshot, Store
from recorpus.view.graph import ordered
from recorpus.view.profile import profile

_VERSIONS_CHARTED = 100
_TYPES_COLOURED = 5


def write_page(store: Store, file: Path, number: int | None = None) -> int:
    """Returns the version's number. A page that is being served is replaced at once."""
    if str(file).startswith("s3:/"):
        raise UsageError("A report goes to a local file. Copy it to S3 from there.")
    if file.suffix.lower() not in (".html", ".htm") or file.is_dir():
        raise UsageError(f"A report is a web page, so name a file that ends in .html, not {file}.")
    number = store.snapshot(number).version.number
    for source in store.snapshot().version.recipe.settings.sources.values():
        if file.resolve().is_relative_to(source.uri):
            raise UsageError(
                f"{file} lies in the source {source.uri}, so the next run would take the report "
                "for a document. Name a file outside it."
            )
    page = render(store, number)
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        partial.write_text(page, "utf-8", "backslashreplace")
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)
    return number


def render(store: Store, number: int | None = None) -> str:
    latest, published = store.snapshot().version, store.snapshot(number).version
    earlier = [version for version in store.versions() if version.number <= published.number]
    style = files(__name__).joinpath("page.css").read_text("utf-8")
    with opened(store, published.number) as snapshot:
        version = snapshot.version
        wide, narrow = core.picture(snapshot, 60, 1000, 600), core.picture(snapshot, 24, 340, 560)
        return _template().render(
            style=Markup(style),
            style_hash=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
            store=store.location.uri,
            version=version,
            latest=latest.number,
            previous=earlier[-2] if earlier[1:] else None,
            retracted_since=version.digest != published.digest,
            changes=changes(store, snapshot),
            problems=problems(store, snapshot.manifest, latest=version.number == latest.number),
            savings=savings(snapshot),
            versions=earlier,
            charted=min(len(earlier), _VERSIONS_CHARTED),
            charts=charts.history(earlier[-_VERSIONS_CHARTED:]),
            change_kinds=charts.CHANGE_KINDS,
            profile=profile(snapshot),
            long_terms=_long_terms(snapshot),
            wide=wide,
            narrow=narrow,
            types=core.common_types(wide.nodes, _TYPES_COLOURED) if wide else [],
            font=core.FONT,
        )


def _long_terms(snapshot: Snapshot) -> pa.Table:
    """The commonest of all are words like "the", which say nothing of a corpus."""
    long = (pc.utf8_length(pc.field("term")) >= 7) & (pc.field("occurrences") > 0)
    return ordered(snapshot.read(VOCABULARY).filter(long), "-occurrences", "term")


def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        number=_number, percent=_percent, duration=_duration, short=_short, pairs=_pairs
    )
    return templates.get_template("page.html")


def _number(value: int, noun: str = "", plural: str = "") -> str:
    return f"{value:,} {noun if value == 1 or not noun else plural or noun + 's'}".rstrip()


def _percent(share: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{math.floor(round(share * 1000, 6)) / 10:g}%"


def _duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.{1 if seconds >= 10 else 2}f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _short(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:g}"


def _pairs(rows: list[dict[str, object]], name: str, count: str) -> list[tuple[object, object]]:
    return [(row[name], row[count]) for row in rows]

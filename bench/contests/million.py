"""A million documents with the models off: a first build, an idle run and a 0.1% change."""

from bench import corpora
from bench.arena import Arena
from bench.process import by_turns, require
from bench.results import Result, Row
from bench.tools import MODELS_OFF, OURS, Recorpus
from bench.written import Written


def contest(arena: Arena, result: Result) -> None:
    count = arena.scaled(1_000_000, 1000)
    source = arena.corpus(f"million-{count}", corpora.notes(count))
    ours, edits, size = Recorpus(arena.folder / "million.store"), count // 1000, f"{count:,} files"

    built = ours.build(source, *MODELS_OFF, new=count)
    result.samples[work := f"First build, {size}, models off"] = {OURS: built}
    result.rows.append(Row(work, built.seconds))

    idle = by_turns({OURS: lambda: ours.run(outcome="unchanged", scanned=count)})
    result.samples[work := f"Idle run, {size}"] = idle
    result.rows.append(Row(work, idle[OURS].seconds, limit=15))

    tables = [Written(ours.store, table) for table in ("texts", "terms")]
    corpora.edit_notes(source, count, edits)
    changed = ours.run(updated=edits)
    result.samples[work := f"{edits:,} edits in {size}"] = {OURS: changed}
    result.rows.append(Row(work, changed.seconds))
    written, again = zip(*(table.rows() for table in tables), strict=True)
    require(min(written) >= edits, f"The logs show only {written} rows for {edits} edits.")
    result.rows.append(Row(f"{work}: texts and term counts rewritten", sum(again), "rows", limit=0))
    peak = max(sample.driver_mb for sample in (built, idle[OURS], changed))
    result.rows.append(Row(f"Driver's peak memory, {size}", peak, "MB", limit=2000))

"""The last step of whatever publishes: each sink in turn. None can fail it, or stop another."""

import json
from collections import Counter
from typing import Any

from recorpus.deliver import feed
from recorpus.deliver.sinks import standing
from recorpus.deliver.sinks.catch_up import CatchUp
from recorpus.deliver.sinks.watchdog import SinkFailed, Watchdog
from recorpus.errors import StoreBusy
from recorpus.progress import Progress
from recorpus.recipe.sinks import Sink
from recorpus.store.writer import Writer

_COUNTS = {"upserted": feed.UPSERT, "updated": feed.UPDATE, "deleted": feed.DELETE}


def deliver(writer: Writer, progress: Progress, *, published: bool = True) -> list[dict[str, Any]]:
    """How each sink stands afterwards, and the rows that it was sent.

    A command that has `published` must not claim to be cancelled, so it leaves its sinks behind.
    """
    store = writer.store
    sinks = store.snapshot().version.recipe.settings.sinks
    before = standing.notes(store)
    places = set(map(standing.place, sinks.values()))
    for name, note in before.items():
        if note["place"] not in places and note["version"]:
            progress.notice(
                f"The table that the sink {name} filled has left the recipe. It stays as it is, "
                "and no later retraction or purge will reach it."
            )
    notes = {name: before[name] for name in sinks if name in before}
    sent: dict[str, Counter[str]] = {name: Counter() for name in sinks}
    try:
        for name, sink in sinks.items():
            with progress.step("deliver"):
                notes[name], sent[name] = _deliver(
                    writer, progress, name, sink, notes.get(name, {})
                )
    except KeyboardInterrupt:
        if not published:
            raise
    if notes != before:
        writer.location.write(standing.NOTES, json.dumps(notes).encode())
    found = standing.standing(store)
    for each in found:
        each |= {count: sent[each["name"]][change] for count, change in _COUNTS.items()}
        if each["behind"]:
            progress.notice(f"The sink {each['name']} is behind: {each['error']}")
    return found


def _deliver(
    writer: Writer, progress: Progress, name: str, sink: Sink, last: dict[str, Any]
) -> tuple[dict[str, Any], Counter[str]]:
    version = writer.store.snapshot().version
    place = standing.place(sink)
    done = {"place": place, "identity": standing.identity(sink), "version": version.number}
    if (stamp := standing.stamp(sink)) and last == done | {"stamp": stamp}:
        return last, Counter()

    watchdog = Watchdog(name, sink, writer.lease.check)
    suspect = last.get("suspect", False)
    work, shown = CatchUp(writer.store, watchdog, suspect=suspect), 0

    def tick() -> None:
        nonlocal shown
        if shown != (shown := work.sent.total()):
            progress.advance(f"sink {name}", shown, max(shown, work.total), "rows")

    try:
        watchdog.watch(work, tick)
        note = done | {"stamp": standing.stamp(sink)}
    except SinkFailed as error:
        reached = last.get("version") if last.get("place") == place else None
        note = done | {"version": reached, "error": str(error), "suspect": suspect}
    try:
        writer.lease.check()
    except StoreBusy:  # A request of ours may have landed after the next holder's delivery.
        note |= {"error": "a run stalled while it delivered", "suspect": True}
    for message in watchdog.notices:
        progress.notice(f"The sink {name}: {message}.")
    return note, work.sent

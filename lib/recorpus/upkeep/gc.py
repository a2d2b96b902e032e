"""Applies a store's retention."""

from recorpus.store.store import Store
from recorpus.store.writer import Writer
from recorpus.upkeep import erasure
from recorpus.upkeep.collect import Collected, collect


def gc(
    store: Store, keep: int | None = None, *, erase: bool = False, spare_readers: bool = False
) -> Collected:
    store.snapshot()
    with Writer(store) as writer:
        erasure.resume(writer)
        keep = keep or store.snapshot().version.recipe.settings.retention.versions
        return collect(writer, store.versions()[-keep:], erase=erase, spare_readers=spare_readers)

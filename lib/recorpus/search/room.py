"""How large a version built-in search serves."""

import os
from contextlib import suppress
from pathlib import Path

from recorpus.errors import RecorpusError
from recorpus.store.versions import Version

MOST_CHUNKS = 10_000_000
_MEMORY_SHARE = 0.8
# Measured by bench/search.py. A word stands for its text and its share of the index.
_DOCUMENT_BYTES, _CHUNK_BYTES, _WORD_BYTES = 1000, 1400, 20
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def require_room(version: Version, *, resident: bool, floats: int = 0) -> None:
    """A `resident` searcher holds all texts and terms. `floats` are held for each chunk."""
    chunks = version.totals["chunks"]
    needed = version.totals["documents"] * _DOCUMENT_BYTES + chunks * (_CHUNK_BYTES + 4 * floats)
    needed += resident * version.totals["length"] * _WORD_BYTES
    if chunks > MOST_CHUNKS:
        reason = f"built-in search serves up to {MOST_CHUNKS:,}"
    elif needed > (room := memory() * _MEMORY_SHARE):
        reason = (
            f"searching them would take about {needed / 1e9:.1f} GB of memory, where this machine "
            f"can spare {room / 1e9:.1f} GB"
        )
    else:
        return
    raise RecorpusError(
        f"Version {version.number} has {chunks:,} chunks, and {reason}. Deliver it to pgvector, "
        "Qdrant or LanceDB and search there: see docs/sinks.md."
    )


def memory() -> int:
    """The machine's, or the container's if that is less."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for name in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(name).read_text()))
    return min(limits)

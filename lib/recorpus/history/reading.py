"""Opens a version for reading, without the documents that have been retracted since."""

import dataclasses
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from recorpus.plan.retractions import covered
from recorpus.store.derived import VOCABULARY
from recorpus.store.schemas import RESULTS
from recorpus.store.store import Snapshot, Store


@contextmanager
def opened(store: Store, number: int | None = None) -> Iterator[Snapshot]:
    """If the version held such a document, its corpus step is done again in a private copy."""
    snapshot = store.snapshot(number)
    gone = covered(snapshot.manifest, store.retractions)
    if not gone.any() and VOCABULARY.name in snapshot.version.pins:
        yield snapshot
        return

    from recorpus.machines import Machines
    from recorpus.progress import Progress
    from recorpus.publish import Draft, publish
    from recorpus.store.writer import Writer

    version = snapshot.version
    recipe = version.recipe.on_this_machine()
    draft = Draft(
        snapshot.manifest.filter(~gone), store.retractions[:0], recipe, version.fingerprints, {}
    )
    with tempfile.TemporaryDirectory(prefix="recorpus-") as folder:
        copy = Store(folder)
        with Writer(copy) as writer, Machines() as machines:
            for spec in RESULTS:
                for file in (files := snapshot.files(spec)):
                    copy.location.write(file.name, store.location.read(file.name) or b"")
                writer.commit(spec, files)
            made = publish(writer, machines, draft, Progress())
        yield Snapshot(
            copy,
            dataclasses.replace(version, digest=made.digest, pins=made.pins, totals=made.totals),
        )

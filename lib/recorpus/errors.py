"""Failures that users can act on. The type says what happens next; the message says what to do."""


class RecorpusError(Exception):
    """The command failed, and nothing was published."""

    exit_code = 1


class UsageError(RecorpusError):
    """The command line or the settings are wrong."""

    exit_code = 2


class StoreBusy(RecorpusError):
    """Another run holds the store."""

    exit_code = 4


class BadContent(Exception):
    """A file's bytes cannot be parsed. Final until the bytes or their parser change.

    The message is stored, so it depends on the bytes alone and quotes none of them.
    """


class Unreadable(Exception):
    """A file cannot be read just now. It keeps its last good content, and the next run retries."""


class DamagedStore(RecorpusError):
    """A file that the store's tables name is missing, or does not hold what was written."""

    def __init__(self, file: str, problem: str) -> None:
        super().__init__(file, problem)
        self.file, self.problem = file, problem

    def __str__(self) -> str:
        return (
            f"The store is damaged: {self.file or 'it'} {self.problem}. "
            "`recorpus verify --repair` computes again only what is lost."
        )

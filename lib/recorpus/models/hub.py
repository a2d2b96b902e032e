"""Snapshots of hub models, kept in the Hugging Face cache that other tools share."""

import re
from contextlib import suppress
from logging import ERROR
from pathlib import Path

from recorpus.errors import UsageError
from recorpus.models import files

_COMMIT = re.compile(r"[0-9a-f]{40}")
_PATIENCE_SECONDS = 10


def snapshot(name: str, revision: str | None, *, download: bool) -> Path:
    """The folder of a model's files. Its name is the commit hash."""
    local = cached(name, revision)
    if local and (not download or (local.name == revision and _receipt(local).exists())):
        return local
    if not download:
        raise UsageError(f"The model {name} has not been downloaded to this machine yet.")
    try:
        return fetch(name, revision)
    except UsageError:
        if local:
            return local
        raise


def cached(name: str, revision: str | None) -> Path | None:
    """The snapshot that this machine holds, if it is usable. Asks nothing of the network."""
    repository, commit = _repository(name), revision or "main"
    if not _COMMIT.fullmatch(commit):
        try:
            commit = (repository / "refs" / commit).read_text().strip()
        except OSError:
            return None
    folder = repository / "snapshots" / commit
    return None if files.lacking(files.names_in(folder)) else folder


def fetch(name: str, revision: str | None) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils import logging
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.set_verbosity(ERROR)
    disable_progress_bars()
    label = f"{name} at revision {revision}" if revision else name
    try:
        info = HfApi().model_info(name, revision=revision, timeout=_PATIENCE_SECONDS)
        names = [file.rfilename for file in info.siblings or []]
        if absent := files.lacking(names):
            raise UsageError(f"The model {label} cannot be used: it has no {', '.join(absent)}.")
        for file in files.wanted(names):
            hf_hub_download(name, file, revision=info.sha)
    except UsageError:
        raise
    # The client raises the errors of whichever HTTP library its version is built on.
    except Exception as error:
        if isinstance(error, HfHubHTTPError) and error.response.status_code in (401, 403, 404):
            raise UsageError(
                f"The model {label} is not a folder, and the hub does not offer it. "
                "Check the name, and set HF_TOKEN if the model is private or gated."
            ) from error
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise UsageError(f"Cannot download the model {label}: {reason}") from error
    folder = _repository(name) / "snapshots" / str(info.sha)
    with suppress(OSError):
        _receipt(folder).parent.mkdir(exist_ok=True)
        _receipt(folder).touch()
        # The client records a branch's commit only when it is asked for the branch by name.
        if revision is None:
            (_repository(name) / "refs").mkdir(exist_ok=True)
            (_repository(name) / "refs" / "main").write_text(folder.name)
    return folder


def _repository(name: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


def _receipt(folder: Path) -> Path:
    """Marks a snapshot as whole: another tool, or a killed run, may have fetched only part."""
    return folder.parent.parent / ".recorpus" / folder.name

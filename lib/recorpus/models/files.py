"""Which of a model's files matter, and what they hold."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from recorpus.errors import UsageError
from recorpus.models.devices import cache_folder

TOKENIZER = ("tokenizer.json", "tokenizer_config.json", "sentence_bert_config.json")
_NETWORK = (
    "config.json",
    "encoder_config/config.json",
    "chat_template.jinja",
    "modules.json",
    "[0-9]*_*/config.json",
    "[0-9]*_*/model.safetensors",
)
# Prompts are read from these and then belong to the recipe, so they stay out of the digest.
_PROMPTS = ("config_sentence_transformers.json", "README.md")
_SAFETENSORS = ("model.safetensors", "model-*-of-*.safetensors", "model.safetensors.index.json")
_PICKLES = ("pytorch_model.bin", "pytorch_model-*-of-*.bin", "pytorch_model.bin.index.json")
_WORTH_REMEMBERING = 8 << 20


def names_in(folder: Path) -> list[str]:
    paths = (*folder.glob("*"), *folder.glob("*/*"))
    return [path.relative_to(folder).as_posix() for path in paths if path.is_file()]


def weights(names: list[str]) -> list[str]:
    return _matching(names, _SAFETENSORS) or _matching(names, _PICKLES)


def deciding(names: list[str]) -> list[str]:
    """The files that decide a model's output."""
    return _matching(names, TOKENIZER + _NETWORK) + weights(names)


def wanted(names: list[str]) -> list[str]:
    """The files to download."""
    return _matching(names, _PROMPTS) + deciding(names)


def lacking(names: list[str]) -> list[str]:
    """What a model cannot do without, and these files do not include."""
    absent = [name for name in ("config.json", "tokenizer.json") if name not in names]
    return absent if weights(names) else [*absent, "model.safetensors"]


def read_json(path: Path) -> Any:
    """A settings file's content. An absent file sets nothing."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the model file {path}: {error}") from error


def digest(folder: Path, names: Iterable[str]) -> str:
    """The identity of those of the named files that exist, wherever they lie."""
    present = sorted(name for name in names if (folder / name).is_file())
    try:
        hashes = [(name, _file_hash(folder / name)) for name in present]
    except OSError as error:
        raise UsageError(f"Cannot read the model in {folder}: {error}") from error
    return digest_of(hashes)


def digest_of(value: object) -> str:
    """Not by blake3, so that the models run on a machine that has only torch and transformers."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _matching(names: list[str], patterns: tuple[str, ...]) -> list[str]:
    return sorted(name for name in names if any(fnmatchcase(name, p) for p in patterns))


def _file_hash(path: Path) -> str:
    """Hashing weights would be most of a search's start-up, so it is done once per file state."""
    stat = path.stat()
    state = (str(path.resolve()), stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
    note = cache_folder() / "hashes" / hashlib.sha256(repr(state).encode()).hexdigest()
    with suppress(OSError):
        return os.readlink(note)
    with path.open("rb") as file:
        value = hashlib.file_digest(file, "sha256").hexdigest()
    if stat.st_size >= _WORTH_REMEMBERING:
        # A link is created whole or not at all, whoever else writes and whenever we are killed.
        with suppress(OSError):
            note.parent.mkdir(parents=True, exist_ok=True)
            note.symlink_to(value)
    return value

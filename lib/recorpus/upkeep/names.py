"""Finds the documents that a PATH argument names."""

import difflib
import os
import unicodedata
from collections.abc import Collection, Mapping, Sequence

from recorpus.errors import UsageError
from recorpus.recipe.settings import Source
from recorpus.sources.listing import path_text


def resolve(
    arguments: Sequence[str], known: Collection[str], sources: Mapping[str, Source], what: str
) -> list[str]:
    """Each argument is a document or a folder: `path`, `source:path`, or its place on disk or S3.

    `known` and the result hold `source/path`.
    """
    spelled = {name: unicodedata.normalize("NFC", name) for name in known}
    found: set[str] = set()
    for argument in arguments:
        for candidates in _readings(argument, {name.partition("/")[0] for name in known}, sources):
            if matches := _matches(candidates, spelled):
                break
        else:
            paths = [name.partition("/")[2] for name in known]
            close = difflib.get_close_matches(argument, paths[:20_000], 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise UsageError(f"{argument} is not {what}.{hint}")
        if len(owners := sorted({name.partition("/")[0] for name in matches})) > 1:
            raise UsageError(
                f"{argument} is in several sources. Say which, as in {owners[0]}:{argument}"
            )
        found.update(matches)
    return sorted(found)


def _readings(argument: str, owners: set[str], sources: Mapping[str, Source]) -> list[list[str]]:
    """What an argument may mean, the likeliest first."""
    text = argument if argument.isascii() else path_text(os.fsencode(argument))
    source, colon, path = text.partition(":")
    place = text if "://" in text else os.path.realpath(argument)
    return [
        [f"{owner}/{text.removeprefix('./')}" for owner in owners],
        [f"{source}/{path}"] if colon else [],
        [
            name + place[len(s.uri) :]
            for name, s in sources.items()
            if place.startswith(s.uri + "/")
        ],
    ]


def _matches(candidates: list[str], spelled: Mapping[str, str]) -> list[str]:
    if exact := [name for name in candidates if name in spelled]:
        return exact
    # An empty path would name a whole source, which is more likely a slip in a script.
    wanted = {
        unicodedata.normalize("NFC", name).rstrip("/")
        for name in candidates
        if name.partition("/")[2].strip("/")
    }
    folders = tuple(name + "/" for name in wanted)
    return [name for name, nfc in spelled.items() if nfc in wanted or nfc.startswith(folders)]

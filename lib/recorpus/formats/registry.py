"""Which formats exist, which names they go by, and what decides each one's output."""

import re
import sys
from dataclasses import dataclass
from functools import cache

from recorpus.errors import UsageError
from recorpus.hashing import fingerprint


@dataclass(frozen=True)
class Format:
    """A parser: the function `read` in `module`.

    Raise `rules` with any change of output. The next run then reads that format's files again.
    """

    module: str
    rules: int
    suffixes: str
    libraries: tuple[str, ...]
    uses_ocr: bool = False
    has_attachments: bool = False

    @property
    def is_text(self) -> bool:
        return _DECODERS[0] in self.libraries


_PLAIN = """
    txt text log adoc asciidoc org tex bib srt vtt
    bash bat c cc cjs clj cmake cpp cs css cu cxx dart erl ex exs go gradle graphql groovy h hcl hpp
    hs java jl js jsx kt kts lua m mjs php pl proto ps1 py pyi r rb rs scala scss sh sql svelte
    swift tf ts tsx vb vue zig zsh
    cfg conf ini properties toml yaml yml
"""

_DECODERS = ("chardet", "chardetng-py")

FORMATS: dict[str, Format] = {
    "csv": Format("csv", 1, "csv", _DECODERS),
    "docx": Format("docx", 2, "docx docm dotx dotm", ("lxml",)),
    "eml": Format("eml", 1, "eml", (*_DECODERS, "python"), uses_ocr=True, has_attachments=True),
    "html": Format("html", 1, "html htm xhtml", (*_DECODERS, "lxml")),
    "image": Format("image", 1, "png jpg jpeg tif tiff bmp gif webp", (), uses_ocr=True),
    "json": Format("json", 1, "json jsonl ndjson", _DECODERS),
    "markdown": Format("markdown", 1, "md markdown mdown mdx", (*_DECODERS, "pyyaml")),
    "metadata": Format("sidecar", 1, "", _DECODERS),
    "ods": Format("ods", 1, "ods ots", ("lxml",)),
    "pdf": Format("pdf", 1, "pdf", ("pypdfium2",), uses_ocr=True),
    "pptx": Format("pptx", 2, "pptx pptm ppsx ppsm potx", ("lxml",)),
    "rst": Format("rst", 1, "rst", _DECODERS),
    "text": Format("text", 1, _PLAIN, _DECODERS),
    "tsv": Format("tsv", 1, "tsv tab", _DECODERS),
    "xls": Format("xls", 2, "xls xlt", ("xlrd",)),
    "xlsx": Format("xlsx", 2, "xlsx xlsm xltx xltm", ("lxml",)),
    "xml": Format("xml", 1, "xml", (*_DECODERS, "lxml")),
}

# The recognition models ship inside rapidocr, so its version names them too.
OCR_LIBRARIES = ("rapidocr", "onnxruntime", "pillow")

_BY_SUFFIX = {suffix: name for name, spec in FORMATS.items() for suffix in spec.suffixes.split()}
LITTER = (
    r"(^|/)(\.ds_store|\.directory|\.localized|desktop\.ini|(eh)?thumbs\.db|#([^/]*#)?)$"
    r"|(^|/)(~\$|\.~lock\.|\._|\.#)[^/]*$"
    r"|(~|\.sw[pox]|\.tmp|\.crdownload|\.part|:zone\.identifier)$"
)
"""Paths, in lower case, of the files that programs leave for themselves. Arrow can match it too."""


def format_of(name: str) -> str | None:
    """The built-in format that a file's name claims, if any."""
    return _BY_SUFFIX.get(suffix_of(name))


def suffix_of(name: str) -> str:
    _, dot, suffix = name.rpartition(".")
    return suffix.lower() if dot else ""


def is_litter(name: str) -> bool:
    """Whether a program left this file for itself. `name` has no folder in it."""
    return bool(re.search(LITTER, name.lower().replace("\n", " ")))  # `$` would match before it.


def parser_fingerprint(format: str, ocr: bool) -> str:
    """Changes whenever the same bytes of this format might parse differently."""
    spec = FORMATS[format]
    libraries = spec.libraries + (OCR_LIBRARIES if ocr and spec.uses_ocr else ())
    attached = [
        parser_fingerprint(name, ocr)
        for name, other in FORMATS.items()
        if spec.has_attachments and other.suffixes and not other.has_attachments
    ]
    return fingerprint(format, spec.rules, {name: _version(name) for name in libraries}, attached)


@cache
def _version(library: str) -> str:
    from importlib import metadata

    if library == "python":
        return f"{sys.version_info.major}.{sys.version_info.minor}"
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        if library in OCR_LIBRARIES:
            raise UsageError(
                f"formats.ocr is on, but {library} is missing. Run: pip install 'recorpus[ocr]'"
            ) from None
        raise UsageError(f"{library} is missing. Install recorpus again.") from None

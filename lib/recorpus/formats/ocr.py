"""Reads the text in a picture. The engine and its models come with the `ocr` extra."""

from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from recorpus.errors import UsageError
from recorpus.formats.page_layout import page_text
from recorpus.formats.page_pieces import Piece

if TYPE_CHECKING:
    from PIL.Image import Image

NEEDS_OCR = "set formats.ocr to read text from pictures"

# The engine draws its boxes with a margin, of about this share of their height on each side.
_MARGIN = 0.1
_LEGIBLE = 0.5
# Text that is upside down reads as nonsense with a score of about 0.75.
_SURE = 0.9
_UPRIGHT_SHARE = 0.6


class _Reading(NamedTuple):
    lines: list[Piece]
    # Counts of characters.
    sure: int
    seen: int


def recognise(picture: "Image") -> str:
    """The text, whichever way up the page went through the scanner."""
    picture = picture.convert("RGB")
    readings = []
    for degrees in (0, 180, 90, 270):
        readings.append(_read(picture.rotate(degrees, expand=True)))
        if readings[-1].sure >= _UPRIGHT_SHARE * readings[-1].seen:
            break
    return page_text(max(readings, key=lambda reading: reading.sure).lines)


def _read(picture: "Image") -> _Reading:
    found = _engine()(picture)
    lines, sure, seen = [], 0, 0
    if getattr(found, "txts", None):
        for corners, text, score in zip(found.boxes, found.txts, found.scores, strict=True):
            (left, top), (right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
            seen += len(text)
            sure += len(text) * (score >= _SURE and right - left > bottom - top)
            if score >= _LEGIBLE and text.strip():
                margin = _MARGIN * min(bottom - top, right - left)
                top, bottom = top + margin, bottom - margin
                lines.append(Piece(text, left + margin, top, right - margin, bottom, bottom - top))
    return _Reading(lines, sure, seen)


@cache
def _engine() -> Any:
    try:
        from rapidocr import RapidOCR
    except ImportError as error:
        raise UsageError(f"formats.ocr needs: pip install 'recorpus[ocr]' ({error})") from error
    # Workers already fill the cores, and one thread sums in one order on every machine.
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": 0.0,
            # It turns single lines over, and garbles the upright ones that it takes for turned.
            "Global.use_cls": False,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )

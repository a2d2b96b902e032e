"""Reads the text in a picture. The engine and its models come with the `ocr` extra."""

from functools import cache
from typing import TYPE_CHECKING, Any

from recorpus.errors import UsageError
from recorpus.formats.page_layout import page_text
from recorpus.formats.page_pieces import Piece

if TYPE_CHECKING:
    from PIL.Image import Image

NEEDS_OCR = "set formats.ocr to read text from pictures"

# The engine draws its boxes with a margin, of about this share of their height on each side.
_MARGIN = 0.1


def recognise(picture: "Image") -> str:
    found = _engine()(picture.convert("RGB"))
    if not getattr(found, "txts", None):
        return ""
    pieces = []
    for corners, text in zip(found.boxes, found.txts, strict=True):
        (left, top), (right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
        margin = _MARGIN * (bottom - top)
        top, bottom = top + margin, bottom - margin
        pieces.append(Piece(text, left + margin, top, right - margin, bottom, bottom - top))
    return page_text(pieces)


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
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )

"""The words of a PDF page with their places, as PDFium finds them."""

import math
import re
from collections import defaultdict
from typing import Any

from pypdfium2 import raw

from recorpus.formats.page_layout import BREAKING_HYPHEN
from recorpus.formats.page_pieces import Piece

_TOUCHING = 0.1
_TINY = 1.5
_LINE = re.compile(rf"[^\r\n{BREAKING_HYPHEN}]++{BREAKING_HYPHEN}?")
_WORD = re.compile(r"\S+")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_GLYPHS = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
# The bullets of the Symbol and Wingdings fonts.
_GLYPHS |= {"\uf0b7": "•", "\uf0a7": "•"}
_GLYPH = re.compile(f"[{''.join(_GLYPHS)}]")


def words_by_direction(page: Any, unseen: list[str]) -> list[list[Piece]]:
    """The words that run each way, turned upright. The commonest direction comes first.

    `unseen` gains the lines whose end is not drawn, or is too small to read.
    """
    text_page = page.get_textpage()
    handle, text = text_page.raw, _characters(text_page)
    mirrored = 3 * sum(map(len, _RIGHT_TO_LEFT.findall(text))) > len(text)
    turned: dict[int, list[Piece]] = defaultdict(list)
    first, last, measure = raw.FS_RECTF(), raw.FS_RECTF(), raw.FPDFText_GetLooseCharBox
    for line in _LINE.finditer(text):
        turns = None
        for word in _WORD.finditer(text, *line.span()):
            start, end = word.span()
            if turns is None:
                turns = round(raw.FPDFText_GetCharAngle(handle, start) / (math.pi / 2)) % 4
            measure(handle, start, first)
            measure(handle, end - 1, last)
            left, right = min(first.left, last.left), max(first.right, last.right)
            top, bottom = -max(first.top, last.top), -min(first.bottom, last.bottom)
            for _ in range(turns):
                left, top, right, bottom = top, -right, bottom, -left
            if mirrored:
                left, right = -right, -left
            piece, pieces = Piece(word[0], left, top, right, bottom, bottom - top), turned[turns]
            if start == line.start() and pieces and _touches(pieces[-1], piece):
                pieces[-1].absorb(piece, "")
            else:
                pieces.append(piece)
        if turns is not None:
            mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(handle, start))
            if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or 0 < bottom - top < _TINY:
                unseen.append(line[0])
    text_page.close()
    return sorted(turned.values(), key=len, reverse=True)


def _touches(last: Piece, piece: Piece) -> bool:
    """PDFium may end a line inside a word, where the font changes. A note's number stays apart."""
    near = _TOUCHING * piece.height
    return (
        abs(piece.left - last.right) < near
        and last.is_level_with(piece)
        and not (piece.text[0].isdigit() and last.text[-1].isalpha())
    )


def readable(text: str) -> str:
    """Without the codes of glyphs that have no Unicode value, and with ligatures spelled out."""
    return _GLYPH.sub(lambda glyph: _GLYPHS[glyph[0]], _CONTROL.sub("", text))


def _characters(text_page: Any) -> str:
    """One character for each of PDFium's indexes."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range() if count > 0 else ""
    # The quick call leaves some characters out, and gives surrogate pairs as one.
    if len(text) != count:
        codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(count))
        text = "".join([chr(code) if code <= 0x10FFFF else "\0" for code in codes])
    return text.replace("\x02", BREAKING_HYPHEN)

"""Turns the placed text of a page into paragraphs and tables, in reading order.

The order in which a page is drawn is nearly always the order to read it in, so it is kept except
where the geometry contradicts it. Distances are measured in line heights.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile, zip_longest
from statistics import median_low

from recorpus.formats.page_pieces import Line, Piece
from recorpus.formats.page_tables import find_tables
from recorpus.formats.tables import paragraphs, table_text

# Stands for a hyphen at the end of a line, which may or may not belong to the word.
BREAKING_HYPHEN = "\ufffe"

_CELL_GAP = 0.75
_WRAP_GAP = 0.25
_PARAGRAPH_GAP = 0.35
_BLOCK_GAP = 3
_MOST_WRAPPED_LINES = 6
_LONGEST_TITLE = 250
# Ordering is quadratic. A page of more blocks is a map or a plan, with no order to find.
_MOST_BLOCKS = 300

_BULLET = re.compile(r"[^\w\s]|\(?\w{1,3}[.)]")
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*+){BREAKING_HYPHEN}\s?(?=(\w*))")


def page_text(words: Iterable[Piece]) -> str:
    """The text of upright words, given in the order they were drawn."""
    ordered = _in_reading_order(_blocks(_lines(_phrases(words))))
    # Lines that were drawn apart may now follow each other.
    blocks = _blocks([line for block in ordered for line in block.lines])
    text = paragraphs(paragraph for block in blocks for paragraph in _paragraphs(block.lines))
    if BREAKING_HYPHEN not in text:
        return text
    lower = text.lower()

    def mend(word: re.Match[str]) -> str:
        compound = not word[2][:1].islower() or f"{word[1]}-{word[2]}".lower() in lower
        return word[1] + "-" * compound

    return _BROKEN_WORD.sub(mend, text)


def headline(words: list[Piece]) -> str:
    """The first run of the largest text, if that stands out from the rest as a title does."""
    heights = [word.height for word in words if word.text[0].isalpha() and len(word.text) > 1]
    if not heights or max(heights) < 1.2 * median_low(heights):
        return ""
    least = 0.95 * max(heights)
    large = takewhile(lambda w: w.height > least, dropwhile(lambda w: w.height <= least, words))
    title = " ".join(word.text for word in large).replace(BREAKING_HYPHEN + " ", "")
    return title if len(title) <= _LONGEST_TITLE else ""


def _phrases(words: Iterable[Piece]) -> list[Piece]:
    """Joins the words that only a space separates."""
    phrases: list[Piece] = []
    for word in words:
        if phrases and (last := phrases[-1]).is_level_with(word):
            gap = max(word.left - last.right, last.left - word.right)
            height = max(word.height, last.height)
            # Tall glyphs can reach into the next line, which starts far back.
            is_near = gap < _CELL_GAP * height and (
                gap > -height or abs(word.bottom - last.bottom) < _WRAP_GAP * height
            )
            if is_near or (0 < gap < 3 * height and _BULLET.fullmatch(last.text)):
                last.absorb(word)
                continue
        phrases.append(word)
    return phrases


def _lines(phrases: list[Piece]) -> list[Line]:
    """Puts phrases side by side. A table row is one line, even if its cells wrap."""
    lines: list[Line] = []
    for phrase in phrases:
        line = lines[-1] if lines else []
        if (
            len(line) > 1
            and line[-2].right < phrase.left
            and _is_under(line[-1], phrase, _WRAP_GAP)
        ):
            line[-1].absorb(phrase)
        elif line and (count := _lines_beside(lines, phrase)):
            row = lines[-count]
            for [continuation] in lines[len(lines) - count + 1 :]:
                row[-1].absorb(continuation)
            lines[-count:] = [[*row, phrase]]
        else:
            lines.append([phrase])
    return lines


def _lines_beside(lines: list[Line], phrase: Piece) -> int:
    """How many of the last lines make up the row that this phrase carries on to the right."""
    recent = lines[: -_MOST_WRAPPED_LINES - 1 : -1]
    for count, (line, above) in enumerate(zip_longest(recent, recent[1:]), 1):
        if line[-1].right > phrase.left:
            break
        if any(piece.is_level_with(phrase) for piece in line):
            return count
        if len(line) > 1 or not above or not _is_under(above[-1], line[0], 2 * _WRAP_GAP):
            break
    return 0


def _is_under(above: Piece, piece: Piece, gap: float) -> bool:
    return above.overlaps_across(piece) and abs(piece.top - above.bottom) < gap * piece.height


@dataclass(slots=True)
class _Block:
    lines: list[Line]
    box: Piece


def _blocks(lines: list[Line]) -> list[_Block]:
    """Runs of lines that go down one column."""
    blocks: list[_Block] = []
    for line in lines:
        box = Piece.around(line)
        if blocks and _continues(blocks[-1], line, box):
            blocks[-1].lines.append(line)
            blocks[-1].box = Piece.around([blocks[-1].box, box])
        else:
            blocks.append(_Block([line], box))
    return blocks


def _continues(block: _Block, line: Line, box: Piece) -> bool:
    height, last = line[0].height, block.lines[-1]
    in_table = len(line) > 1 or len(last) > 1
    return (
        -height / 2 < box.top - block.box.bottom < _BLOCK_GAP * height
        and box.overlaps_across(block.box)
        # A column that starts under the right half of a title is not part of the title.
        and (in_table or box.left - block.box.left < 2 * _BLOCK_GAP * height)
    )


def _in_reading_order(blocks: list[_Block]) -> Iterator[_Block]:
    if len(blocks) > _MOST_BLOCKS:
        yield from blocks
        return
    waiting = {
        index: {other for other, earlier in enumerate(blocks) if _precedes(earlier.box, block.box)}
        for index, block in enumerate(blocks)
    }
    bottoms = sorted(block.box.bottom for block in blocks)
    last, foot = -1, bottoms[-2] if len(bottoms) > 1 else 0
    while waiting:
        ready = [index for index, before in waiting.items() if not before] or list(waiting)
        # A footer waits for all that is above it, in whichever column.
        top = min(blocks[index].box.top for index in ready)
        ready = [index for index in ready if blocks[index].box.top <= max(top, foot)]
        last = next((index for index in ready if index > last), ready[0])
        del waiting[last]
        for before in waiting.values():
            before.discard(last)
        yield blocks[last]


def _precedes(first: Piece, second: Piece) -> bool:
    if first.overlaps_across(second):
        return first.top < second.top and first.bottom <= second.top + second.height / 2
    return first.left < second.left and first.top < second.bottom and second.top < first.bottom


def _paragraphs(lines: list[Line]) -> Iterator[str]:
    for run in find_tables(lines):
        if run.rows:
            yield table_text(run.rows)
        else:
            yield from _prose(run.lines)


def _prose(lines: list[Line]) -> Iterator[str]:
    gaps = [below[0].top - above[0].bottom for above, below in pairwise(lines)]
    usual = min(median_low(gaps), lines[0][0].height) if gaps else 0
    paragraph: list[str] = []
    for gap, line in zip([usual, *gaps], lines, strict=True):
        if gap - usual > _PARAGRAPH_GAP * line[0].height:
            yield "\n".join(paragraph)
            paragraph = []
        paragraph.append(" ".join([piece.text for piece in line]))
    yield "\n".join(paragraph)

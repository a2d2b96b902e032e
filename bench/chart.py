"""The ratios of time as an SVG chart. Its colours are mid-tones, legible on white and on black."""

import math
from xml.sax.saxutils import escape

from bench.results import Row
from bench.tables import number

_WIDTH, _LEFT, _RIGHT, _TOP, _STEP = 880, 370, 810, 62, 38
_INK, _FASTER, _SLOWER = "#777f8a", "#2f81f7", "#d9730d"


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y}" {style}>{escape(words)}</text>'


def chart(rows: list[Row]) -> str:
    rows = [row for row in rows if row.ratio and row.unit in ("s", "ms", "tokens/s")]
    ratios = [1, *(row.ratio for row in rows)]
    low, high = math.log10(min(ratios)), math.log10(max(2, *ratios))
    bottom = _TOP + _STEP * len(rows)

    def x(ratio: float) -> float:
        return _LEFT + (_RIGHT - _LEFT) * (math.log10(ratio) - low) / (high - low)

    title = "How many times as fast recorpus is as the alternative named (log scale)"
    parts = [f"<title>{title}</title>", _text(8, 22, title, 'font-size="16" font-weight="600"')]
    for tick in (step * 10.0**power for power in range(-3, 5) for step in (1, 3)):
        if low <= math.log10(tick) <= high:
            line = f'M{x(tick):.1f} {_TOP - 6}V{bottom}" opacity="{1 if tick == 1 else 0.25}'
            parts.append(f'<path stroke="{_INK}" d="{line}"/>')
            parts.append(_text(x(tick), _TOP - 12, f"{tick:g}x", 'text-anchor="middle"'))
    for n, row in enumerate(rows):
        y, colour = _TOP + _STEP * n, _FASTER if row.ratio >= 1 else _SLOWER
        start, end = sorted((x(1), x(row.ratio)))
        detail = f"{number(row.ours)} {row.unit}; {row.rival}: {number(row.theirs)} {row.unit}"
        parts += [
            _text(_LEFT - 14, y + 14, row.work, 'text-anchor="end" font-weight="600"'),
            _text(_LEFT - 14, y + 29, detail, 'text-anchor="end" font-size="11.5"'),
            f'<rect x="{start:.1f}" y="{y + 7}" width="{end - start:.1f}" height="20" rx="2" '
            f'fill="{colour}"/>',
            _text(end + 6, y + 22, f"{number(row.ratio)}x", f'fill="{colour}" font-weight="600"'),
        ]
    size = f'width="{_WIDTH}" height="{bottom + 8}" viewBox="0 0 {_WIDTH} {bottom + 8}"'
    font = f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{_INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {font}>'
    return "\n".join([opening, *parts, "</svg>\n"])

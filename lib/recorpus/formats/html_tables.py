"""An HTML table as rows, or, where it only lays a page out, as the blocks inside it."""

from typing import NamedTuple

from recorpus.formats.tables import table_text

# Browsers cap a span here.
_MOST_COLUMNS = 1000
_LONG_CELL = 1000


class Block(NamedTuple):
    text: str
    heading: int = 0
    is_table: bool = False


class _Cell(NamedTuple):
    blocks: list[Block]
    is_header: bool
    columns: int
    rows: int


class Table:
    def __init__(self, is_layout: bool) -> None:
        self._is_layout = is_layout
        self._rows: list[list[_Cell]] = [[]]
        # A caption, or stray text, which browsers show above the table.
        self._above: list[Block] = []
        self.current = self._above

    def start_cell(self, is_header: bool, attributes: dict[str, str]) -> None:
        self.current = []
        columns = rows = 1
        if attributes:
            columns = min(_span(attributes.get("colspan", "")), _MOST_COLUMNS)
            rows = _span(attributes.get("rowspan", ""))
        self._rows[-1].append(_Cell(self.current, is_header, columns, rows))

    def end_cell(self, ends_row: bool) -> None:
        self.current = self._above
        if ends_row and self._rows[-1]:
            self._rows.append([])

    def blocks(self) -> list[Block]:
        cells = [cell for row in self._rows for cell in row]
        inside = [block for cell in cells for block in cell.blocks]
        has_headers = any(cell.is_header for cell in cells)
        if (
            self._is_layout
            or all(len(row) < 2 for row in self._rows)
            or (not has_headers and any(map(_holds_a_page, cells)))
        ):
            return self._above + inside
        text = self._text()
        return [*self._above, Block(text, is_table=True)] if text else self._above

    def _text(self) -> str:
        rows: list[list[str]] = []
        nested: dict[int, list[str]] = {}
        covered_until: dict[int, int] = {}
        for number, row in enumerate(self._rows):
            texts: list[str] = []
            for cell in row:
                while covered_until.get(len(texts), 0) > number:
                    texts.append("")
                if cell.rows > 1:
                    columns = range(len(texts), len(texts) + cell.columns)
                    covered_until |= dict.fromkeys(columns, number + cell.rows)
                texts.append(" ".join([block.text for block in cell.blocks if not block.is_table]))
                texts += [""] * (cell.columns - 1)
                if inner := [block.text for block in cell.blocks if block.is_table]:
                    nested.setdefault(number, []).extend(inner)
            rows.append(texts)
        return table_text(rows, nested)


def _holds_a_page(cell: _Cell) -> bool:
    return any(block.heading for block in cell.blocks) or (
        len(cell.blocks) > 2 and sum(len(block.text) for block in cell.blocks) > _LONG_CELL
    )


def _span(value: str) -> int:
    value = value.strip()[:9]
    return max(int(value), 1) if value.isdecimal() else 1

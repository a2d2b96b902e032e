"""The text of DrawingML, which docx, xlsx and pptx share: shapes, tables, charts and SmartArt."""

from collections.abc import Iterator

from recorpus.formats import limits
from recorpus.formats.markup import Element, child, local_name, text_of
from recorpus.formats.number_formats import number_format, show
from recorpus.formats.package import Package
from recorpus.formats.tables import table_text


def drawing_blocks(package: Package, part: str, element: Element) -> Iterator[str]:
    """A block of text for each shape under `element`, in the order they are drawn."""
    match local_name(element):
        case "txBody":
            yield shape_text(element)
        case "tbl":
            yield table_text(map(_cells, element.iterchildren("{*}tr")))
        case "chart" if (name := package.target(part, element)) in package:
            yield from _chart(package.tree(name))
        case "relIds" if (name := package.target(part, element, "dm")) in package:
            points = package.tree(name).iter("{*}pt")
            yield "\n".join(text for point in points if (text := shape_text(child(point, "t"))))
        case "AlternateContent":
            for version in element:
                blocks = list(drawing_blocks(package, part, version))
                if any(blocks):
                    yield from blocks
                    break
        case "spPr" | "nvSpPr" | "style" | "extLst":
            pass
        case _:
            for inner in element:
                yield from drawing_blocks(package, part, inner)


def shape_text(body: Element | None) -> str:
    """A line for each paragraph and each soft line break."""
    if body is None:
        return ""
    lines = ("".join(_runs(paragraph)).strip() for paragraph in body.iterchildren("{*}p"))
    return "\n".join(filter(None, lines))


def _runs(element: Element) -> Iterator[str]:
    for inner in element:
        match local_name(inner):
            case "t":
                yield inner.text or ""
            case "br":
                yield "\n"
            # A slide's number is in its section. In the text, moving it would change chunks.
            case "fld" if inner.get("type") == "slidenum":
                pass
            case "rPr" | "pPr" | "endParaRPr" | "Fallback":
                pass
            case _:
                yield from _runs(inner)


def _cells(row: Element) -> list[str]:
    # A cell that a merge covers keeps its old text, unseen.
    return [
        ""
        if {cell.get("hMerge"), cell.get("vMerge")} & {"1", "true"}
        else shape_text(child(cell, "txBody"))
        for cell in row.iterchildren("{*}tc")
    ]


def _chart(chart: Element) -> Iterator[str]:
    """The titles, and the plotted values as a table with a column for each series."""
    for title in chart.iter("{*}title"):
        yield shape_text(child(title, "tx", "rich")) or " ".join(
            _values(child(title, "tx")).values()
        )
    series = list(chart.iter("{*}ser"))[: limits.COLUMNS]
    if not series:
        return
    columns = [_values(child(series[0], "cat")) or _values(child(series[0], "xVal"))]
    columns += [_values(child(one, "val")) or _values(child(one, "yVal")) for one in series]
    names = ["", *(" ".join(_values(child(one, "tx")).values()) for one in series)]
    indexes = sorted({index for column in columns for index in column})
    yield table_text([names, *([column.get(i, "") for column in columns] for i in indexes)])


def _values(source: Element | None) -> dict[int, str]:
    if source is None:
        return {}
    if (literal := child(source, "v")) is not None:
        return {0: text_of(literal)}
    code = text_of(next(source.iter("{*}formatCode"), None))
    values: dict[int, str] = {}
    for point in source.iter("{*}pt"):
        value = text_of(child(point, "v"))
        values.setdefault(
            int(point.get("idx", 0)), show(value, number_format(code)) if code else value
        )
    return values

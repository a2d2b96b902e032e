"""Writes small files of each kind. Office XML is spelled out, since no library writes all of it."""

import io
import zipfile
from xml.sax.saxutils import escape, quoteattr

import xlwt
from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfgen.canvas import Canvas

from recorpus.formats import parse

OOXML = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{OOXML}/{path}"'
    for prefix, path in {
        "w": "wordprocessingml/2006/main",
        "p": "presentationml/2006/main",
        "a": "drawingml/2006/main",
        "c": "drawingml/2006/chart",
        "dgm": "drawingml/2006/diagram",
        "m": "officeDocument/2006/math",
        "mc": "markup-compatibility/2006",
        "r": "officeDocument/2006/relationships",
    }.items()
)


def text_of(format, data, ocr=False):
    data = data.encode() if isinstance(data, str) else data
    return "".join(section.text for section in parse(format, data, ocr).sections)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def root(tag, inner):
    return f'<{tag} xmlns="{OOXML}/spreadsheetml/2006/main" {NAMESPACES}>{inner}</{tag}>'


def package(main, content, linked=(), title=None):
    """`linked` holds (kind, name, content, linked) for each part. A link's id is the name."""
    parts = {}

    def add(name, content, linked):
        if name:
            parts[name] = content
        links = "".join(
            f'<Relationship Id="{part}" Type="{OOXML}/relationships/{kind}" Target="/{part}"/>'
            for kind, part, *_ in linked
        )
        parts[f"_rels/{name}.rels"] = f"<Relationships>{links}</Relationships>"
        for _, part, inner, more in linked:
            add(part, inner, more)

    core = f"<core><title>{title}</title><creator>Ada</creator></core>"
    properties = [("core-properties", "core.xml", core, ())] if title else []
    add("", "", [("officeDocument", main, content, linked), *properties])
    return zipped(parts)


def run(text):
    return f"<w:r><w:t>{escape(text)}</w:t></w:r>"


def paragraph(text, style=None, properties=""):
    style = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{style}{properties}</w:pPr>{run(text)}</w:p>"


def table(*rows):
    """A cell is its text, or its XML."""
    cells = (
        "".join(f"<w:tc>{c if '<' in c else paragraph(c)}</w:tc>" for c in row) for row in rows
    )
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def docx(body, title=None, **parts):
    linked = [(kind, f"{kind}.xml", root("w:part", xml), ()) for kind, xml in parts.items()]
    return package("document.xml", root("w:document", f"<w:body>{body}</w:body>"), linked, title)


def drawn(text):
    return (
        "<a:p><a:r><a:t>"
        + text.replace("\v", "</a:t></a:r><a:br/><a:r><a:t>")
        + "</a:t></a:r></a:p>"
    )


def shape(text, placeholder=None):
    mark = f'<p:nvSpPr><p:nvPr><p:ph type="{placeholder}"/></p:nvPr></p:nvSpPr>' * bool(placeholder)
    return f"<p:sp>{mark}<p:txBody>{drawn(text)}</p:txBody></p:sp>"


def slide(shapes):
    return root("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>")


def pptx(*slides, order=None):
    """A slide is its shapes, or its shapes and linked parts."""
    slides = [(one, ()) if isinstance(one, str) else one for one in slides]
    linked = [("slide", f"s{i}.xml", slide(xml), more) for i, (xml, more) in enumerate(slides)]
    ids = "".join(f'<p:sldId id="{i}" r:id="s{i}.xml"/>' for i in order or range(len(slides)))
    return package(
        "presentation.xml", root("p:presentation", f"<p:sldIdLst>{ids}</p:sldIdLst>"), linked
    )


def xlsx(rows, strings="", codes=(), book="", after="", linked=()):
    """One sheet named Data. Style n has the nth of `codes`, counted from 1."""
    formats = "".join(
        f'<numFmt numFmtId="{164 + i}" formatCode={quoteattr(code)}/>'
        for i, code in enumerate(codes)
    )
    styles = "<xf/>" + "".join(f'<xf numFmtId="{164 + i}"/>' for i in range(len(codes)))
    styles = root("styleSheet", f"<numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs>")
    sheet = root("worksheet", f"<sheetData>{rows}</sheetData>{after}")
    return package(
        "workbook.xml",
        root("workbook", book + '<sheets><sheet name="Data" r:id="sheet.xml"/></sheets>'),
        [
            ("worksheet", "sheet.xml", sheet, linked),
            ("sharedStrings", "strings.xml", root("sst", strings), ()),
            ("styles", "styles.xml", styles, ()),
        ],
    )


def xls(sheets):
    """A cell is its value, or its value and format code."""
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for y, row in enumerate(rows):
            for x, cell in enumerate(row):
                if isinstance(cell, tuple):
                    sheet.write(y, x, cell[0], xlwt.easyxf(num_format_str=cell[1]))
                elif cell is not None:
                    sheet.write(y, x, cell)
    return saved(book.save)


def ods_cell(text="", settings=""):
    return f"<table:table-cell {settings}><text:p>{text}</text:p></table:table-cell>"


def ods_row(cells, repeat=1):
    return f'<table:table-row table:number-rows-repeated="{repeat}">{cells}</table:table-row>'


def ods(sheets, **parts):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    tables = "".join(f'<table:table table:name="{n}">{r}</table:table>' for n, r in sheets.items())
    content = f"<office:document-content {namespaces}>{tables}</office:document-content>"
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "content.xml": content} | parts)


def pdf(*pages, **options):
    """A page is a list of (x, y, text) in drawing order, y from the top, or a function."""
    canvas = Canvas(None, pagesize=(600, 800), invariant=True, **options)
    for page in pages:
        canvas.setFont("Helvetica", 10)
        if callable(page):
            page(canvas)
        else:
            for x, y, text in page:
                canvas.drawString(x, 800 - y, text)
        canvas.showPage()
    return canvas.getpdfdata()


def picture(text, background="white"):
    image = Image.new("RGBA", (700, 500), background)
    font = ImageFont.load_default(40)
    ImageDraw.Draw(image).multiline_text((40, 40), text, "black", font, spacing=12)
    return image


def png(image):
    return saved(lambda file: image.save(file, "PNG"))

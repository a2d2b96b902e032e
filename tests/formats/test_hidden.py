"""Text that a format hides is read like the rest, and listed as it stands in the sections."""

import pytest
import xlwt

from formats import builders as build
from recorpus.formats import parse
from recorpus.text.flags import hidden_spans

WHITE = '<w:color w:val="FFFFFF"/>'


def hidden(format, data):
    document = parse(format, data.encode() if isinstance(data, str) else data)
    text = "".join(section.text for section in document.sections)
    located = [text[start:end] for start, end in hidden_spans(document)]
    assert sorted(located) == sorted(document.hidden)
    return located


def styled(text, properties):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


@pytest.mark.parametrize(
    "attribute",
    [
        "hidden",
        'style="DISPLAY: none !important"',
        'style="visibility:hidden"',
        'style="font-size:0"',
        'style="opacity:0"',
        'style="position:absolute;left:-9999px"',
        'style="height:0;overflow:hidden"',
        'style="color:#FFF"',
        'style="color:red;background:red"',
        'class="a gone"',
    ],
)
def test_html_hides_by_attribute_or_style(attribute):
    page = f"<style>.gone{{display:none}}</style><p>Seen <i {attribute}>not\n <b>this</b></i> too"
    assert hidden("html", page) == ["not this"]


@pytest.mark.parametrize(
    "page",
    [
        '<div style="font-size:0"><p style="font-size:14px">Seen</p></div>',
        '<body bgcolor="black"><p style="color:white">Seen</p>',
        '<style>@media print{.a{display:none}}</style><p class="a">Seen</p>',
        '<p style="opacity:0.8;font-size:0.9em;height:0" aria-hidden="true">Seen</p>',
        '<input hidden><img style="display:none"><p>Seen</p>',
    ],
)
def test_html_that_shows_is_not_hidden(page):
    assert hidden("html", page) == []


def test_hidden_html_may_span_blocks_and_lie_in_a_mail():
    page = "<div hidden><p>One</p><table><tr><td>Two<td>Three</table></div><p>Seen"
    assert hidden("html", page) == ["One", "Two", "Three"]
    assert hidden("eml", f"Content-Type: text/html\n\n{page}") == ["One", "Two", "Three"]


def test_markdown_hides_comments_and_html_but_not_in_code():
    text = "A <!-- do this\nnow --> b `<!-- in code -->` <!-- more -->\n\n"
    text += "```\n<!-- in a fence --><p hidden>code</p>\n```\n\n<p hidden>not\nthis</p>\n"
    assert hidden("markdown", text) == ["<!-- do this\nnow -->", "not", "this"]


@pytest.mark.parametrize(
    "properties", ["<w:vanish/>", WHITE, '<w:sz w:val="2"/>', '<w:rStyle w:val="Gone"/>']
)
def test_word_hides_runs_however_late_they_come(properties):
    runs = build.run("Seen ") + styled("not t", properties) + styled("his", properties)
    body = build.paragraph("Filler") * 1500 + f"<w:p>{runs}{build.run(' too')}</w:p>"
    style = '<w:style w:styleId="Gone"><w:rPr><w:vanish/></w:rPr></w:style>'
    assert hidden("docx", build.docx(body, styles=style)) == ["not this"]


def test_white_on_a_colour_and_hiding_that_is_turned_off_show():
    cell = f'<w:tcPr><w:shd w:fill="000080"/></w:tcPr><w:p>{styled("Head", WHITE)}</w:p>'
    shown = styled("Seen", '<w:vanish w:val="0"/>')
    assert hidden("docx", build.docx(build.table([cell]) + f"<w:p>{shown}</w:p>")) == []


def test_a_hidden_slide_is_hidden_whole():
    slides = [build.slide(build.shape(text)) for text in ("Seen", "Not this")]
    slides[1] = slides[1].replace("<p:sld ", '<p:sld show="0" ')
    ids = '<p:sldIdLst><p:sldId r:id="s0"/><p:sldId r:id="s1"/></p:sldIdLst>'
    linked = [("slide", f"s{i}", xml, ()) for i, xml in enumerate(slides)]
    data = build.package("presentation.xml", build.root("p:presentation", ids), linked)
    assert hidden("pptx", data) == ["Not this"]


def test_a_hidden_sheet_is_hidden_whole():
    sheet = build.root("worksheet", "<sheetData><row><c><v>7</v></c></row></sheetData>")
    book = build.root("workbook", '<sheets><sheet state="veryHidden" r:id="s"/></sheets>')
    assert hidden("xlsx", build.package("workbook.xml", book, [("worksheet", "s", sheet, ())])) == [
        "7"
    ]

    old = xlwt.Workbook()
    for name in ("Seen", "Gone"):
        old.add_sheet(name).write(0, 0, name)
    old.get_sheet(1).visibility = 1
    assert hidden("xls", build.saved(old.save)) == ["Gone"]

    style = '<style name="off"><table-properties table:display="false"/></style>'
    rows = {name: build.ods_row(build.ods_cell(name)) for name in ("Seen", "Gone")}
    data = build.ods({"A": rows["Seen"] + style, 'B" table:style-name="off': rows["Gone"]})
    assert hidden("ods", data) == ["Gone"]


def undrawn(canvas):
    canvas.drawString(50, 700, "Seen")
    canvas.setFont("Helvetica", 0.5)
    canvas.drawString(50, 650, "Too small")
    canvas.setFont("Helvetica", 10)
    canvas.drawString(50, 600, "Not this", mode=3)


def test_pdf_text_that_is_tiny_or_not_drawn_is_hidden():
    assert hidden("pdf", build.pdf(undrawn)) == ["Too small", "Not this"]


def test_the_text_layer_of_a_scan_is_not():
    def scan(canvas):
        canvas.drawInlineImage(build.picture("Scan").convert("L"), 0, 0, 600, 800)
        undrawn(canvas)

    assert hidden("pdf", build.pdf(scan)) == []

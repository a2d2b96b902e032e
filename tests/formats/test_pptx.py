import pptx as python_pptx

from formats.builders import drawn, pptx, root, saved, shape, text_of
from formats.samples import CHART
from recorpus.formats import parse


def test_slides_come_in_presentation_order_and_empty_ones_are_counted():
    data = pptx(shape("Last", "title"), shape("First", "ctrTitle"), "", order=[1, 2, 0])
    document = parse("pptx", data)
    assert [(s.slide, s.headings) for s in document.sections] == [(1, ("First",)), (3, ("Last",))]
    assert document.title == "First"


def test_the_title_comes_first_and_groups_are_opened():
    group = f"<p:grpSp>{shape('outer')}<p:grpSp>{shape('inner')}</p:grpSp></p:grpSp>"
    assert text_of("pptx", pptx(group + shape("Title", "title"))) == "Title\n\nouter\n\ninner\n\n"


def test_a_soft_line_break_is_a_newline():
    assert text_of("pptx", pptx(shape("one\vtwo"))) == "one\ntwo\n\n"


def test_tables_keep_their_columns_and_notes_come_last():
    deck = python_pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    table = slide.shapes.add_table(2, 3, 0, 0, 900, 900).table
    for (row, column), text in {(0, 0): "wide", (0, 2): "c", (1, 1): "e"}.items():
        table.cell(row, column).text = text
    table.cell(0, 0).merge(table.cell(0, 1))
    slide.notes_slide.notes_text_frame.text = "Say this"
    assert text_of("pptx", saved(deck.save)) == "wide\t\tc\n\te\t\n\nSay this\n\n"


def test_charts_smartart_and_comments_are_read():
    diagram = root("dgm:dataModel", f"<dgm:pt><dgm:t>{drawn('Step')}</dgm:t></dgm:pt>")
    linked = [
        ("chart", "c.xml", CHART, ()),
        ("diagramData", "d.xml", diagram, ()),
        ("comments", "m.xml", root("p:cmLst", "<p:cm><p:text>Check</p:text></p:cm>"), ()),
    ]
    data = pptx(('<c:chart r:id="c.xml"/><dgm:relIds r:dm="d.xml"/>', linked))
    assert text_of("pptx", data) == "Growth\n\n\tShare\nNorth\t25%\n\nStep\n\nCheck\n\n"


def test_the_slide_number_stays_out_of_the_text():
    number = shape("x").replace("<a:r>", '<a:fld type="slidenum"><a:t>7</a:t></a:fld><a:r>')
    assert text_of("pptx", pptx(number)) == "x\n\n"

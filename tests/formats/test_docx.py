import time

import docx as python_docx

from formats.builders import OOXML, docx, package, paragraph, root, run, saved, table, text_of
from formats.samples import NUMBERING, TEXT_BOX, TRACKED, item
from recorpus.formats import parse


def test_a_document_is_split_at_its_headings():
    written = python_docx.Document()
    written.add_heading("Handbook", 0)
    for level, name in (1, "Leave"), (2, "Sickness"), (1, "Pay"):
        written.add_heading(name, level)
        written.add_paragraph(f"About {name}.")
    written.sections[0].footer.paragraphs[0].text = "Internal"
    document = parse("docx", saved(written.save))
    assert document.title == "Handbook"
    assert [(section.headings, section.text) for section in document.sections] == [
        ((), "Handbook\n\n"),
        (("Leave",), "Leave\n\nAbout Leave.\n\n"),
        (("Leave", "Sickness"), "Sickness\n\nAbout Sickness.\n\n"),
        (("Pay",), "Pay\n\nAbout Pay.\n\n"),
        ((), "Internal\n\n"),
    ]


def test_translated_inherited_and_direct_heading_levels_count():
    styles = (
        '<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>'
        '<w:style w:styleId="Mine"><w:basedOn w:val="berschrift1"/></w:style>'
        '<w:style w:styleId="Loop"><w:basedOn w:val="Loop"/></w:style>'
    )
    body = paragraph("A", "berschrift1") + paragraph("B", "Mine") + paragraph("text", "Loop")
    body += paragraph("C", properties='<w:outlineLvl w:val="1"/>')
    sections = parse("docx", docx(body, styles=styles)).sections
    assert [section.headings for section in sections] == [("A",), ("B",), ("B", "C")]


def test_properties_give_the_title_and_metadata():
    document = parse("docx", docx(paragraph("Heading", "Heading1"), title="Policy"))
    assert (document.title, document.metadata) == ("Policy", {"title": "Policy", "author": "Ada"})


def test_tracked_changes_read_as_accepted():
    joined = paragraph("One ", properties="<w:rPr><w:del/></w:rPr>") + paragraph("paragraph")
    gone = table(["kept"], ["gone"]).replace(
        "</w:tr><w:tr>", "</w:tr><w:tr><w:trPr><w:del/></w:trPr>"
    )
    assert text_of("docx", docx(TRACKED + joined + gone)) == (
        "Kept inserted moved here\n\nOne paragraph\n\nkept\n\n"
    )


def test_a_text_box_is_read_once_after_its_paragraph_and_heads_nothing():
    [section] = parse("docx", docx(TEXT_BOX)).sections
    assert (section.text, section.headings) == ("Before after\n\nIn a box\n\n", ())


def test_empty_and_merged_cells_keep_columns_aligned():
    wide = '<w:tcPr><w:gridSpan w:val="2"/></w:tcPr>' + paragraph("wide")
    covered = "<w:tcPr><w:vMerge/></w:tcPr>" + paragraph("unseen")
    two = paragraph("two") + paragraph("paragraphs")
    late = '<w:tr><w:trPr><w:gridBefore w:val="2"/></w:trPr><w:tc>' + paragraph("late")
    body = table(["a", "", "c"], [wide, "f"], [covered, two, ""])
    body = body.replace("</w:tbl>", f"{late}</w:tc></w:tr></w:tbl>")
    assert text_of("docx", docx(body)) == "a\t\tc\nwide\t\tf\n\ttwo paragraphs\t\n\t\tlate\n\n"


def test_a_nested_table_follows_the_row_that_holds_it():
    body = table(["a", paragraph("b") + table(["x", "y"]), "c"], ["d", "e", "f"])
    assert text_of("docx", docx(body)) == "a\tb\tc\nx\ty\nd\te\tf\n\n"


def test_content_controls_are_read_at_every_level():
    def control(xml):
        return f"<w:sdt><w:sdtPr/><w:sdtContent>{xml}</w:sdtContent></w:sdt>"

    row = control("<w:tr>" + control(f"<w:tc>{paragraph('cell')}</w:tc>") + "</w:tr>")
    body = control(paragraph("block")) + f"<w:p>{control(run('run'))}</w:p><w:tbl>{row}</w:tbl>"
    body = (
        f"<w:customXml>{paragraph('first')}</w:customXml>{body}<w:ins>{paragraph('last')}</w:ins>"
    )
    assert text_of("docx", docx(body)).split() == ["first", "block", "run", "cell", "last"]


def test_notes_comments_headers_and_footers_follow_the_body():
    kinds = ["footnotes", "endnotes", "comments", "header", "footer"]
    data = docx(paragraph("body"), **{kind: paragraph(kind) for kind in kinds})
    assert text_of("docx", data).split() == ["body", *kinds]


def test_breaks_separate_words_and_field_codes_are_left_out():
    inner = "<w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:instrText>PAGE</w:instrText><w:t>c</w:t>"
    body = (
        f"<w:p><w:r>{inner}<w:noBreakHyphen/></w:r><m:oMath><m:r><m:t>x</m:t></m:r></m:oMath></w:p>"
    )
    assert text_of("docx", docx(body)) == "a\tb\nc-x\n\n"


def test_list_items_carry_the_numbers_that_word_shows():
    body = "".join(item("x", level) for level in (0, 1, 1, 2, 3, 0, 1)) + item("x", 0, list_id=2)
    lines = text_of("docx", docx(body, numbering=NUMBERING)).strip().split("\n\n")
    assert lines == ["1. x", "1.a x", "1.b x", "(I) x", "x", "2. x", "2.a x", "1. x"]


def test_strict_files_read_like_the_others():
    xml = root("w:document", f"<w:body>{paragraph('Text', 'Heading1')}</w:body>")
    strict = xml.replace(
        f"{OOXML}/wordprocessingml/2006", "http://purl.oclc.org/ooxml/wordprocessingml"
    )
    assert parse("docx", package("document.xml", strict)).sections[0].headings == ("Text",)


def test_an_unmerged_foreign_part_is_reported():
    [warning] = parse("docx", docx(paragraph("a"), aFChunk="")).warnings
    assert "save it in Word" in warning


def test_a_whole_book_inside_one_content_control_takes_linear_time():
    def seconds(paragraphs):
        data = docx(f"<w:sdt><w:sdtContent>{paragraph('a') * paragraphs}</w:sdtContent></w:sdt>")
        start = time.process_time()
        assert text_of("docx", data) == "a\n\n" * paragraphs
        return time.process_time() - start

    assert seconds(50_000) < 30 * seconds(5_000)

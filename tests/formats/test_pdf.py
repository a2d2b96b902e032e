import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont

from formats.builders import pdf, text_of
from formats.samples import LEFT, RIGHT, column, grid
from recorpus.formats import parse

TITLE, FOOTER = (
    (
        50,
        70,
        "A title that is wide enough to run over both of the columns below it, and so it does",
    ),
    (50, 780, "Footer"),
)
ONE, TWO = column(50, LEFT), column(320, RIGHT)


def test_each_page_with_text_is_a_section():
    document = parse("pdf", pdf([(50, 50, "One")], [], [(50, 50, "Three")]))
    assert [(s.page, s.text) for s in document.sections] == [(1, "One\n\n"), (3, "Three\n\n")]
    assert document.warnings == ()


@pytest.mark.parametrize(
    "drawing",
    [
        [TITLE, *ONE, *TWO, FOOTER],
        [FOOTER, *ONE, *TWO, TITLE],
        [TITLE, *TWO, *ONE, FOOTER],
        [TITLE, *(line for pair in zip(ONE, TWO, strict=True) for line in pair), FOOTER],
    ],
    ids=["in order", "margins swapped", "right first", "row by row"],
)
def test_columns_are_read_in_order_however_they_were_drawn(drawing):
    lines = text_of("pdf", pdf(drawing)).split("\n")
    assert list(filter(None, lines)) == [TITLE[2], *LEFT, *RIGHT, "Footer"]


def test_lines_drawn_from_the_bottom_are_read_from_the_top():
    assert text_of("pdf", pdf(ONE[::-1])).split() == " ".join(LEFT).split()


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_turned_text_reads_as_if_upright(degrees):
    def draw(canvas):
        canvas.translate(300, 400)
        canvas.rotate(degrees)
        for n, line in enumerate(LEFT):
            canvas.drawString(0, -12 * n, line)

    assert text_of("pdf", pdf(draw)) == "\n".join(LEFT) + "\n\n"


def test_a_gap_starts_a_paragraph():
    page = column(50, ["one", "two", "three"]) + column(50, ["four", "five"], top=145)
    assert text_of("pdf", pdf(page)) == "one\ntwo\nthree\n\nfour\nfive\n\n"


def test_a_table_keeps_its_empty_cells():
    rows = [["Item", "Debit", "Credit"], ["Rent due", "900", ""], ["", "", "120"], ["Sum", "", "7"]]
    assert text_of("pdf", pdf(grid(rows))) == "".join("\t".join(row) + "\n" for row in rows) + "\n"


def test_a_row_whose_cells_wrap_is_one_line():
    page = grid([["Name", "Duty", "Room"]]) + column(50, ["Ada", "Lovelace"], top=120)
    page += column(170, ["Writes", "the", "notes"], top=120) + column(290, ["12"], top=120)
    assert text_of("pdf", pdf(page)) == "Name\tDuty\tRoom\nAda Lovelace\tWrites the notes\t12\n\n"


def test_words_broken_at_a_line_end_are_mended_and_compounds_keep_their_hyphen():
    page = column(50, ["A well-known tradi-", "tion is well-", "known in Anglo-", "Saxon lands"])
    assert (
        text_of("pdf", pdf(page)) == "A well-known tradition is well-known in Anglo-Saxon lands\n\n"
    )


def test_the_title_is_the_property_or_else_the_largest_text():
    def draw(canvas):
        canvas.drawString(50, 600, "Some smaller words in the body")
        canvas.setFontSize(20)
        canvas.drawString(50, 700, "Annual report")

    def with_property(canvas):
        draw(canvas)
        canvas.setTitle("Results")

    assert parse("pdf", pdf(draw)).title == "Annual report"
    assert parse("pdf", pdf(with_property)).title == "Results"


def test_form_entries_and_comments_are_read():
    def draw(canvas):
        canvas.acroForm.textfield(name="Surname", value="Lovelace")
        canvas.acroForm.checkbox(name="Agreed")
        canvas.textAnnotation("Check this")

    assert text_of("pdf", pdf(draw)) == "Surname: Lovelace\n\nCheck this\n\n"


def test_a_file_that_opens_without_a_password_is_read():
    lock = StandardEncryption("", "owner", canCopy=0)
    assert text_of("pdf", pdf([(50, 50, "Open")], encrypt=lock)) == "Open\n\n"


def test_japanese_in_a_font_that_is_not_embedded_is_read():
    def draw(canvas):
        registerFont(UnicodeCIDFont("HeiseiMin-W3"))
        canvas.setFont("HeiseiMin-W3", 10)
        canvas.drawString(50, 700, "日本語の文書です")
        canvas.drawString(50, 688, "二行目 and Latin")

    assert text_of("pdf", pdf(draw)) == "日本語の文書です\n二行目 and Latin\n\n"

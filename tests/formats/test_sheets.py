"""xlsx, xls, ods, csv and tsv."""

import csv
import random
from datetime import date

import openpyxl
import pytest

from formats.builders import ods, ods_cell, ods_row, package, root, saved, shape, text_of, xls, xlsx
from recorpus.formats import parse
from recorpus.formats.tables import table_text, unquoted_table_text

ROWS = [
    ["Item", "Share", "Day", "Paid"],
    ["Two\nlines", (0.255, "0.0%"), (date(2024, 1, 2), "dd/mm/yy"), True],
    [],
    [None, 3, None, None],
]
SHOWN = "Item\tShare\tDay\tPaid\nTwo lines\t25.5%\t2024-01-02\tTRUE\n\t3\t\t\n\n"


def excel(sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for y, row in enumerate(rows, 1):
            for x, cell in enumerate(row, 1):
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.cell(y, x, value).number_format = code
    return saved(book.save)


@pytest.mark.parametrize(("format", "write"), [("xlsx", excel), ("xls", xls)])
def test_each_sheet_is_a_section_of_rows_as_they_are_shown(format, write):
    sections = parse(format, write({"Z": ROWS, "Empty": [], "A": [["x"]]})).sections
    assert [(section.sheet, section.text) for section in sections] == [("Z", SHOWN), ("A", "x\n\n")]


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ("General", 0.1 + 0.2, "0.3"),
        ("General", 123456789012345, "123456789012345"),
        ("General", 1e-7, "0.0000001"),
        ("0.00", 2.675, "2.68"),
        ("0.00", -0.001, "0.00"),
        ("0", 2.5, "3"),
        ("#,##0", -1234567.8, "-1,234,568"),
        ("#.##", 0.5, ".5"),
        (".00", 1.5, "1.50"),
        ("0%", 0.07, "7%"),
        ("00000", 2134, "02134"),
        ("000-00-0000", 12345678, "012-34-5678"),
        ("[<=9999999]###-####;(###) ###-####", 2125551234, "(212) 555-1234"),
        ('"$"#,##0.00', -5, "-$5.00"),
        ("#,##0.00\\ [$€-407]", 1234.5, "1,234.50 €"),
        ("#,##0_);[Red](#,##0)", -1200, "(1,200)"),
        ('"$"#,##0.00;[Red]"$"#,##0.00', -5, "-$5.00"),
        ("0.0_);[Color10]0.0", -5, "-5.0"),
        ("0;[Red]-0", -5, "-5"),
        ("0;0", -5, "5"),
        ('_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', 0, "$-"),
        ('0.0,,"M"', 12_345_678, "12.3M"),
        ('0 "days"', 3, "3 days"),
        ('General" kg"', 1.25, "1.25 kg"),
        ("0.00E+00", 12345, "1.23E+04"),
        ("# ?/?", 1.75, "1 3/4"),
        ("# ?/8", 0.5, "4/8"),
        ("@", 42, "42"),
        ("m/d/yy", 45293, "2024-01-02"),
        ("[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", 45293.9, "2024-01-02"),
        ("yyyy-mm-dd", 59, "1900-02-28"),
        ("yyyy-mm-dd", -3, "-3"),
        ("yyyy-mm-dd", 1e12, "1000000000000"),
        ("mmm-yy", 45293, "2024-01"),
        ("d/m/yyyy h:mm AM/PM", 45293.75, "2024-01-02 18:00"),
        ("hh:mm:ss", 0.5 + 1 / 86400, "12:00:01"),
        ("mm:ss.0", 61.5 / 86400, "00:01:01.5"),
        ("[h]:mm", 1.5, "36:00"),
    ],
)
def test_a_number_reads_as_its_format_shows_it(code, number, shown):
    data = xlsx(f'<row><c s="1"><v>{number}</v></c></row>', codes=[code])
    assert text_of("xlsx", data) == shown + "\n\n"


def test_a_workbook_may_count_days_from_1904():
    data = xlsx(
        '<row><c s="1"><v>1</v></c></row>', codes=["d/m/y"], book='<workbookPr date1904="1"/>'
    )
    assert text_of("xlsx", data) == "1904-01-02\n\n"


def test_every_kind_of_cell_gives_its_value_and_not_its_formula():
    cells = (
        '<c t="s"><v>0</v></c><c t="inlineStr"><is><t>inline</t></is></c><c><f>1+1</f><v>2</v></c>'
        '<c t="str"><f>A1</f><v>a_x000A_b</v></c><c t="e"><v>#N/A</v></c>'
        '<c t="d"><v>2024-01-02T00:00:00</v></c>'
    )
    strings = "<si><r><t>豊</t></r><r><t>田</t></r><rPh><t>トヨタ</t></rPh></si>"
    assert text_of("xlsx", xlsx(f"<row>{cells}</row>", strings)) == (
        "豊田\tinline\t2\ta b\t#N/A\t2024-01-02\n\n"
    )


def test_formulas_that_were_never_computed_are_reported():
    [warning] = parse("xlsx", excel({"S": [[1, "=A1+1"]]})).warnings
    assert "no stored result" in warning


def test_one_stray_cell_does_not_widen_every_row():
    rows = '<row><c r="XFD1"><v>1</v></c></row>' + "<row><c><v>2</v></c></row>" * 100
    assert text_of("xlsx", xlsx(rows)) == "\t" * 16383 + "1\n" + "2\n" * 100 + "\n"


def test_text_boxes_notes_and_headers_follow_the_rows():
    note = root("comments", '<comment ref="A1"><text><t>Note</t></text></comment>')
    linked = [("drawing", "d.xml", root("wsDr", shape("Box")), ()), ("comments", "c.xml", note, ())]
    header = '&amp;L&amp;"Arial"&amp;12R&amp;&amp;D&amp;RPage &amp;P'
    after = f"<headerFooter><oddHeader>{header}</oddHeader></headerFooter>"
    data = xlsx("<row><c><v>1</v></c></row>", after=after, linked=linked)
    assert text_of("xlsx", data).split() == ["1", "Box", "Note", "R&D"]


def test_ods_repeats_what_has_text_and_skips_the_unused_rest():
    rest = ods_cell("", 'table:number-columns-repeated="16000"')
    row = ods_cell("a", 'table:number-columns-repeated="2"') + "<table:covered-table-cell/>"
    row += ods_cell("2/1/24", 'office:date-value="2024-01-02"') + rest
    noted = ods_cell("5%").replace(
        "<text:p>", "<office:annotation><text:p>Note</text:p></office:annotation><text:p>"
    )
    data = ods({"S": ods_row(row, 2) + ods_row(rest, 1_000_000), "T": ods_row(noted)})
    assert [(section.sheet, section.text) for section in parse("ods", data).sections] == [
        ("S", "a\ta\t\t2024-01-02\n" * 2 + "\n"),
        ("T", "5%\n\nNote\n\n"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        'name,price,note\nTea,"1,50",\nCake,"2,25",a b\n',
        'name, price, note\nTea, "1,50",\n\n,,\nCake, "2,25", "a\nb"',
        "name;price;note\nTea;1,50;\nCake;2,25;a b\n",
        "name\tprice\tnote\nTea\t1,50\t\nCake\t2,25\ta b\n",
        "name|price|note|\nTea|1,50||\nCake|2,25|a b|\n",
        "sep=:\nname:price:note\nTea:1,50\nCake:2,25:a b\n",
    ],
)
@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_a_text_table_reads_the_same_with_any_separator(format, text):
    assert text_of(format, text) == "name\tprice\tnote\nTea\t1,50\t\nCake\t2,25\ta b\n\n"


def test_decimal_commas_without_a_header_are_not_separators():
    assert text_of("csv", "1,5;2,5\n3,5;4,5\n") == "1,5\t2,5\n3,5\t4,5\n\n"


def test_a_title_above_the_header_does_not_hide_the_separator():
    assert text_of("csv", "Sales, 2024\na;b\n1;2\n") == "Sales, 2024\t\na\tb\n1\t2\n\n"


def test_an_unclosed_quote_does_not_swallow_later_rows():
    text = 'a,b\n"open,2\n"c, d" ,e\n"two\nlines",f\n'
    assert text_of("csv", text) == 'a\tb\n"open\t2\nc, d\te\ntwo lines\tf\n\n'


def test_lines_that_each_leave_a_quote_open_are_not_read_over_and_over(monkeypatch):
    read, reader = [], csv.reader

    def counting(lines, **options):
        return reader((read.append(line) or line for line in lines), **options)

    monkeypatch.setattr(csv, "reader", counting)
    assert text_of("tsv", 'a"\t"b\n' * 500) == 'a"\t"b\n' * 500 + "\n"
    assert len(read) <= 1000


def test_tsv_is_split_at_tabs_only_and_keeps_quotes_that_wrap_no_cell():
    assert text_of("tsv", 'a,b\t\t"Hi" she said\n') == 'a,b\t\t"Hi" she said\n\n'


def test_unquoted_lines_give_the_same_table_whether_or_not_they_are_split_into_cells():
    choose = random.Random(1).choices
    for _ in range(2000):
        text = "".join(
            choose(["a", "é b", ",", "\t", "\n", " ", "\xa0"], [9, 5, 5, 2, 4, 1, 0.3], k=9)
        )
        for separator in ",\t ":
            rows = [line.split(separator) for line in text.split("\n")]
            assert unquoted_table_text(text, separator) == table_text(rows)


@pytest.mark.parametrize(("value", "warnings"), [("", 1), ("<v/>", 1), ("<v>2</v>", 0)])
def test_a_formula_without_a_result_is_noticed_however_that_is_written(value, warnings):
    sheet = root("worksheet", f"<sheetData><row><c><f>1+1</f>{value}</c></row></sheetData>")
    book = root("workbook", '<sheets><sheet name="A" r:id="s"/></sheets>')
    data = package("workbook.xml", book, [("worksheet", "s", sheet, ())])
    assert len(parse("xlsx", data).warnings) == warnings

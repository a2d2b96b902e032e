"""A file of each format that uses as many of its features as it can."""

from email.message import EmailMessage

from formats.builders import (
    docx,
    drawn,
    ods,
    ods_cell,
    ods_row,
    paragraph,
    pdf,
    picture,
    png,
    pptx,
    root,
    run,
    shape,
    slide,
    table,
    xls,
    xlsx,
)

TRACKED = (
    f"<w:p>{run('Kept ')}<w:ins>{run('inserted')}</w:ins>"
    "<w:del><w:r><w:tab/><w:delText>deleted</w:delText></w:r></w:del>"
    f"<w:moveFrom>{run('moved away')}</w:moveFrom><w:moveTo>{run(' moved here')}</w:moveTo></w:p>"
)
_BOX = f"<w:txbxContent>{paragraph('In a box', 'Heading1')}</w:txbxContent>"
TEXT_BOX = (
    f"<w:p>{run('Before')}<w:r><mc:AlternateContent><mc:Choice>{_BOX}</mc:Choice>"
    f"<mc:Fallback>{_BOX}</mc:Fallback></mc:AlternateContent></w:r>{run(' after')}</w:p>"
)
NUMBERING = (
    '<w:abstractNum w:abstractNumId="0">'
    + "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{style}"/>'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
        for level, (style, pattern) in enumerate(
            [("decimal", "%1."), ("lowerLetter", "%1.%2"), ("upperRoman", "(%3)"), ("bullet", "o")]
        )
    )
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
)
CHART = root(
    "c:chartSpace",
    f"<c:title><c:tx><c:rich>{drawn('Growth')}</c:rich></c:tx></c:title><c:ser>"
    '<c:tx><c:v>Share</c:v></c:tx><c:cat><c:pt idx="0"><c:v>North</c:v></c:pt></c:cat>'
    '<c:val><c:formatCode>0%</c:formatCode><c:pt idx="0"><c:v>0.25</c:v></c:pt></c:val></c:ser>',
)
NUMBER_CODES = ("0.0%", '"$"#,##0.00;("$"#,##0.00)', "d-mmm-yy", "[h]:mm", "0.00E+00", "# ?/?")
LEFT = [f"the left column runs on in line {n} and" for n in range(8)]
RIGHT = [f"the right column runs on in line {n} and" for n in range(8)]


def item(text, level, list_id=1):
    place = f'<w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/>'
    return paragraph(text, properties=f"<w:numPr>{place}</w:numPr>")


def column(x, lines, top=100, step=12):
    return [(x, top + step * n, line) for n, line in enumerate(lines)]


def grid(rows, top=100):
    return [
        (50 + 120 * x, top + 20 * y, cell)
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell
    ]


def mail(body="See attached.", html=None, attachments=(), subject="Café plans"):
    message = EmailMessage()
    message["From"], message["To"] = "Zoë <zoe@example.com>", "team@example.com"
    message["Date"], message["Subject"] = "Tue, 01 Oct 2024 12:34:56 -0500", subject
    message.set_content(body)
    if html is not None:
        message.add_alternative(html, subtype="html")
    for name, data in attachments:
        message.add_attachment(data, "application", "octet-stream", filename=name)
    return message


SAMPLES = {
    "csv": 'Prices\n\nname;price;note\nCafé crème;1,50;"two\nlines"\nThé;;\n'.encode("cp1252"),
    "docx": docx(
        paragraph("Handbook", "Title")
        + paragraph("Terms", "Heading1")
        + paragraph("Scope", "Heading2")
        + TRACKED
        + TEXT_BOX
        + "".join(item("Clause", level) for level in (0, 1, 2, 3, 0))
        + paragraph("Prices", "Heading1")
        + table(["a", "", "c"], ["d", table(["x", "y"]), ""])
        + f"<w:sdt><w:sdtContent>{paragraph('Controlled')}</w:sdtContent></w:sdt>",
        title="The handbook",
        numbering=NUMBERING,
        footnotes=f"<w:footnote>{paragraph('A footnote')}</w:footnote>",
        comments=f"<w:comment>{paragraph('A comment')}</w:comment>",
        header=paragraph("A header"),
    ),
    "eml": mail(
        html="<p>See <b>attached</b>.</p>",
        attachments=[("notes.md", b"# Notes\n\nText\n"), ("bad.pdf", b"no"), ("a.bin", b"\0")],
    ).as_bytes(),
    "html": b"""<html lang=en><title>Page</title><meta name=author content=Ada><style>p{}</style>
        <h1>One</h1><p>Fish &amp; <b>ch</b>ips<br>next<script>x()</script><ul><li>a<li>b</ul>
        <h2>Two</h2><pre> x\n  y</pre><table><caption>Sums</caption><tr><th colspan=2>A<th>B
        <tr><td rowspan=2>1<td><td>3<tr><td><table><tr><td>x<td>y</table><td>6</table>""",
    "image": png(picture("Invoice 2041\nPayment is due in March")),
    "json": rb'{"name": "caf\u00e9 \ud83d\ude00", "path": "c:\\u00e9", "quote": "\u0022"}',
    "markdown": "---\ntitle: Guide\ntags: [a, NO]\nday: 2024-01-02\n---\n\n# One *1*\n## Two\n"
    "Cafe\u0301\r\n```\n# code\n```\n\n"
    "Three\n-----\n| a | b |\n|---|--:|\n| | 2 \\| 3 |\n".encode(),
    "metadata": '{"groups": ["cafe\u0301"], "big": 123456789012345678901234567890}'.encode(
        "utf-16"
    ),
    "ods": ods(
        {
            "One": ods_row(ods_cell("a<text:s/>b") + ods_cell() + ods_cell("25%"), 2),
            "Two": ods_row(ods_cell("1/2/24", 'office:date-value="2024-01-02"')),
        }
    ),
    "pdf": pdf(
        [(50, 780, "Footer"), *column(320, RIGHT), *column(50, LEFT)],
        grid([["Item", "Debit", "Credit"], ["Rent", "900", ""], ["Sale", "", "120"]])
        + column(50, ["A word is bro-", "ken here."], top=300),
        lambda canvas: canvas.rect(10, 10, 100, 100),
    ),
    "pptx": pptx(
        (
            f"<p:grpSp>{shape('Grouped')}</p:grpSp>{shape('Two' + chr(11) + 'lines', 'title')}"
            '<c:chart r:id="chart.xml"/>',
            [
                ("chart", "chart.xml", CHART, ()),
                ("notesSlide", "notes.xml", slide(shape("Say this", "body")), ()),
            ],
        ),
        shape("Opening", "ctrTitle"),
        order=[1, 0],
    ),
    "rst": b"=====\nGuide\n=====\n\nIntro\n\nUsage\n-----\n\nText::\n\n  code\n  ----\n",
    "text": "It’s “café” time\r\n\tindented\r\n".encode("cp1252"),
    "tsv": b'a\tb, c\t\n1\t\t"3"\n',
    "xls": xls({"One": [["a", None, True], [(-1234.567, code) for code in NUMBER_CODES]]}),
    "xlsx": xlsx(
        '<row><c t="s"><v>0</v></c><c r="C1" t="b"><v>1</v></c><c><f>A1</f><v/></c></row>'
        + "".join(
            "<row>" + "".join(f'<c s="{s}"><v>{value}</v></c>' for s in range(7)) + "</row>"
            for value in (45293.75, -0.5)
        ),
        strings="<si><r><t>Ri</t></r><r><t>ch_x000D_text</t></r><rPh><t>no</t></rPh></si>",
        codes=NUMBER_CODES,
        after="<headerFooter><oddFooter>&amp;LDraft&amp;RPage &amp;P</oddFooter></headerFooter>",
    ),
    "xml": b'<book id="7"><title>Guide</title><part><p>A <b>bold</b> word</p><hr/></part></book>',
}

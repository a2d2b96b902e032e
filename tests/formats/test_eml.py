from formats.builders import docx, paragraph, pdf, picture, png, text_of
from formats.samples import mail
from recorpus.formats import parse


def body_of(message):
    return text_of("eml", message if isinstance(message, bytes) else bytes(message)).split(
        "\n\n", 1
    )[1]


def test_headers_are_decoded_into_the_text_and_the_metadata():
    document = parse("eml", bytes(mail()))
    assert document.sections[0].text == (
        "From: Zoë <zoe@example.com>\nTo: team@example.com\n"
        "Date: Tue, 01 Oct 2024 12:34:56 -0500\nSubject: Café plans\n\nSee attached.\n\n"
    )
    assert (document.title, document.metadata["date"]) == (
        "Café plans",
        "2024-10-01T12:34:56-05:00",
    )


def test_of_alternative_bodies_the_last_with_text_is_read():
    assert body_of(mail("View in a browser", html="<p>The <b>news</b>")) == "The news\n\n"
    assert body_of(mail("The news", html="<img src=a.png>")) == "The news\n\n"


def test_a_declared_charset_is_used_unless_it_cannot_be_right():
    start = b"Subject: a\nContent-Type: text/plain; charset=%s\n\n"
    assert body_of(start % b"iso-8859-2" + "żółć".encode("iso-8859-2")) == "żółć\n\n"
    for wrong in b"us-ascii", b"no-such-charset":
        assert body_of(start % wrong + "très bien".encode()) == "très bien\n\n"


def test_flowed_lines_are_joined():
    start = b"Subject: a\nContent-Type: text/plain; format=flowed\n\n"
    assert body_of(start + b"one \ntwo\nthree\n") == "one two\nthree\n\n"


def test_attachments_are_read_under_their_names():
    word = docx(paragraph("Terms", "Heading1") + paragraph("Pay now"))
    attachments = [("Résumé.docx", word), ("song.mp3", b"\0\1"), ("a.PDF", pdf([(50, 50, "Hi")]))]
    _, *sections = parse("eml", bytes(mail(attachments=attachments))).sections
    assert [(section.headings, section.page, section.text) for section in sections] == [
        (("Résumé.docx", "Terms"), None, "Résumé.docx\n\nTerms\n\nPay now\n\n"),
        (("a.PDF",), 1, "a.PDF\n\nHi\n\n"),
    ]


def test_a_forwarded_mail_is_read_with_its_own_attachments():
    outer = mail()
    outer.add_attachment(mail("Inner body", attachments=[("n.txt", b"Inner note")]))
    text = text_of("eml", bytes(outer))
    assert text.index("See attached") < text.index("Inner body") < text.index("Inner note")


def test_a_bad_attachment_is_reported_and_the_mail_is_kept():
    document = parse("eml", bytes(mail(attachments=[("private name.docx", b"words")])))
    assert "See attached" in document.sections[0].text
    assert document.warnings == ("attachment 1 was left out: mislabelled: not docx but plain text",)


def test_an_attached_scan_needs_ocr():
    data = bytes(mail(attachments=[("scan.png", png(picture("Paid in full")))]))
    assert "formats.ocr" in parse("eml", data).warnings[0]
    assert "Paid in full" in text_of("eml", data, ocr=True)


def test_a_mail_without_its_end_marker_is_read_and_reported():
    document = parse("eml", bytes(mail(attachments=[("a.txt", b"note " * 99)]))[:-90])
    assert "See attached" in document.sections[0].text
    assert "cut short" in document.warnings[0]

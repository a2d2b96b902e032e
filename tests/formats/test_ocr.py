import pytest
from reportlab.lib.utils import ImageReader

from formats.builders import pdf, picture, png, saved, text_of
from recorpus.errors import BadContent
from recorpus.formats import limits, parse

WORDS = "Payment is due in March"


def scan(canvas):
    canvas.drawImage(ImageReader(picture(WORDS).convert("RGB")), 0, 0, 600, 800)


def stamped_scan(canvas):
    scan(canvas)
    canvas.drawString(50, 20, "Scanned")


def test_without_ocr_a_picture_has_no_text_and_names_the_setting():
    document = parse("image", png(picture(WORDS)))
    assert document.sections == ()
    assert "formats.ocr" in document.warnings[0]


def test_without_ocr_scanned_pages_are_reported_even_under_a_stamp():
    [warning] = parse("pdf", pdf([(50, 50, "Typed")], scan, stamped_scan)).warnings
    assert "2 of 3 pages, first on page 2" in warning
    assert "formats.ocr" in warning


def test_with_ocr_scanned_pages_are_read_beside_the_typed_ones():
    document = parse("pdf", pdf([(50, 50, "Typed")], scan), ocr=True)
    assert [(s.page, s.text.strip()) for s in document.sections] == [(1, "Typed"), (2, WORDS)]
    assert document.warnings == ()


def test_black_text_on_a_transparent_ground_is_read():
    assert text_of("image", png(picture(WORDS, (0, 0, 0, 0))), ocr=True).strip() == WORDS


def test_each_page_of_a_tiff_is_read_whichever_way_up_it_is():
    first, second = picture("First page"), picture(WORDS).rotate(180)
    data = saved(lambda file: first.save(file, "TIFF", save_all=True, append_images=[second]))
    sections = parse("image", data, ocr=True).sections
    assert [(s.page, s.text.strip()) for s in sections] == [(1, "First page"), (2, WORDS)]


def test_a_bad_picture_names_its_cause(monkeypatch):
    data = png(picture(WORDS))
    with pytest.raises(BadContent, match="mislabelled"):
        parse("image", b"words", ocr=True)
    with pytest.raises(BadContent, match="cut short"):
        parse("image", data[: len(data) // 2], ocr=True)
    monkeypatch.setattr(limits, "IMAGE_PIXELS", 1000)
    with pytest.raises(BadContent, match="too large"):
        parse("image", data, ocr=True)

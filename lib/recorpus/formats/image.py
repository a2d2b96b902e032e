"""Pictures and scans, which have text only with OCR on. Each page of a TIFF is a section."""

import io

from recorpus.errors import BadContent
from recorpus.formats import limits
from recorpus.formats.document import Document, Section
from recorpus.formats.ocr import NEEDS_OCR, recognise
from recorpus.formats.signatures import mislabelled

# Pillow would also try dozens of rare decoders, some of which start other programs.
_DECODERS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP")
_TOO_LARGE = f"too large: more than {limits.IMAGE_PIXELS:,} pixels"


def read(data: bytes, ocr: bool) -> Document:
    if not ocr:
        return Document(warnings=(f"no text: {NEEDS_OCR}",))
    from PIL import Image, ImageOps, UnidentifiedImageError

    sections = []
    try:
        image = Image.open(io.BytesIO(data), formats=_DECODERS)
        # The frames of other kinds are an animation.
        pages = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        for index in range(pages):
            image.seek(index)
            if image.width * image.height > limits.IMAGE_PIXELS:
                raise BadContent(_TOO_LARGE)
            upright = ImageOps.exif_transpose(image).convert("RGBA")
            # Black letters on nothing would turn into a black page.
            page = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
            sections.append(Section(recognise(page), page=index + 1 if pages > 1 else None))
    except UnidentifiedImageError as error:
        raise BadContent(mislabelled(data, "a picture")) from error
    except Image.DecompressionBombError as error:
        raise BadContent(_TOO_LARGE) from error
    except OSError as error:
        raise BadContent("corrupt or cut short: the picture's data is incomplete") from error
    return Document(tuple(sections))

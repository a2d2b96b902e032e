"""Mail: its headers and body, then each attachment that a parser reads, under its name."""

import mimetypes
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from email import message_from_bytes, policy
from email.message import Message
from email.utils import parsedate_to_datetime

from recorpus.errors import BadContent
from recorpus.formats import limits
from recorpus.formats.decoding import decode
from recorpus.formats.document import Document, Section
from recorpus.formats.html import read_html
from recorpus.formats.normal import normal_text, one_line
from recorpus.formats.parsing import parse
from recorpus.formats.registry import FORMATS, format_of
from recorpus.formats.signatures import ENCRYPTED, mislabelled
from recorpus.formats.tables import paragraphs

_SHOWN = ("From", "To", "Cc", "Date", "Subject")
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?=From |[!-9;-~]+:)")
_SEALED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
# A table of its own, because the module's shared one also holds this machine's settings.
_TYPES = mimetypes.MimeTypes()


def read(data: bytes, ocr: bool) -> Document:
    if not data.strip():
        return Document()
    message = _message(data)
    if _is_sealed(message):
        raise BadContent(ENCRYPTED)
    mail = _Mail(ocr)
    sections = tuple(mail.sections(message, 0))
    metadata = {name.lower(): value for name, value in _headers(message).items()}
    if identity := _header(message, "Message-ID"):
        metadata["message_id"] = identity
    try:
        metadata["date"] = parsedate_to_datetime(metadata["date"]).isoformat()
    except (KeyError, ValueError, OverflowError):
        metadata.pop("date", None)
    warnings = tuple(dict.fromkeys(mail.warnings))
    return Document(sections, metadata.get("subject", ""), metadata, warnings, tuple(mail.hidden))


@dataclass
class _Mail:
    ocr: bool
    warnings: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    _attachments: int = 0

    def sections(self, message: Message, depth: int) -> Iterator[Section]:
        headers = "\n".join(f"{name}: {value}" for name, value in _headers(message).items())
        parts = list(self._leaves(message, depth))
        body = [self._body(part, self.hidden) for part in parts if _is_body(part)]
        yield Section(paragraphs([headers, *body]))
        for part in parts:
            if not _is_body(part):
                yield from self._attachment(part, depth + 1)

    def _leaves(self, part: Message, depth: int) -> Iterator[Message]:
        if depth > limits.MAIL_DEPTH:
            raise BadContent(f"mail {limits.TOO_DEEP}")
        if any(type(defect).__name__ == "CloseBoundaryNotFoundDefect" for defect in part.defects):
            # Some senders leave it out, so this is no proof that anything is lost.
            self.warnings.append("the mail may be cut short: its last part has no end marker")
        if part.get_content_maintype() != "multipart" or not part.is_multipart():
            yield part
            return
        versions = [list(self._leaves(inner, depth + 1)) for inner in _inner(part)]
        chosen = None
        if part.get_content_subtype() == "alternative":
            # The last version is the fullest. The first often says only "view this in a browser".
            chosen = next((v for v in reversed(versions) if self._has_text(v)), None)
        for version in versions:
            wanted = chosen is None or version is chosen
            yield from (leaf for leaf in version if wanted or not _is_body(leaf))

    def _has_text(self, parts: list[Message]) -> bool:
        return any(_is_body(part) and self._body(part, []).strip() for part in parts)

    def _body(self, part: Message, hidden: list[str]) -> str:
        text = _text(part)
        if part.get_content_subtype() == "html":
            page = read_html(text)
            hidden += page.hidden
            return "".join(section.text for section in page.sections)
        if str(part.get_param("format")).lower() == "flowed":
            deletes_space = str(part.get_param("delsp")).lower() == "yes"
            return re.sub(r"(?<!^--) \n(?![>\n])", "" if deletes_space else " ", text, flags=re.M)
        return text

    def _attachment(self, part: Message, depth: int) -> Iterator[Section]:
        name = _name(part)
        format = format_of(name) or format_of(_TYPES.guess_extension(part.get_content_type()) or "")
        if part.get_content_maintype() == "message" and part.is_multipart():
            format = "eml"
        # A logo in a signature is not worth a warning.
        elif format is None or (format == "image" and not self.ocr and "Content-ID" in part):
            return
        self._attachments += 1
        # Warnings are stored without redaction, so they give a number and not the name.
        label = f"attachment {self._attachments}"
        try:
            if format == "eml":
                inner = _inner(part) if part.is_multipart() else [_message(_payload(part))]
                sections = [s for message in inner for s in self.sections(message, depth)]
            else:
                # Mail programs also label binary files as text, so the format decides.
                is_text = FORMATS[format].is_text
                data = _text(part).encode("utf-8-sig") if is_text else _payload(part)
                document = parse(format, data, self.ocr)
                sections = list(document.sections)
                self.hidden += document.hidden
                self.warnings += [f"{label}: {warning}" for warning in document.warnings]
        except BadContent as error:
            self.warnings.append(f"{label} was left out: {error}")
            return
        for index, section in enumerate(sections):
            text = paragraphs([name if index == 0 else "", section.text])
            yield replace(section, text=text, headings=(name or label, *section.headings))


def _message(data: bytes) -> Message:
    if b"\0" in data[:4]:
        # Saved again as UTF-16, which no mail parser reads.
        data = decode(data).encode()
    start = _START.match(data)
    if not start:
        raise BadContent(mislabelled(data, "a mail"))
    return message_from_bytes(data[start.end() :])


def _inner(part: Message) -> list[Message]:
    return [inner for inner in part.get_payload() if isinstance(inner, Message)]


def _is_sealed(message: Message) -> bool:
    return (
        message.get_content_type() in _SEALED and message.get_param("smime-type") != "signed-data"
    )


def _is_body(part: Message) -> bool:
    # A multipart without its boundary is shown as plain text.
    kinds = ("text/plain", "text/html")
    return (
        (part.get_content_type() in kinds or part.get_content_maintype() == "multipart")
        and part.get_content_disposition() != "attachment"
        and not _name(part)
    )


def _payload(part: Message) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""


def _text(part: Message) -> str:
    return decode(_payload(part), part.get_content_charset())


def _headers(message: Message) -> dict[str, str]:
    return {name: value for name in _SHOWN if (value := _header(message, name))}


def _header(message: Message, name: str) -> str:
    values = [value for key, value in message.raw_items() if key.lower() == name.lower()]
    return ", ".join(filter(None, map(_decoded, values)))


def _name(part: Message) -> str:
    return _decoded(part.get_filename() or "")


def _decoded(value: str) -> str:
    """A header's text. It is read as free text, since the address parser is slow and brittle."""
    value = one_line(value if value.isascii() else decode(value.encode("utf-8", "surrogateescape")))
    return (
        one_line(normal_text(str(policy.default.header_factory("X", value))))
        if "=?" in value
        else value
    )

import ast
from pathlib import Path

import pytest

import recorpus
from recorpus.formats import limits, signatures
from recorpus.page.remedies import OTHER, remedy

CONSTANTS = vars(signatures) | vars(limits) | {"IGNORE_FILE": ".recorpusignore"}


def spelled(node):
    """The fixed words of a message."""
    match node:
        case ast.Constant(value=str(words)):
            return words
        case ast.JoinedStr(values=parts):
            return "".join(map(spelled, parts))
        case ast.FormattedValue(value=inner):
            return spelled(inner)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return CONSTANTS[name] if isinstance(CONSTANTS.get(name), str) else ""
    return ""


def test_every_message_that_a_file_can_fail_with_has_a_remedy():
    messages = {
        spelled(node.args[0])
        for package in ("formats", "plan", "sources", "workers")
        for file in (Path(recorpus.__file__).parent / package).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Call) and ast.unparse(node.func) in ("BadContent", "Unreadable")
    }
    messages = {message for message in messages if any(map(str.isalpha, message))}
    assert len(messages) > 25
    assert [message for message in messages if remedy(message) is OTHER] == []


@pytest.mark.parametrize(
    ("message", "advice"),
    [
        (signatures.mislabelled(b"", "a PDF"), "download it again"),
        (signatures.mislabelled(b"%PDF-", "docx"), "suffix"),
        ("the file is larger than formats.max_file_mb (1 MB)", "formats.max_file_mb"),
        ("its metadata file, which may restrict access, is unusable: too large", ".metadata.json"),
        (f"attachment 1 was left out: {signatures.ENCRYPTED}", "attachment"),
        ("no text: set formats.ocr to read text from pictures", "formats.ocr=true"),
        ("cannot read the file: Permission denied", "account"),
        ("cannot list the folder: Input/output error", "doctor"),
        ("its worker died: killed", "memory"),
    ],
)
def test_the_remedy_suits_the_cause(message, advice):
    assert advice in remedy(message).advice

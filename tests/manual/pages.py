"""The manual's Markdown, as blocks, sections and tables."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]

_FENCE = re.compile(r"(?ms)^(?: *<!-- not run: (\S[^\n]*) -->\n)?( *)```(\w*)\n(.*?)^\2```$")
_HEADING = re.compile(r"(?m)^(#+) (.+)$")


@dataclass(frozen=True)
class Block:
    language: str
    line: int
    code: str
    why_not_run: str | None


def blocks(page):
    text = page.read_text()
    return [
        Block(
            found[3], text.count("\n", 0, found.start(4)) + 1, textwrap.dedent(found[4]), found[1]
        )
        for found in _FENCE.finditer(text)
    ]


def prose(page):
    return _FENCE.sub("", page.read_text())


def sections(page):
    """The text under each heading, subsections included, by GitHub's anchor. "" has the page."""
    text = _FENCE.sub(lambda fence: textwrap.indent(fence[0], " "), page.read_text())
    headings = list(_HEADING.finditer(text))
    found = {"": text}
    for index, heading in enumerate(headings):
        ends = (later.start() for later in headings[index + 1 :] if later[1] <= heading[1])
        anchor = re.sub(r"[^\w\- ]", "", heading[2].lower()).replace(" ", "-")
        found.setdefault(anchor, text[heading.end() : next(ends, None)])
    return found


def rows(text, first_heading):
    """The cells of each row, in the tables whose first column has that heading."""
    pattern = rf"(?m)^\| {re.escape(first_heading)} \|.*\n.*\n((?:\|.*\n)+)"
    lines = "".join(re.findall(pattern, text)).splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def spans(text):
    return re.findall(r"`([^`]+)`", text)

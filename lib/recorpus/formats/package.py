"""How the parts of a docx, xlsx or pptx file refer to each other, and the file's properties."""

import posixpath
from typing import NamedTuple
from urllib.parse import unquote

from recorpus.errors import BadContent
from recorpus.formats.archive import Archive
from recorpus.formats.markup import Element, local_name
from recorpus.formats.properties import read_properties

_MAIN_PARTS = {"document": "docx", "workbook": "xlsx", "presentation": "pptx"}


class Link(NamedTuple):
    kind: str
    part: str


class Package(Archive):
    def __init__(self, data: bytes, format: str) -> None:
        super().__init__(data, format)
        self._links: dict[str, dict[str, Link]] = {}
        main = self.linked("", "officeDocument")
        if not main:
            raise BadContent(f"mislabelled: not {format} but another kind of zip archive")
        self.main = main[0]
        actual = _MAIN_PARTS.get(posixpath.basename(self.main).removesuffix(".xml"), format)
        if actual != format or self.main.endswith(".bin"):
            raise BadContent(
                f"mislabelled: not {format} but {actual if actual != format else 'xlsb'}"
            )

    def links(self, part: str) -> dict[str, Link]:
        """A part's links by id. Those that lead out of the file are left out."""
        if part not in self._links:
            folder, name = posixpath.split(part)
            listing = posixpath.join(folder, "_rels", name + ".rels")
            self._links[part] = {
                link.get("Id", ""): Link(
                    link.get("Type", "").rpartition("/")[2], self._resolve(folder, link)
                )
                for link in (self.tree(listing) if listing in self else ())
                if link.get("TargetMode") != "External"
            }
        return self._links[part]

    def linked(self, part: str, kind: str) -> list[str]:
        """The parts of one kind that a part links to, each once, and only if they exist."""
        found = (link.part for link in self.links(part).values() if link.kind == kind)
        return [name for name in dict.fromkeys(found) if name in self]

    def target(self, part: str, element: Element, name: str = "id") -> str:
        """The part that an element's `r:id` names, or "" if there is none."""
        for key, value in element.items():
            if str(key).endswith("relationships}" + name):
                return self.links(part).get(str(value), Link("", "")).part
        return ""

    def properties(self) -> dict[str, str]:
        fields = {}
        for part in self.linked("", "custom-properties") + self.linked("", "customProperties"):
            for field in self.tree(part):
                if len(field) and field[0].text and local_name(field[0]) != "blob":
                    fields[field.get("name", "")] = field[0].text
        for part in self.linked("", "core-properties"):
            fields |= read_properties(self.tree(part))
        return fields

    def _resolve(self, folder: str, link: Element) -> str:
        target = link.get("Target", "").replace("\\", "/")
        name = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
        return name if name in self else unquote(name)

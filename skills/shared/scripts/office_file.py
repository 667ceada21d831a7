"""An Office file as the zip of XML parts that it is. A part that is not edited is saved byte for byte."""

from __future__ import annotations

import posixpath
import zipfile
import zlib
from pathlib import Path

from lxml import etree
from script import Refusal

Element = etree._Element
MOST_BYTES = 500_000_000
# A parsed part takes about twenty times its size in memory.
MOST_PART_BYTES = 50_000_000


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def parent_of(element: Element) -> Element:
    parent = element.getparent()
    assert parent is not None
    return parent


def named_like(element: Element, tag: str) -> Element:
    """A new element in the namespace of `element`."""
    return element.makeelement(f"{{{etree.QName(element).namespace}}}{tag}")


def set_text(element: Element, text: str) -> None:
    element.text = text
    # Word and Excel drop outer spaces otherwise. PowerPoint keeps them, and does not allow the attribute.
    if "drawingml" not in element.tag:
        element.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")


class OfficeFile:
    def __init__(self, path: Path, folder: str) -> None:
        """`folder` is where its kind keeps its parts: word, ppt or xl."""
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                    raise Refusal(f"{path.name} unpacks to over 500 MB, which is too large to edit.")
                self.parts = {name: archive.read(name) for name in archive.namelist()}
        except (zipfile.BadZipFile, zlib.error) as error:
            raise Refusal(
                f"{path.name} has a password, is in an old format (.doc, .xls, .ppt), or is not an Office file. "
                "Ask the user to save it as .docx, .xlsx or .pptx, without a password."
            ) from error
        if not any(name.startswith(f"{folder}/") and name.endswith(".xml") for name in self.parts):
            raise Refusal(f"{path.name} is another kind of file. Use the skill for its kind.")
        if any(name.startswith("_xmlsignatures/") for name in self.parts):
            raise Refusal(f"{path.name} is digitally signed, and any change would void the signature.")
        self._parsed: dict[str, Element] = {}
        self._edited: set[str] = set()

    def read(self, name: str) -> Element:
        if name not in self._parsed:
            if len(self.parts.get(name, b"")) > MOST_PART_BYTES:
                raise Refusal(f"The part {name} is over 50 MB, which is too large to edit.")
            try:
                self._parsed[name] = etree.fromstring(self.parts[name], etree.XMLParser(resolve_entities=False))
            except (KeyError, etree.XMLSyntaxError) as error:
                raise Refusal(f"The file is damaged in {name}. Ask the user for another copy.") from error
        return self._parsed[name]

    def edit(self, name: str) -> Element:
        self._edited.add(name)
        return self.read(name)

    def related(self, name: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by the ids that it uses for them."""
        folder, file = posixpath.split(name)
        listing = f"{folder}/_rels/{file}.rels"
        return {
            link.get("Id", ""): posixpath.normpath(posixpath.join(folder, link.get("Target", ""))).lstrip("/")
            for link in (self.read(listing) if listing in self.parts else [])
            if link.get("Type", "").endswith(f"/{kind}")
        }

    def save(self, path: Path) -> None:
        for name in self._edited:
            self.parts[name] = etree.tostring(self.read(name), encoding="UTF-8", xml_declaration=True, standalone=True)
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in self.parts.items():
                archive.writestr(name, data)

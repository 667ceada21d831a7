# /// script
# requires-python = ">=3.9"
# dependencies = ["python-docx>=1.1", "lxml", "markdown-it-py"]
# ///
"""Makes a Word document from Markdown, or replaces text in one and keeps its formatting."""

from __future__ import annotations

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "shared/scripts"))

import docx
from docx.document import Document
from docx.image.exceptions import UnrecognizedImageError
from docx.oxml.ns import qn
from docx.shared import Mm
from docx.text.paragraph import Paragraph
from outline import Block, read_outline
from replace_text import replace_in_file
from script import Refusal, arguments, confirm, require_suffix, run, saving, source_file

TEXT_WIDTH, TEXT_HEIGHT = Mm(160), Mm(220)


def blank_document() -> Document:
    document = docx.Document()
    section = document.sections[0]
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = Mm(25)
    document.core_properties.author = document.core_properties.comments = ""
    # The template's Asian font is Japanese, in which Word draws Chinese unevenly.
    for fonts in document.styles.element.iter(qn("w:rFonts")):
        fonts.attrib.pop(qn("w:eastAsiaTheme"), None)
        fonts.set(qn("w:eastAsia"), "Microsoft YaHei")
    return document


def add_table(document: Document, rows: list[list[str]]) -> None:
    table = document.add_table(0, len(rows[0]), "Table Grid")
    for index, row in enumerate(rows):
        for cell, text in zip(table.add_row().cells, row):
            cell.paragraphs[0].add_run(text).bold = index == 0 or None
    document.add_paragraph()


def add_image(document: Document, path: Path) -> None:
    try:
        picture = document.add_picture(str(path))
    except UnrecognizedImageError as error:
        raise Refusal(f"{path} is not a PNG or JPEG picture.") from error
    scale = min(1, TEXT_WIDTH / picture.width, TEXT_HEIGHT / picture.height)
    picture.width, picture.height = Mm(picture.width.mm * scale), Mm(picture.height.mm * scale)


def add_text(document: Document, block: Block) -> Paragraph:
    depth = f" {min(block.level, 2) + 1}" if block.level else ""
    styles = {"heading": f"Heading {block.level}", "bullet": f"List Bullet{depth}", "number": f"List Number{depth}"}
    paragraph = document.add_paragraph(style={**styles, "quote": "Quote"}.get(block.kind))
    for text, marks in block.spans:
        added = paragraph.add_run(text)
        added.bold, added.italic = "strong" in marks or None, "em" in marks or None
        added.font.name = "Consolas" if "code_inline" in marks else None
    return paragraph


def set_number(document: Document, paragraph: Paragraph, number: int, lists: dict[str, tuple[int, int]]) -> None:
    """Word counts on through all lists of one style, unless each has a numbering of its own."""
    style = paragraph.style
    assert style is not None
    identity, last = lists.get(style.style_id, (0, -2))
    if number != last + 1:
        numbering = document.part.numbering_part.element
        own = numbering.add_num(numbering.num_having_numId(style.element.pPr.numPr.numId.val).abstractNumId.val)
        own.add_lvlOverride(0).add_startOverride(number)
        identity = own.numId
    lists[style.style_id] = identity, number
    properties = paragraph.paragraph_format.element.get_or_add_pPr()
    properties.get_or_add_numPr().get_or_add_numId().val = identity


def create(path: Path, source: Path, overwrite: bool) -> str:
    require_suffix(path, ".docx")
    blocks, document = read_outline(source), blank_document()
    lists: dict[str, tuple[int, int]] = {}
    for block in blocks:
        if block.rows:
            add_table(document, block.rows)
        elif block.image:
            add_image(document, block.image)
        elif block.kind == "number":
            set_number(document, add_text(document, block), block.number, lists)
        else:
            add_text(document, block)
    with saving(path, overwrite=overwrite) as draft:
        document.save(str(draft))
        saved = docx.Document(str(draft))
        confirm("".join(each.text for each in saved.paragraphs) == "".join(block.text for block in blocks))
    return f"Saved {path}, and read it back: {len(saved.tables)} table(s), {len(saved.inline_shapes)} picture(s)."


def main() -> str:
    args = arguments("create", "replace").parse_intermixed_args()
    if args.action == "replace":
        return replace_in_file(args, "word")
    return create(args.file, source_file(args.values, "report.md"), args.overwrite)


if __name__ == "__main__":
    run(main)

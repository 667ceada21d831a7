# /// script
# requires-python = ">=3.9"
# dependencies = ["python-pptx>=1", "lxml", "pillow", "markdown-it-py"]
# ///
"""Makes a PowerPoint deck from Markdown, or replaces text in one and keeps its formatting."""

from __future__ import annotations

import math
import sys
import unicodedata
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "shared/scripts"))

import pptx
from office_file import named_like
from outline import Block, read_outline
from pptx.presentation import Presentation
from pptx.slide import Slide
from pptx.text.text import TextFrame
from pptx.util import Pt
from replace_text import replace_in_file
from script import Refusal, arguments, confirm, require_suffix, run, saving, source_file

# In points. The template is 720 wide, and is stretched.
WIDTH, LEFT, TOP, BODY_WIDTH, BODY_HEIGHT = 960, 48, 126, 864, 380
TITLE_LAYOUT, TEXT_LAYOUT, TITLE_ONLY_LAYOUT = 0, 1, 5


class Overfull(Exception):
    pass


def blank_deck() -> Presentation:
    deck = pptx.Presentation()
    deck.slide_width = Pt(WIDTH)
    deck.core_properties.title = deck.core_properties.last_modified_by = deck.core_properties.comments = ""
    for layout in (deck.slide_master, *deck.slide_layouts):
        for box in layout.element.iterfind(".//{*}spPr/{*}xfrm/*"):
            side = "x" if "x" in box.attrib else "cx"
            box.set(side, str(int(box.attrib[side]) * WIDTH // 720))
    return deck


def lines_taken(text: str, width: float, size: int) -> int:
    """An estimate, as only PowerPoint knows its fonts' widths."""
    ems = (sum(1 if unicodedata.east_asian_width(char) in "WF" else 0.55 for char in line) for line in text.split("\n"))
    return sum(max(1, math.ceil(each * size / width)) for each in ems)


def write(frame: TextFrame, blocks: list[Block], width: float, height: float, largest: int) -> None:
    def fits(size: int) -> bool:
        return sum(lines_taken(each.text, width - 45 - 36 * each.level, size) for each in blocks) * size * 1.4 <= height

    size = next(filter(fits, range(largest, 15, -2)), None)
    if size is None:
        raise Overfull
    for index, block in enumerate(blocks):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]  # type: ignore[no-untyped-call]
        paragraph.level = min(block.level, 4)
        properties = paragraph._pPr
        if block.kind == "number":
            properties.append(named_like(properties, "buAutoNum"))
            properties[-1].set("type", "arabicPeriod")
        elif block.kind != "bullet":
            properties.attrib.update({"marL": "0", "indent": "0"})
            properties.append(named_like(properties, "buNone"))
        for text, marks in block.spans:
            for number, line in enumerate(text.split("\n")):
                if number:
                    paragraph.add_line_break()
                added = paragraph.add_run()
                added.text, added.font.size = line, Pt(size)
                added.font.bold = "strong" in marks or block.kind == "heading" or None
                added.font.italic = "em" in marks or None


def add_figure(slide: Slide, figure: Block, left: int, width: int) -> None:
    if figure.image:
        picture = slide.shapes.add_picture(str(figure.image), Pt(left), Pt(TOP))
        scale = min(Pt(width) / picture.width, Pt(BODY_HEIGHT) / picture.height)
        picture.width, picture.height = Pt(picture.width.pt * scale), Pt(picture.height.pt * scale)
        picture.left = Pt(left + (width - picture.width.pt) / 2)
        return
    rows, columns = figure.rows, len(figure.rows[0])
    height = sum(max(lines_taken(text, width / columns - 15, 16) for text in row) * 20 + 8 for row in rows)
    if height > BODY_HEIGHT:
        raise Overfull
    table = slide.shapes.add_table(len(rows), columns, Pt(left), Pt(TOP), Pt(width), Pt(28 * len(rows))).table
    for cell, text in zip(table.iter_cells(), (text for row in rows for text in row)):
        added = cell.text_frame.paragraphs[0].add_run()
        added.text, added.font.size = text, Pt(16)


def add_slide(deck: Presentation, title: Block, blocks: list[Block]) -> None:
    figures = [block for block in blocks if block.kind in ("table", "image")]
    texts = [block for block in blocks if block.kind not in ("table", "image", "quote")]
    is_cover = title.level == 1 and not figures and all(block.kind == "paragraph" for block in texts) and len(texts) < 3
    layout = TEXT_LAYOUT if texts else TITLE_ONLY_LAYOUT
    slide = deck.slides.add_slide(deck.slide_layouts[TITLE_LAYOUT if is_cover and texts else layout])
    write(slide.shapes.title.text_frame, [Block("heading", title.spans)], BODY_WIDTH, 90, 44 if is_cover else 36)
    if len(figures) > 1:
        raise Overfull
    text_width = BODY_WIDTH * 2 // 5 if figures and texts else 0
    if texts:
        body = slide.placeholders[1]
        if figures:
            body.left, body.top, body.width, body.height = Pt(LEFT), Pt(TOP), Pt(text_width), Pt(BODY_HEIGHT)
        write(body.text_frame, texts, body.width.pt, body.height.pt, 26)
    if figures:
        add_figure(slide, figures[0], LEFT + text_width, BODY_WIDTH - text_width)
    if notes := [block.text for block in blocks if block.kind == "quote"]:
        slide.notes_slide.notes_text_frame.text = "\n".join(notes)


def create(path: Path, source: Path, overwrite: bool) -> str:
    require_suffix(path, ".pptx")
    slides: list[tuple[Block, list[Block]]] = []
    for block in read_outline(source):
        if block.kind == "heading" and block.level <= 2:
            slides.append((block, []))
        elif slides:
            slides[-1][1].append(block)
        else:
            raise Refusal(f"{source} must begin with a heading, such as: # Title")
    deck = blank_deck()
    for title, blocks in slides:
        try:
            add_slide(deck, title, blocks)
        except Overfull as error:
            raise Refusal(
                f"The slide {title.text!r} is too full. Split it with another ## heading. "
                "A slide holds about 12 lines, and one picture or table."
            ) from error
    with saving(path, overwrite=overwrite) as draft:
        deck.save(str(draft))
        titles = [slide.shapes.title.text for slide in pptx.Presentation(str(draft)).slides]
        confirm(titles == [title.text for title, _ in slides])
    return f"Saved {path}, and read it back. Its {len(titles)} slide(s): {titles}"


def main() -> str:
    args = arguments("create", "replace").parse_intermixed_args()
    if args.action == "replace":
        return replace_in_file(args, "ppt")
    return create(args.file, source_file(args.values, "talk.md"), args.overwrite)


if __name__ == "__main__":
    run(main)

"""Markdown as a flat list of blocks, from which Word documents and slides are made."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from script import Refusal, read_text

# Markdown does not see the bold in `**Label:**text`, where punctuation stands inside and a letter outside.
_BOLD = re.compile(r"\*\*(?=\S)(.+?)(?<=\S)\*\*")


class Span(NamedTuple):
    text: str
    marks: frozenset[str] = frozenset()
    """Any of strong, em and code_inline."""


@dataclass
class Block:
    kind: str
    """One of heading, paragraph, bullet, number, quote, table and image."""
    spans: list[Span] = field(default_factory=list)
    level: int = 0
    """A heading's level from 1, or a list's depth from 0."""
    number: int = 0
    rows: list[list[str]] = field(default_factory=list)
    image: Path | None = None

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


def read_outline(path: Path) -> list[Block]:
    tokens = MarkdownIt("commonmark", {"html": False}).enable("table").parse(read_text(path))
    blocks = list(_blocks(SyntaxTreeNode(tokens), path.parent))
    if not blocks:
        raise Refusal(f"{path} is empty.")
    return blocks


def _blocks(parent: SyntaxTreeNode, folder: Path, kind: str = "paragraph", depth: int = -1) -> Iterator[Block]:
    for node in parent.children:
        if node.type == "heading":
            yield Block("heading", list(_spans(node)), int(node.tag[1]))
        elif node.type == "paragraph":
            if spans := [span for span in _spans(node) if span.text]:
                yield Block(kind, spans, max(depth, 0))
            for image in (each for each in node.walk() if each.type == "image"):
                yield Block("image", image=folder / Path(unquote(str(image.attrs["src"]))).expanduser())
        elif node.type in ("bullet_list", "ordered_list"):
            for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                for index, block in enumerate(_blocks(item, folder, "paragraph", depth + 1)):
                    if index == 0 and block.kind == "paragraph":
                        block.kind, block.number = "bullet" if node.type == "bullet_list" else "number", number
                    yield block
        elif node.type == "blockquote":
            yield from _blocks(node, folder, "quote", depth)
        elif node.type == "table":
            rows = [row for section in node.children for row in section.children]
            yield Block("table", rows=[[Block("", list(_spans(cell))).text for cell in row.children] for row in rows])
        elif node.type in ("fence", "code_block"):
            yield Block(kind, [Span(node.content.rstrip("\n"), frozenset({"code_inline"}))])


def _spans(parent: SyntaxTreeNode, marks: frozenset[str] = frozenset()) -> Iterator[Span]:
    for node in parent.children:
        if node.type == "text":
            for index, text in enumerate(_BOLD.split(node.content)):
                yield Span(text, marks | {"strong"} if index % 2 else marks)
        elif node.type == "code_inline":
            yield Span(node.content, marks | {node.type})
        elif node.type in ("softbreak", "hardbreak"):
            yield Span("\n")
        elif node.type != "image":
            yield from _spans(node, marks | {node.type})
            if node.type == "link" and node.markup != "autolink":
                yield Span(f" ({node.attrs['href']})")

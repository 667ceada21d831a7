"""Replaces text in Word and PowerPoint, which split a phrase into runs wherever its formatting changes."""

from __future__ import annotations

import argparse
import difflib
import re
from bisect import bisect_right
from collections import Counter
from copy import deepcopy
from itertools import accumulate

from office_file import Element, OfficeFile, named_like, parent_of, set_text, tag_of
from script import Refusal, confirm, pairs, saving

_PARTS = re.compile(
    r"word/(document|header|footer|footnotes|endnotes)\d*\.xml|ppt/(slides|notesSlides|diagrams)/[^/]+\.xml"
)


def replace_in_file(args: argparse.Namespace, folder: str) -> str:
    # A model cannot see that a space is a non-breaking one.
    changes = {_plain(old): new for old, new in pairs(args.values, '"old text", "new text"').items()}
    if any("\n" in old or "\t" in old for old in changes):
        raise Refusal("The old text must lie within one line. Give a pair for each line.")
    pattern = re.compile("|".join(map(re.escape, sorted(changes, key=len, reverse=True))))
    file = OfficeFile(args.file, folder)
    counts: Counter[str] = Counter()
    expected = "".join(_replaced(_text(line), pattern, changes) for _, line in _lines(file))
    for part, line in _lines(file):
        matches = list(pattern.finditer(_plain(_text(line))))
        if matches:
            file.edit(part)
            _replace(line, matches, changes)
            # A text box is stored twice, the second time for old programs.
            if next(line[0].iterancestors("{*}Fallback"), None) is None:
                counts.update(match[0] for match in matches)
    for old in changes:
        if not counts[old]:
            near = difflib.get_close_matches(old, [_text(line) for _, line in _lines(file)], 3, 0.3)
            hint = f" The nearest lines are {[line[:200] for line in near]}." if near else ""
            raise Refusal(f"{old!r} was not found, so nothing was replaced. Copy it exactly, without Markdown.{hint}")

    target = args.output or args.file
    with saving(target, overwrite=args.overwrite or target == args.file) as draft:
        file.save(draft)
        confirm("".join(_text(line) for _, line in _lines(OfficeFile(draft, folder))) == expected.replace("\n", ""))
    done = [f"{old!r} -> {new!r}: {counts[old]} time(s)" for old, new in changes.items()]
    return "\n".join([f"Saved {target}, and read it back.", *done])


def _plain(text: str) -> str:
    return text.replace("\xa0", " ")


def _text(line: list[Element]) -> str:
    return "".join(piece.text or "" for piece in line)


def _replaced(text: str, pattern: re.Pattern[str], changes: dict[str, str]) -> str:
    for match in reversed(list(pattern.finditer(_plain(text)))):
        start, end, new = _difference(match, changes[match[0]])
        text = text[:start] + new + text[end:]
    return text


def _lines(file: OfficeFile) -> list[tuple[str, list[Element]]]:
    """Each stretch of text between breaks and tabs, as its part's name and its text elements."""
    lines: list[tuple[str, list[Element]]] = []
    for part in filter(_PARTS.fullmatch, file.parts):
        # By paragraph, because a text box puts paragraphs in the middle of another.
        current: dict[Element | None, list[Element]] = {}
        for element in file.read(part).iter("{*}t", "{*}br", "{*}cr", "{*}tab"):
            paragraph = next(element.iterancestors("{*}p"), None)
            if tag_of(element) != "t":
                current.pop(paragraph, None)
            elif paragraph in current:
                current[paragraph].append(element)
            else:
                current[paragraph] = [element]
                lines.append((part, current[paragraph]))
    return lines


def _difference(match: re.Match[str], new: str) -> tuple[int, int, str]:
    """Leaves out what both texts begin and end with, so that a label and its value each keep their own format."""
    old = match[0]
    head = _shared_length(old[:-1], new)
    tail = _shared_length(old[head + 1 :][::-1], new[head:][::-1])
    return match.start() + head, match.end() - tail, new[head : len(new) - tail]


def _shared_length(first: str, second: str) -> int:
    return next((index for index, (a, b) in enumerate(zip(first, second)) if a != b), min(len(first), len(second)))


def _replace(line: list[Element], matches: list[re.Match[str]], changes: dict[str, str]) -> None:
    starts = [0, *accumulate(len(piece.text or "") for piece in line)]
    # From the end, so that earlier offsets stay true.
    for match in reversed(matches):
        start, end, new = _difference(match, changes[match[0]])
        for index in range(bisect_right(starts, start) - 1, bisect_right(starts, end - 1)):
            text, offset = line[index].text or "", starts[index]
            set_text(line[index], text[: max(0, start - offset)] + new + text[end - offset :])
            new = ""
    for piece in line:
        _break_lines(piece)


def _break_lines(piece: Element) -> None:
    first, *rest = (piece.text or "").split("\n")
    # Word's line breaks stand inside a run, and PowerPoint's between runs.
    unit = parent_of(piece) if "drawingml" in piece.tag else piece
    for text in reversed(rest):
        set_text(piece, text)
        following = deepcopy(unit)
        unit.addnext(following)
        unit.addnext(named_like(piece, "br"))
        set_text(piece, first)

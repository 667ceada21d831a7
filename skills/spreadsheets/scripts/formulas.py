"""Checks new formulas, and finds those whose stored results an edit has outdated. It calculates nothing."""

from __future__ import annotations

import re
from bisect import bisect_left, insort
from collections.abc import Iterator
from typing import NamedTuple

from office_file import Element
from openpyxl.formula.translate import Translator
from openpyxl.utils.cell import coordinate_to_tuple, range_boundaries
from script import Refusal

_STRINGS = re.compile(r'"[^"]*"')
_CELLS = r"\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?|\$?[A-Z]{1,3}:\$?[A-Z]{1,3}|\$?\d+:\$?\d+"
_REFERENCE = re.compile(rf"(?<![\w.])(?:('(?:[^']|'')+'|[\w.]+)!)?({_CELLS})(?![\w(!])")
# Once references are taken out: a defined name, a table's column, a span of sheets, or a computed address.
_UNTRACEABLE = re.compile(r"(?<![\w.])(?!TRUE\b|FALSE\b)[^\W\d][\w.]*(?![\w.(])|[\[:]|INDIRECT\(|OFFSET\(")
# Excel shows #NAME? for these unless the file gives them a prefix.
_NEWER = re.compile(
    r'"[^"]*"|(?<![\w.])(CONCAT|DAYS|IFNA|IFS|MAXIFS|MINIFS|RANK\.EQ|STDEV\.[PS]|SWITCH|TEXTJOIN|XLOOKUP|XMATCH)\(',
    re.IGNORECASE,
)
_MOST_PASSES = 20


class Area(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    def holds(self, row: int, column: int) -> bool:
        return self.top <= row <= self.bottom and self.left <= column <= self.right


def area_of(reference: str) -> Area:
    left, top, right, bottom = range_boundaries(reference)
    return Area(left or 1, top or 1, right or 2**14, bottom or 2**20)


def as_stored(formula: str) -> str:
    """Excel calls a whole file damaged if one formula is malformed."""
    bare = re.sub(r"""("[^"]*"|'[^']*'|\{[^}]*\})""", "0", formula)
    if bare.count("(") != bare.count(")") or re.search("[\"';\uff08\uff09\uff0c\uff1a\u201c]|[-+*/&=,]$", bare):
        raise Refusal(f"The formula {formula} is malformed. Use ASCII commas, and close each bracket and quote.")
    return _NEWER.sub(lambda match: f"_xlfn.{match[0].upper()}" if match[1] else match[0], formula)


def moved(formula: str, origin: str, to: str) -> str:
    return str(Translator(f"={formula}", origin).translate_formula(to))[1:]


def formulas_in(sheet: Element) -> Iterator[tuple[Element, str]]:
    """Each formula's cell and text. A formula that was filled down is stored only in its first cell."""
    shared: dict[str | None, Translator] = {}
    for cell in sheet.iterfind("{*}sheetData/{*}row/{*}c[{*}f]"):
        formula = cell.findall("{*}f")[0]
        if formula.text and formula.get("t") == "shared":
            shared[formula.get("si")] = Translator(f"={formula.text}", cell.get("r", ""))
        first = None if formula.text else shared.get(formula.get("si"))
        yield cell, first.translate_formula(cell.get("r"))[1:] if first else formula.text or ""


def outdated(sheets: dict[str, Element], edited: str, addresses: list[str]) -> list[tuple[str, Element]]:
    """The formulas that depend on the edited cells, or may, as the names of their sheets and their cells."""
    changed: dict[str, dict[int, list[int]]] = {}

    def mark(sheet: str, address: str) -> None:
        row, column = coordinate_to_tuple(address)
        insort(changed.setdefault(sheet.lower(), {}).setdefault(column, []), row)

    def is_changed(sheet: str, area: Area) -> bool:
        return any(
            area.left <= column <= area.right and bisect_left(rows, area.top) < bisect_left(rows, area.bottom + 1)
            for column, rows in changed.get(sheet.lower(), {}).items()
        )

    for address in addresses:
        mark(edited, address)
    waiting = {(name, cell): _inputs(text, name) for name, sheet in sheets.items() for cell, text in formulas_in(sheet)}
    found: list[tuple[str, Element]] = []
    for _ in range(_MOST_PASSES):
        before = len(found)
        for (name, cell), inputs in list(waiting.items()):
            if inputs is None or any(is_changed(*each) for each in inputs):
                found.append((name, cell))
                mark(name, cell.get("r", "A1"))
                del waiting[name, cell]
        if len(found) == before:
            return found
    return [*found, *waiting]


def _inputs(formula: str, sheet: str) -> list[tuple[str, Area]] | None:
    """None if they cannot be told from its text."""
    bare = _STRINGS.sub("", formula).upper()
    if _UNTRACEABLE.search(_REFERENCE.sub("", bare)):
        return None
    return [(name.strip("'").replace("''", "'") or sheet, area_of(cells)) for name, cells in _REFERENCE.findall(bare)]

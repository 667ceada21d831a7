"""Edits cells in a workbook's own XML. Saving through openpyxl would drop charts, shapes and formulas' results."""

from __future__ import annotations

import re
from contextlib import suppress
from copy import deepcopy
from datetime import datetime
from pathlib import Path
from typing import Union

from formulas import area_of, as_stored, formulas_in, moved, outdated
from office_file import Element, OfficeFile, named_like, parent_of, set_text, tag_of
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from openpyxl.utils.datetime import CALENDAR_MAC_1904, CALENDAR_WINDOWS_1900, to_excel
from script import Refusal, as_number

Value = Union[str, float, datetime, None]
BOOK = "xl/workbook.xml"
_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")
_DATE_FORMAT, _TIME_FORMAT, _PERCENT_FORMAT = 14, 22, 10
_CHINESE_DATE_FORMATS = {*range(27, 37), *range(50, 59)}
_TOTAL = re.compile(r"(SUM\(|SUBTOTAL\(\d+,)\$?([A-Z]+)\$?\d+:\$?\2\$?\d+\)")


def value_of(text: str) -> Value:
    """Reads text much as Excel does when it is typed. A formula stays text."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    number = as_number(text.removesuffix("%"))
    if number is not None:
        return round(number / 100, 15) if text.endswith("%") else number
    return text.removeprefix("'") or None


class Sheet:
    def __init__(self, path: Path, name: str | None) -> None:
        self.file = OfficeFile(path, "xl")
        book, parts = self.file.read(BOOK), self.file.related(BOOK, "worksheet")
        self._parts = {
            sheet.get("name", ""): parts[str(value)]
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.attrib.items()
            if str(key).endswith("}id") and value in parts
        }
        names = [each for each in self._parts if name is None or each.strip().lower() == name.strip().lower()]
        if len(names) != 1:
            raise Refusal(f"Name one of these sheets with --sheet: {list(self._parts)}")
        self.name = names[0]
        self._root = self.file.edit(self._parts[self.name])
        if _is_on(self._root, "sheetProtection", "sheet"):
            raise Refusal(f"The sheet {self.name} is protected. Ask the user to unprotect it.")
        self._epoch = CALENDAR_MAC_1904 if _is_on(book, "workbookPr", "date1904") else CALENDAR_WINDOWS_1900
        self._data = self._root.findall("{*}sheetData")[0]
        self._rows = _numbered_rows(self._data)
        self._tables = list(self.file.related(self._parts[self.name], "table").values())
        self._formulas = dict(formulas_in(self._root))
        self._merged = [each.get("ref", "") for each in self._root.iterfind("{*}mergeCells/*")]
        self._arrays = [
            each.get("ref", "") for each in self._data.iterfind(".//{*}f[@ref]") if each.get("t") != "shared"
        ]
        self._added_styles: dict[str, str] = {}
        self.written: dict[str, Value] = {}

    def set(self, address: str, text: str) -> None:
        row, column = coordinate_to_tuple(address)
        self._require_free(address, row, column)
        cell = self._cell(row, column)
        self._unshare(cell)
        for child in list(cell):
            cell.remove(child)
        for attribute in ("t", "cm", "vm"):
            cell.attrib.pop(attribute, "")
        number_format = self._number_format(cell)
        value = (text.removeprefix("'") or None) if number_format == "@" else value_of(text)
        if text.startswith("=") and number_format != "@":
            value = as_stored(text)
            _add(cell, "f").text = value[1:]
        elif isinstance(value, str):
            if len(value) > 32_767:
                raise Refusal(f"The text for {address} is over Excel's limit of 32,767 characters.")
            cell.set("t", "inlineStr")
            set_text(_add(_add(cell, "is"), "t"), value)
        elif isinstance(value, datetime):
            _add(cell, "v").text = str(to_excel(value, self._epoch))  # type: ignore[no-untyped-call]
            if not is_date_format(number_format):
                self._set_number_format(cell, _TIME_FORMAT if ":" in text else _DATE_FORMAT)
        elif value is not None:
            _add(cell, "v").text = repr(value).removesuffix(".0")
            if is_date_format(number_format):
                raise Refusal(f"{address} is formatted as a date. Give it one such as 2030-01-31.")
            if text.endswith("%") and "%" not in number_format:
                self._set_number_format(cell, _PERCENT_FORMAT)
        self.written[address] = value

    def append(self, rows: list[list[str]]) -> None:
        """New rows look like the last one, start in its table's first column, and carry on its formulas."""
        filled = [number for number, row in self._rows.items() if row.find("{*}c/*") is not None]
        last = max(filled, default=0)
        above = {_column_of(cell): cell for cell in self._rows[last].iterfind("{*}c")} if last else {}
        self._extend_ranges(last, len(rows))
        if any(_TOTAL.search(self._formulas.get(cell, "")) for cell in above.values()):
            raise Refusal(f"Row {last} is a total, which would leave out rows below it. Ask the user to insert rows.")
        cells = (cell for number in filled for cell in self._rows[number].iterfind("{*}c[{*}v]"))
        texts = (cell for number in filled for cell in self._rows[number].iterfind("{*}c[{*}is]"))
        first = min(map(_column_of, (*cells, *texts)), default=1)
        for row, values in enumerate(rows, last + 1):
            given = dict(enumerate(values, first))
            for column in sorted({*given, *above}):
                address, text, model = f"{get_column_letter(column)}{row}", given.get(column, ""), above.get(column)
                # A lone first row is the header, whose look is its own.
                if model is not None and len(filled) > 1:
                    self._cell(row, column).set("s", model.get("s", "0"))
                    if not text and model in self._formulas:
                        text = f"={moved(self._formulas[model], model.get('r', ''), address)}"
                if text:
                    self.set(address, text)

    def save(self, path: Path) -> list[str]:
        """Returns the formulas whose results were taken out, because they are no longer true."""
        sheets = {name: self.file.read(part) for name, part in self._parts.items()}
        stale = outdated(sheets, self.name, list(self.written))
        for name, cell in stale:
            self.file.edit(self._parts[name])
            cell.attrib.pop("t", "")
            for result in cell.findall("{*}v"):
                cell.remove(result)
        # Some readers stop where the sheet says that it ends.
        columns = max(map(_column_of, self._data.iterfind("*/{*}c")), default=1)
        for dimension in self._root.iterfind("{*}dimension"):
            dimension.set("ref", f"A1:{get_column_letter(columns)}{max(self._rows, default=1)}")
        self._recalculate_on_opening()
        self.file.save(path)
        return [f"{name}!{cell.get('r')}" for name, cell in stale]

    def _require_free(self, address: str, row: int, column: int) -> None:
        for merged in self._merged:
            if area_of(merged).holds(row, column) and not merged.startswith(f"{address}:"):
                raise Refusal(f"{address} is hidden in the merged cells {merged}. Set the first of them.")
        for array in self._arrays:
            if ":" in array and area_of(array).holds(row, column):
                raise Refusal(f"{address} is part of the array formula in {array}, which only Excel can change.")
        for table in map(self.file.read, self._tables):
            area = area_of(table.get("ref", ""))
            if area.holds(row, column) and row == area.top and table.get("headerRowCount") != "0":
                raise Refusal(f"{address} names a column of a table, which formulas use. Ask the user to rename it.")

    def _cell(self, row: int, column: int) -> Element:
        if row not in self._rows:
            self._rows[row] = named_like(self._data, "row")
            self._rows[row].set("r", str(row))
            earlier = next((each for each in reversed(self._data) if int(each.get("r", 0)) < row), None)
            _insert(self._data, earlier, self._rows[row])
        line = self._rows[row]
        line.attrib.pop("spans", "")
        earlier = next((each for each in reversed(line.findall("{*}c")) if _column_of(each) <= column), None)
        if earlier is not None and _column_of(earlier) == column:
            return earlier
        cell = named_like(line, "c")
        cell.set("r", f"{get_column_letter(column)}{row}")
        for span in self._root.iterfind("{*}cols/{*}col[@style]"):
            if int(span.get("min", 0)) <= column <= int(span.get("max", 0)):
                cell.set("s", span.get("style", "0"))
        _insert(line, earlier, cell)
        return cell

    def _unshare(self, cell: Element) -> None:
        """Gives their own text to the cells that borrow this one's formula."""
        for first in cell.findall("{*}f[@t='shared'][@ref]"):
            for formula in self._data.findall(f".//{{*}}f[@si='{int(first.get('si', 0))}']"):
                formula.text = self._formulas[parent_of(formula)]
                formula.attrib.clear()

    def _styles(self, cell: Element) -> tuple[Element, Element]:
        styles = self.file.read("xl/styles.xml").findall("{*}cellXfs")[0]
        return styles, styles[int(cell.get("s", 0))]

    def _number_format(self, cell: Element) -> str:
        styles, style = self._styles(cell)
        number = int(style.get("numFmtId", 0))
        custom = parent_of(styles).find(f"{{*}}numFmts/*[@numFmtId='{number}']")
        if custom is not None:
            return custom.get("formatCode", "")
        return BUILTIN_FORMATS.get(_DATE_FORMAT if number in _CHINESE_DATE_FORMATS else number, "General")

    def _set_number_format(self, cell: Element, number: int) -> None:
        self.file.edit("xl/styles.xml")
        styles, style = self._styles(cell)
        key = f"{cell.get('s')} {number}"
        if key not in self._added_styles:
            styles.append(deepcopy(style))
            styles[-1].attrib.update({"numFmtId": str(number), "applyNumberFormat": "1"})
            styles.set("count", str(len(styles)))
            self._added_styles[key] = str(len(styles) - 1)
        cell.set("s", self._added_styles[key])

    def _extend_ranges(self, last: int, count: int) -> None:
        ranges = self._root.findall("{*}autoFilter")
        for part in self._tables:
            table = self.file.read(part)
            if area_of(table.get("ref", "")).bottom == last:
                if table.get("totalsRowCount", "0") != "0":
                    raise Refusal(f"Row {last} is a table's total row. Ask the user to insert rows above it.")
                ranges += [self.file.edit(part), *table.findall("{*}autoFilter")]
        for each in ranges:
            each.set("ref", re.sub(rf"(:[A-Z]+){last}$", rf"\g<1>{last + count}", each.get("ref", "")))

    def _recalculate_on_opening(self) -> None:
        book = self.file.edit(BOOK)
        if book.find("{*}calcPr") is None:
            [each for each in book if tag_of(each) in _BEFORE_CALCULATION][-1].addnext(named_like(book, "calcPr"))
        book.findall("{*}calcPr")[0].set("fullCalcOnLoad", "1")
        # Excel rebuilds this list of formulas, but calls the file damaged if it names a cell that has none.
        if self.file.parts.pop("xl/calcChain.xml", None):
            for listing in map(self.file.edit, ("[Content_Types].xml", "xl/_rels/workbook.xml.rels")):
                for entry in list(listing):
                    if entry.get("PartName", entry.get("Target", "")).endswith("calcChain.xml"):
                        listing.remove(entry)


def _is_on(parent: Element, tag: str, attribute: str) -> bool:
    return any(each.get(attribute) in ("1", "true") for each in parent.iterfind(f"{{*}}{tag}"))


def _numbered_rows(data: Element) -> dict[int, Element]:
    """Also writes out the addresses that a file may leave implied."""
    rows, number = {}, 0
    for row in data.iterfind("{*}row"):
        number, column = int(row.get("r", number + 1)), 0
        row.set("r", str(number))
        rows[number] = row
        for cell in row.iterfind("{*}c"):
            cell.set("r", cell.get("r") or f"{get_column_letter(column + 1)}{number}")
            column = _column_of(cell)
    return rows


def _column_of(cell: Element) -> int:
    return coordinate_to_tuple(cell.get("r", ""))[1]


def _add(parent: Element, tag: str) -> Element:
    parent.append(named_like(parent, tag))
    return parent[-1]


def _insert(parent: Element, after: Element | None, element: Element) -> None:
    if after is None:
        parent.insert(0, element)
    else:
        after.addnext(element)

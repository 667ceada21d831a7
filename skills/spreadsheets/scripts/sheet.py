# /// script
# requires-python = ">=3.9"
# dependencies = ["openpyxl>=3.1", "lxml"]
# ///
"""Makes a workbook from CSV, or sets cells and appends rows in one and keeps all else that it holds."""

from __future__ import annotations

import argparse
import re
import sys
import warnings
from contextlib import closing
from datetime import datetime
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "shared/scripts"))

import openpyxl
from openpyxl.styles import Font, PatternFill
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from script import Refusal, arguments, confirm, pairs, read_csv, require_suffix, run, saving, source_file, user_path
from workbook import Sheet, Value


def address_of(text: str) -> str:
    address = text.upper().replace("$", "").strip()
    match = re.fullmatch(r"([A-Z]{1,3})([1-9][0-9]*)", address)
    if not match or match[1].rjust(3) > "XFD" or int(match[2]) > 2**20:
        raise Refusal(f"{text!r} is not one cell, such as B2. To choose a sheet, use --sheet.")
    return address


def reads_back(path: Path, sheet: Sheet) -> bool:
    """Through openpyxl, which shares no code with what wrote it."""
    expected = {coordinate_to_tuple(address): value for address, value in sheet.written.items() if value is not None}
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        rows = enumerate(book[sheet.name].iter_rows(values_only=True), 1)
        found = {
            (row, at): value for row, values in rows for at, value in enumerate(values, 1) if (row, at) in expected
        }
    return all(is_same(found.get(place), value) for place, value in expected.items())


def is_same(found: object, written: Value) -> bool:
    # openpyxl does not know the Chinese date formats, and gives such a date as its number.
    return found == written or (isinstance(written, datetime) and isinstance(found, (int, float)))


def write_blank(path: Path, name: str, rows: list[list[str]]) -> None:
    """An empty sheet that is laid out for `rows`."""
    if not re.fullmatch(r"[^\\/*?:\[\]]{1,31}", name):
        raise Refusal("A sheet's name has at most 31 characters, and none of \\ / * ? : [ ]")
    book = openpyxl.Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = name, "A2"
    for index in range(len(rows[0])):
        header = sheet.cell(1, index + 1)
        header.font, header.fill = Font(name="Calibri", size=11, bold=True), PatternFill("solid", fgColor="DDE6F2")
        texts = [text for row in rows for text in row[index : index + 1] if not text.startswith("=")]
        # A Chinese character is two columns wide, and two bytes in this encoding.
        width = max((len(text.encode("gb18030")) for text in texts), default=0)
        sheet.column_dimensions[get_column_letter(index + 1)].width = min(60, max(10, width + 3))
    book.save(path)


def changed_sheet(args: argparse.Namespace, draft: Path) -> Sheet:
    if args.action == "set":
        sheet = Sheet(args.file, args.sheet)
        for address, text in pairs(args.values, '"B2", "120"').items():
            sheet.set(address_of(address), text)
        return sheet
    if args.action == "create":
        require_suffix(args.file, ".xlsx")
        rows = read_csv(source_file(args.values, "data.csv"))
        write_blank(draft, args.sheet or "Sheet1", rows)
        sheet = Sheet(draft, None)
    else:
        rows = read_csv(args.csv) if args.csv else [args.values]
        sheet = Sheet(args.file, args.sheet)
    if not any(rows[0]):
        raise Refusal("After the file, give the new row's values, one argument for each column.")
    sheet.append(rows)
    return sheet


def listed(items: list[str]) -> str:
    return ", ".join(items[:12]) + (f" and {len(items) - 12} more" if len(items) > 12 else "")


def main() -> str:
    parser = arguments("create", "set", "append")
    parser.add_argument("--sheet")
    parser.add_argument("--csv", type=user_path)
    args = parser.parse_intermixed_args()
    target = args.output or args.file
    require_suffix(target, args.file.suffix.lower())
    with saving(target, overwrite=args.overwrite or (args.action != "create" and target == args.file)) as draft:
        sheet = changed_sheet(args, draft)
        stale = sheet.save(draft)
        confirm(reads_back(draft, sheet))
    cells = [f"{at}={value!r}" if isinstance(value, str) else f"{at}={value}" for at, value in sheet.written.items()]
    note = f"\nThese formulas show no result until the file is opened in Excel: {listed(stale)}" if stale else ""
    if args.action == "append":
        note += "\nCharts and formulas that name a fixed range do not take in the new rows."
    return f"Saved {target}, and read it back. In {sheet.name}: {listed(cells)}{note}"


if __name__ == "__main__":
    # openpyxl warns of what it would drop in saving, and it saves none of the user's files.
    warnings.simplefilter("ignore", UserWarning)
    run(main)

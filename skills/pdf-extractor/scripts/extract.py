# /// script
# requires-python = ">=3.9"
# dependencies = ["pdfplumber>=0.11.4", "pdfminer.six"]
# ///
"""Prints a PDF's text, tables and metadata as JSON. It writes only to a new file named by --output."""

from __future__ import annotations

import argparse
import json
import logging
import re
import sys
import unicodedata
from pathlib import Path

import pdfplumber
from pdfminer.pdfdocument import PDFPasswordIncorrect
from pdfplumber.page import Page

PRINT_LIMIT = 12_000  # Characters. Much more would reach the model with its middle cut out.
# A gap of this much of the font's size parts two words. The default, 3 points, is wider than a space in small type.
WORD_GAP = 0.15
# Fonts often give a radical in place of the Chinese character that looks the same.
RADICALS = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)}


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str).translate(RADICALS)


def page_numbers(ranges: str, count: int) -> list[int]:
    numbers: set[int] = set()
    for part in re.split("[,\uff0c]", ranges.replace(" ", "")):
        match = re.fullmatch(r"(\d+)(?:-(\d*))?", part)
        if not match or not 1 <= int(match[1]) <= min(count, int(match[2] or count)):
            sys.exit(to_json({"error": f"No pages {part!r}: the file has {count}. Write them like 1-3,7,10-"}))
        last = int(match[1]) if match[2] is None else min(count, int(match[2] or count))
        numbers.update(range(int(match[1]), last + 1))
    return sorted(numbers)


def without_doubles(page: Page) -> Page:
    """Bold is often faked by printing twice. Page.dedupe_chars does this too, but takes seconds on a full page."""
    seen, doubles = set(), set()
    for char in page.chars:
        text, x, y = char["text"], round(char["x0"] * 2), round(char["top"] * 2)
        if any((text, x + dx, y + dy) in seen for dx in (-1, 0, 1) for dy in (-1, 0, 1)):
            doubles.add(id(char))
        seen.add((text, x, y))
    return page.filter(lambda item: id(item) not in doubles)


def read_page(page: Page, borderless: bool) -> dict[str, object]:
    plain = without_doubles(page)
    strategy = "text" if borderless else "lines"
    found = plain.extract_tables(
        {"vertical_strategy": strategy, "horizontal_strategy": strategy, "text_x_tolerance_ratio": WORD_GAP}
    )
    tables = [rows for table in found if (rows := [row for row in table if any(row)])]
    text = plain.extract_text(x_tolerance_ratio=WORD_GAP)
    result: dict[str, object] = {"page": page.page_number, "text": text, "tables": tables}
    if len(text) < 50 and any(image["width"] * image["height"] > page.width * page.height / 2 for image in page.images):
        result["note"] = "This page is a picture, probably a scan. Reading it needs OCR."
    elif not text.strip():
        result["note"] = "This page has no text. If it is not blank, reading it needs OCR."
    elif "(cid:" in text:
        result["note"] = "A font does not say which characters (cid:N) stand for. Reading those needs OCR."
    page.close()
    return result


def extract(args: argparse.Namespace) -> dict[str, object]:
    with pdfplumber.open(args.pdf.expanduser(), password=args.password) as pdf:
        pages: list[dict[str, object]] = []
        result = {"page_count": len(pdf.pages), "metadata": pdf.metadata, "pages": pages}
        numbers = page_numbers(args.pages, len(pdf.pages))
        for index, number in enumerate(numbers):
            pages.append(read_page(pdf.pages[number - 1], args.borderless))
            if not args.output and index > 0 and len(to_json(result)) > PRINT_LIMIT:
                pages.pop()
                rest = numbers[index:]
                unbroken = rest[-1] - number == len(rest) - 1
                return {**result, "next_pages": f"{number}-{rest[-1]}" if unbroken else ",".join(map(str, rest))}
    if not args.output:
        return result
    with args.output.expanduser().open("x", encoding="utf-8", errors="replace") as file:
        file.write(to_json(result))
    unread = [page["page"] for page in pages if "note" in page]
    return {"written": args.output, "pages_written": len(pages), "pages_that_may_need_ocr": unread}


def explain(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.strerror}: {error.filename}. Check the path; --output takes a new name in an existing folder."
    # Older kinds of encryption cannot even encode a wrong password that is Chinese.
    if any(isinstance(cause, (PDFPasswordIncorrect, UnicodeEncodeError)) for cause in (error, *error.args)):
        return "The PDF is encrypted, and the password is missing or wrong. Ask the user, then pass --password."
    return f"The file is damaged or is not a PDF ({error!r}). Ask the user for another copy."


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pdf", type=Path)
    parser.add_argument("--pages", default="1-", help="such as 1-3,7,10-")
    parser.add_argument("--password")
    parser.add_argument("--output", type=Path)
    parser.add_argument("--borderless", action="store_true", help="find tables by how their text lines up")
    logging.disable(logging.WARNING)
    try:
        print(to_json(extract(parser.parse_args())))
    except Exception as error:
        sys.exit(to_json({"error": explain(error)}))

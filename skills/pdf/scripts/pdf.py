# /// script
# requires-python = ">=3.9"
# dependencies = ["pypdf>=5", "cryptography", "fonttools"]
# ///
"""Merges PDFs, takes pages out of one, and fills forms. The result is always a new file."""

from __future__ import annotations

import argparse
import logging
import re
import sys
from contextlib import ExitStack
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "shared/scripts"))

from form import describe, fields_of, fill
from pypdf import PdfReader, PdfWriter
from pypdf.errors import PyPdfError
from script import Refusal, arguments, confirm, pairs, require_suffix, run, saving, user_path


def open_pdf(path: Path, password: str) -> PdfReader:
    try:
        pdf = PdfReader(path)
        if pdf.is_encrypted and not pdf.decrypt(password) and not pdf.decrypt(""):
            raise Refusal(f"{path.name} needs a password. Ask the user, then add --password.")
        if not pdf.pages:
            raise Refusal(f"{path.name} has no pages.")
    except PyPdfError as error:
        raise Refusal(f"{path.name} is damaged or is not a PDF ({error}).") from error
    return pdf


def page_indexes(ranges: str, count: int) -> list[int]:
    indexes: list[int] = []
    for part in re.split("[,\uff0c]", ranges.replace(" ", "")):
        match = re.fullmatch(r"(\d+)(-(\d*))?", part)
        first, last = (int(match[1]), int(match[3] or count) if match[2] else int(match[1])) if match else (0, 0)
        if not 1 <= first <= last <= count:
            raise Refusal(f"There are no pages {part!r}: the file has {count}. Write them like 1-3,7,10-")
        indexes += range(first - 1, last)
    return indexes


def merged(sources: list[PdfReader]) -> PdfWriter:
    result = PdfWriter()
    has_several_forms = sum("/AcroForm" in source.root_object for source in sources) > 1
    for number, source in enumerate(sources, 1):
        # Fields of one name share one value, so two copies of a form would show the same answers.
        if has_several_forms:
            source.add_form_topname(f"file{number}")
        result.append(source)
    return result


def selection(source: PdfReader, ranges: str) -> PdfWriter:
    result = PdfWriter()
    result.append(source, pages=page_indexes(ranges, len(source.pages)))
    return result


def save(results: dict[Path, PdfWriter], values: dict[str, str], args: argparse.Namespace) -> str:
    """Puts no file in place until all are written and checked."""
    with ExitStack() as drafts:
        for path, result in results.items():
            require_suffix(path, ".pdf")
            draft = drafts.enter_context(saving(path, overwrite=args.overwrite))
            if args.password:
                result.encrypt(args.password, algorithm="AES-256")
            result.write(draft)
            saved = open_pdf(draft, args.password)
            confirm(len(saved.pages) == len(result.pages))
            fields = fields_of(saved) if values else {}
            confirm(all(str(fields[name][0].get("/V")) == value for name, value in values.items()))
    names = [f"{path} ({len(result.pages)} page(s))" for path, result in results.items()]
    return f"Saved and read back {', '.join(names[:10])}" + (f" and {len(names) - 10} more" if names[10:] else "")


def main() -> str:
    parser = arguments("merge", "pages", "split", "fields", "fill")
    parser.add_argument("--password", default="")
    args = parser.parse_intermixed_args()
    source = open_pdf(args.file, args.password)
    if args.action == "fields":
        return "\n".join(describe(source))
    if not args.output:
        raise Refusal('Name the result: add "--output", "new.pdf", or a folder for split.')
    if args.action == "split":
        count = len(source.pages)
        parts = args.values or [str(number).zfill(len(str(count))) for number in range(1, count + 1)]
        return save({args.output / f"{args.file.stem}-{part}.pdf": selection(source, part) for part in parts}, {}, args)
    if args.action == "pages":
        return save({args.output: selection(source, ",".join(args.values))}, {}, args)
    if args.action == "merge":
        others = [open_pdf(user_path(name), args.password) for name in args.values]
        return save({args.output: merged([source, *others])}, {}, args)
    result = PdfWriter(clone_from=source)
    return save({args.output: result}, fill(result, pairs(args.values, '"field", "value"')), args)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    run(main)

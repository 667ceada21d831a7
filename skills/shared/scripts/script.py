"""What the document skills' scripts share: their arguments, their errors, and saving without risk to a file."""

from __future__ import annotations

import argparse
import codecs
import csv
import io
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

# Not "007", and nothing as long as an identity card's number, which would lose its last digits.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,10}|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?", re.ASCII)


class Refusal(Exception):
    """Says why the work cannot be done, and what to do instead."""


def run(main: Callable[[], str]) -> None:
    try:
        print(main())
    except Refusal as error:
        sys.exit(f"Not done: {error}")
    except OSError as error:
        sys.exit(f"Not done: {error.strerror or error}: {error.filename}")


def user_path(text: str) -> Path:
    return Path(text).expanduser()


def arguments(*actions: str) -> argparse.ArgumentParser:
    """A parser for `ACTION FILE VALUE...`."""
    parser = argparse.ArgumentParser()
    parser.add_argument("action", choices=actions)
    parser.add_argument("file", type=user_path)
    parser.add_argument("values", nargs="*")
    parser.add_argument("--output", type=user_path)
    parser.add_argument("--overwrite", action="store_true")
    return parser


def pairs(values: list[str], example: str) -> dict[str, str]:
    if not values or len(values) % 2 or not all(values[::2]):
        raise Refusal(f"After the file, give arguments in pairs, such as {example}.")
    if any(re.search(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", value) for value in values):
        raise Refusal("A document cannot hold control characters. Leave them out.")
    return dict(zip(values[::2], values[1::2]))


def source_file(values: list[str], example: str) -> Path:
    if len(values) != 1 or "\n" in values[0]:
        raise Refusal(f"Save the content with write_file first, and give that file's name, such as {example}.")
    return user_path(values[0])


def as_number(text: str) -> float | None:
    return float(text.replace(",", "")) if _NUMBER.fullmatch(text) else None


def read_text(path: Path) -> str:
    data = path.read_bytes()
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Excel on a Chinese Windows saves CSV as GBK.
    for encoding in ["utf-16"] if is_utf16 else ["utf-8-sig", "gb18030"]:
        try:
            return data.decode(encoding).replace("\r\n", "\n")
        except UnicodeDecodeError:
            continue
    raise Refusal(f"{path} is not text in UTF-8, UTF-16 or GBK.")


def read_csv(path: Path) -> list[list[str]]:
    text = read_text(path)
    delimiter = max(",\t;", key=text.partition("\n")[0].count)
    rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if any(row)]
    if not rows:
        raise Refusal(f"{path} is empty.")
    return rows


def _require_closed(path: Path) -> None:
    # Word drops up to two characters of a long name to make room for its mark. The last form is LibreOffice's.
    dropped = min(2, max(0, len(path.stem) - 6)) if path.suffix.lower().startswith(".doc") else 0
    for name in (f"~${path.name}", f"~${path.name[dropped:]}", f".~lock.{path.name}#"):
        if path.with_name(name).exists():
            raise Refusal(
                f"{path.name} is open in an office program, which would save over the change. Ask the user to close "
                f"it. If it is closed, a crash left {name} beside it, and that can be deleted."
            )


@contextmanager
def saving(path: Path, *, overwrite: bool) -> Iterator[Path]:
    """Gives a draft to write and check. It takes the place of `path` only if the block succeeds."""
    path = path.resolve()
    if path.exists():
        if not overwrite:
            raise Refusal(f"{path.name} exists. Choose another name, or add --overwrite if it should be replaced.")
        if not path.stat().st_mode & 0o200:
            raise Refusal(f"{path.name} is read-only. Save under another name with --output.")
        _require_closed(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{os.urandom(6).hex()}{path.suffix}")
    try:
        draft.touch(exist_ok=False)
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        try:
            draft.replace(path)
        except PermissionError as error:
            raise Refusal(f"{path.name} is open in another program, or protected. Ask the user to close it.") from error
    finally:
        if draft.exists():
            draft.unlink()


def require_suffix(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise Refusal(f"The name {path.name} must end in {' or '.join(suffixes)}.")


def confirm(is_as_meant: bool) -> None:
    if not is_as_meant:
        raise Refusal("The result did not read back as it was written, so it was not saved.")

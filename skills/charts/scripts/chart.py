# /// script
# requires-python = ">=3.9"
# dependencies = ["matplotlib>=3.6", "fonttools", "openpyxl>=3.1", "pillow"]
# ///
"""Draws a chart of a CSV file or a sheet, in a font that has every character of its labels."""

from __future__ import annotations

import argparse
import logging
import math
import sys
import warnings
import zipfile
from contextlib import closing
from datetime import datetime
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "shared/scripts"))

import matplotlib
import openpyxl
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from script import Refusal, confirm, read_csv, require_suffix, run, saving, user_path
from system_fonts import font_for

MOST_GROUPS = {"bar": 100, "barh": 60, "pie": 20}
MOST_TICKS = 24
Series = dict[str, list[float]]


def read_sheet(path: Path, name: str | None) -> list[list[str]]:
    def read(data_only: bool) -> list[tuple[object, ...]]:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=data_only)) as book:
            if name and name not in book.sheetnames:
                raise Refusal(f"Name one of these sheets with --sheet: {book.sheetnames}")
            return list((book[name] if name else book.worksheets[0]).iter_rows(values_only=True))

    def text_of(value: object, formula: object) -> str:
        if isinstance(value, datetime):
            return str(value).removesuffix(" 00:00:00")
        return str(value if value is not None else formula or "")

    try:
        rows = [list(map(text_of, *pair)) for pair in zip(read(True), read(False))]
    except zipfile.BadZipFile as error:
        raise Refusal(f"{path.name} has a password or is damaged. Ask the user for a plain .xlsx.") from error
    return [row for row in rows if any(row)]


def number_in(text: str) -> float | None:
    """NaN for an empty cell, and None for one that is not a number."""
    try:
        return float(text.strip().strip("¥\uffe5$€£%").replace(",", "") or "nan")
    except ValueError:
        return None


def columns_of(rows: list[list[str]]) -> dict[str, list[str]]:
    # A title above the table fills one cell.
    start = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), len(rows))
    if start + 1 >= len(rows):
        raise Refusal("The data needs a header row, at least two columns, and rows below it.")
    names = {name.strip(): index for index, name in enumerate(rows[start]) if name.strip()}
    return {name: [row[at] if at < len(row) else "" for row in rows[start + 1 :]] for name, at in names.items()}


def numbers_of(name: str, cells: list[str]) -> list[float]:
    numbers = []
    for text in cells:
        if text.startswith("="):
            raise Refusal(f"The formula {text} in {name!r} has no result yet. Ask the user to save the file in Excel.")
        if (number := number_in(text)) is None:
            raise Refusal(f"The column {name!r} holds {text!r}, which is not a number. Clean it, or choose with --y.")
        numbers.append(number)
    return numbers


def choose(columns: dict[str, list[str]], args: argparse.Namespace) -> tuple[str, list[str], Series]:
    x = args.x or next(iter(columns))
    if unknown := [name for name in (x, *args.y) if name not in columns]:
        raise Refusal(f"There is no column {unknown[0]!r}. The columns are {list(columns)}.")
    kept = [index for index, label in enumerate(columns[x]) if label.strip() not in args.skip]
    numeric = [name for name, cells in columns.items() if any(cell and number_in(cell) is not None for cell in cells)]
    names = args.y or [name for name in numeric if name != x]
    if not names or not kept:
        raise Refusal(f"There are no numbers to draw. The columns are {list(columns)}.")
    series = {name: numbers_of(name, [columns[name][index] for index in kept]) for name in names}
    return x, [columns[x][index] for index in kept], series


def summed(labels: list[str], series: Series) -> tuple[list[str], Series]:
    totals = {name: dict.fromkeys(labels, math.nan) for name in series}
    for name, values in series.items():
        for label, value in zip(labels, values):
            if not math.isnan(value):
                totals[name][label] = value + (0 if math.isnan(totals[name][label]) else totals[name][label])
    return list(dict.fromkeys(labels)), {name: list(each.values()) for name, each in totals.items()}


def use_font_for(text: str) -> None:
    # With math on, text between two dollar signs would be set as a formula.
    matplotlib.rcParams.update({"text.parse_math": False, "axes.formatter.limits": (-6, 12)})
    own = font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap()
    if others := "".join(char for char in text if ord(char) not in own and not char.isspace()):
        font = font_for(others)
        fonts = font_manager.fontManager
        fonts.ttflist = [each for each in fonts.ttflist if each.name == "DejaVu Sans"]
        before = len(fonts.ttflist)
        fonts.addfont(font.path)
        # Older versions see only the first face of a collection.
        added = [each.name for each in fonts.ttflist[before:]]
        matplotlib.rcParams["font.family"] = ["DejaVu Sans", font.family if font.family in added else added[0]]


def draw(axes: Axes, kind: str, x: str, labels: list[str], series: Series) -> None:
    if kind == "pie":
        values, *others = series.values()
        if others or not all(value >= 0 for value in values) or not any(values):
            raise Refusal("A pie shows one column, with no empty or negative values. Choose it with --y, or use bar.")
        axes.pie(values, labels=labels, autopct="%1.1f%%", startangle=90, counterclock=False)
        return
    width = 0.8 / len(series)
    for index, (name, values) in enumerate(series.items()):
        if kind == "scatter":
            axes.scatter(numbers_of(x, labels), values, label=name)
        elif kind == "line":
            axes.plot(values, label=name, marker="o" if len(values) <= 60 else "")
        else:
            places = [place - 0.4 + width * (index + 0.5) for place in range(len(labels))]
            bars = (axes.bar if kind == "bar" else axes.barh)(places, values, width, label=name)
            if len(labels) * len(series) <= MOST_TICKS:
                axes.bar_label(bars, ["" if math.isnan(each) else f"{each:,.10g}" for each in values], fontsize=8)
    across, along = (axes.yaxis, axes.xaxis) if kind == "barh" else (axes.xaxis, axes.yaxis)
    across.set_label_text(x)
    if kind != "scatter":
        step = math.ceil(len(labels) / MOST_TICKS) if kind == "line" else 1
        is_crowded = kind != "barh" and len("".join(labels[::step]).encode("gb18030")) > 70
        across.set_ticks(range(0, len(labels), step), labels[::step])
        for label in across.get_ticklabels() if is_crowded else []:
            label.set(rotation=45, horizontalalignment="right")
    if kind == "barh":
        axes.invert_yaxis()
    if len(series) > 1:
        axes.legend()
    else:
        along.set_label_text(next(iter(series)))
    axes.spines[["top", "right"]].set_visible(False)


def main() -> str:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["bar", "barh", "line", "pie", "scatter"])
    parser.add_argument("data", type=user_path)
    parser.add_argument("output", type=user_path)
    for option in ("--x", "--sheet", "--title"):
        parser.add_argument(option, default="")
    for option in ("--y", "--skip"):
        parser.add_argument(option, nargs="+", action="extend", default=[])
    parser.add_argument("--overwrite", action="store_true")
    args = parser.parse_args()
    require_suffix(args.output, ".png", ".jpg")
    require_suffix(args.data, ".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
    is_workbook = args.data.suffix.lower().startswith(".xls")
    x, labels, series = choose(
        columns_of(read_sheet(args.data, args.sheet) if is_workbook else read_csv(args.data)), args
    )
    rows = len(labels)
    if args.kind != "scatter":
        labels, series = summed(labels, series)
    if len(labels) > MOST_GROUPS.get(args.kind, math.inf):
        raise Refusal(f"{len(labels)} labels are too many for {args.kind}. Choose another --x, or use line.")

    use_font_for("".join([args.title, x, *labels, *series]))
    size = (max(9, len(labels) / 4), 5) if args.kind == "bar" else (9, 5)
    figure = Figure((9, max(5, len(labels) / 4)) if args.kind == "barh" else size, dpi=150, layout="constrained")
    figure.suptitle(args.title, fontsize=15)
    draw(figure.subplots(), args.kind, x, labels, series)
    with saving(args.output, overwrite=args.overwrite) as draft, warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        figure.savefig(draft)
        if boxes := [str(each.message) for each in warned if "missing from" in str(each.message)]:
            raise Refusal(f"A label would show a box, so leave that character out. {boxes[0]}")
        with Image.open(draft) as image:
            confirm(image.convert("L").getextrema() != (255, 255))
    drawn = {name: dict(zip(labels[:12], values)) for name, values in series.items()}
    note = f" The {rows} rows were summed by {x!r}." if len(labels) < rows else ""
    return f"Saved {args.output}, and read it back.{note} It has {len(labels)} points, which begin: {drawn}"


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", UserWarning)
    run(main)

"""Lists and fills a PDF's form fields."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from fontTools.pens.basePen import BasePen  # type: ignore[import-untyped]
from pypdf import PdfReader, PdfWriter
from pypdf.generic import (
    ArrayObject,
    BooleanObject,
    DecodedStreamObject,
    DictionaryObject,
    FloatObject,
    NameObject,
    TextStringObject,
)
from script import Refusal
from system_fonts import Font, font_for

_READ_ONLY, _MULTILINE, _PUSH_BUTTON, _EDITABLE, _COMB = 1, 1 << 12, 1 << 16, 1 << 18, 1 << 24
_PADDING, _LINE_HEIGHT = 2, 1.2
Point = tuple[float, float]


class Widget(NamedTuple):
    """One place on a page where a field shows."""

    page: int
    box: Any
    ancestry: list[Any]
    """The box and the fields above it, whose properties it inherits."""

    def get(self, key: str, default: Any = None) -> Any:
        return next((each[key] for each in self.ancestry if key in each), default)

    @property
    def states(self) -> list[str]:
        looks = self.box["/AP"]["/N"] if self.get("/FT") == "/Btn" and "/AP" in self.box else []
        return [state[1:] for state in looks if state != "/Off"]

    @property
    def options(self) -> dict[str, str]:
        """What a list shows, and the value that each entry stands for."""
        entries = [each.get_object() for each in self.get("/Opt", [])] if self.get("/FT") == "/Ch" else []
        return {str(e[1] if isinstance(e, list) else e): str(e[0] if isinstance(e, list) else e) for e in entries}


def fields_of(pdf: PdfReader | PdfWriter) -> dict[str, list[Widget]]:
    fields: dict[str, list[Widget]] = {}
    for number, page in enumerate(pdf.pages, 1):
        for annotation in page.annotations or []:
            ancestry = [annotation.get_object()]
            while "/Parent" in ancestry[-1] and len(ancestry) < 50:
                ancestry.append(ancestry[-1]["/Parent"])
            widget = Widget(number, ancestry[0], ancestry)
            is_field = widget.box.get("/Subtype") == "/Widget" and widget.get("/FT") in ("/Tx", "/Btn", "/Ch")
            if is_field and not widget.get("/Ff", 0) & _PUSH_BUTTON:
                name = ".".join(str(each["/T"]) for each in reversed(ancestry) if "/T" in each)
                fields.setdefault(name, []).append(widget)
    if not fields:
        raise Refusal("This PDF has no form fields that can be filled. Ask the user for the Word original.")
    return fields


def describe(pdf: PdfReader) -> Iterator[str]:
    for name, widgets in fields_of(pdf).items():
        first = widgets[0]
        choices = [*first.options, *(state for widget in widgets for state in widget.states)]
        label = f" ({first.get('/TU')})" if first.get("/TU") else ""
        takes = f"one of {choices + ['Off'] * bool(first.states)}" if choices else "text"
        value = str(first.get("/V", ""))
        yield f"{name!r}{label}, page {first.page}: {takes}, now {value.lstrip('/') if first.states else value!r}"


def fill(pdf: PdfWriter, values: dict[str, str]) -> dict[str, str]:
    """Returns the values as they are stored."""
    fields = fields_of(pdf)
    if unknown := [name for name in values if name not in fields]:
        raise Refusal(f"There is no field {unknown[0]!r}. The fields are {list(fields)}.")
    stored: dict[str, str] = {}
    for name, text in values.items():
        first = fields[name][0]
        if first.get("/Ff", 0) & _READ_ONLY:
            raise Refusal(f"The field {name!r} is read-only.")
        is_button = first.get("/FT") == "/Btn"
        value = _choose(name, fields[name], text) if is_button else _write(pdf, name, fields[name], text)
        for widget in fields[name]:
            next(each for each in widget.ancestry if "/T" in each)[NameObject("/V")] = value
        stored[name] = str(value)
    form: Any = pdf.root_object.get("/AcroForm", ArrayObject()).get_object()
    if form:
        # A viewer would otherwise redraw the values in the form's own font, or show the old ones from the XFA copy.
        form[NameObject("/NeedAppearances")] = BooleanObject(False)
        form.pop("/XFA", None)
    return stored


def _choose(name: str, widgets: list[Widget], text: str) -> NameObject:
    states = list(dict.fromkeys(state for widget in widgets for state in widget.states))
    meanings = dict.fromkeys(("off", "no", "false", ""), "Off")
    if len(states) == 1:
        meanings.update(dict.fromkeys(("on", "yes", "true"), states[0]))
    state = {**meanings, **{each.lower(): each for each in states}}.get(text.lower())
    if state is None:
        raise Refusal(f"The field {name!r} takes one of {[*states, 'Off']}.")
    for widget in widgets:
        widget.box[NameObject("/AS")] = NameObject(f"/{state}" if state in widget.states else "/Off")
    return NameObject(f"/{state}")


def _write(pdf: PdfWriter, name: str, widgets: list[Widget], text: str) -> TextStringObject:
    first = widgets[0]
    if first.options and text not in first.options and not first.get("/Ff", 0) & _EDITABLE:
        raise Refusal(f"The field {name!r} takes one of {list(first.options)}.")
    if len(text) > (first.get("/MaxLen") or len(text)):
        raise Refusal(f"The field {name!r} takes at most {first.get('/MaxLen')} characters.")
    font = font_for(text)
    for widget in widgets:
        look = pdf._add_object(_appearance(name, widget, text, font))
        widget.box[NameObject("/AP")] = DictionaryObject({NameObject("/N"): look})
        widget.box.pop("/I", None)
    return TextStringObject(first.options.get(text, text))


class _Outline(BasePen):  # type: ignore[misc]
    """Collects a glyph's outline as PDF operators."""

    path = ""

    def _moveTo(self, point: Point) -> None:
        self._add("m", point)

    def _lineTo(self, point: Point) -> None:
        self._add("l", point)

    def _curveToOne(self, *points: Point) -> None:
        self._add("c", *points)

    def _add(self, operator: str, *points: Point) -> None:
        self.path += "".join(f"{x:.0f} {y:.0f} " for x, y in points) + f"{operator} "


def _appearance(name: str, widget: Widget, text: str, font: Font) -> DecodedStreamObject:
    """Draws the text as outlines, because a form's own font seldom has Chinese and a viewer may have none."""
    left, bottom, right, top = map(float, widget.box["/Rect"])
    style = widget.box["/MK"] if "/MK" in widget.box else {}  # noqa: SIM401 (get does not follow a reference)
    turns = int(style.get("/R", 0)) // 90 % 4
    width, height = (abs(right - left), abs(top - bottom))[:: -1 if turns % 2 else 1]
    glyphs, names, units = font.face.getGlyphSet(), font.face.getBestCmap(), font.face["head"].unitsPerEm
    flags = widget.get("/Ff", 0)
    cell = width / widget.get("/MaxLen") if flags & _COMB and widget.get("/MaxLen") else 0

    def advance(char: str, size: float) -> float:
        return float(glyphs[names[ord(char)]].width / units if ord(char) in names else 0.3) * size

    def wrapped(size: float) -> list[str]:
        lines = []
        for paragraph in text.split("\n"):
            lines.append("")
            for word in re.findall(r"[!-~]{1,20} ?|.", paragraph):
                if not cell and sum(advance(char, size) for char in lines[-1] + word) > width - 2 * _PADDING:
                    lines.append("")
                lines[-1] += word
        return lines

    for size in range(12, 4, -1):
        lines = wrapped(size)
        if len(lines) * size * _LINE_HEIGHT <= height and (flags & _MULTILINE or len(lines) == 1):
            break
    else:
        raise Refusal(f"The text does not fit in the field {name!r}. Shorten it.")

    commands = []
    for key, operators, paint in (("/BG", ("g", "rg", "k"), "f"), ("/BC", ("G", "RG", "K"), "S")):
        if color := style[key] if key in style else None:  # noqa: SIM401
            operator = operators[(len(color) > 1) + (len(color) > 3)]
            commands.append(f"q {' '.join(map(str, color))} {operator} .5 .5 {width - 1} {height - 1} re {paint} Q")
    y = height - _PADDING - size if flags & _MULTILINE else height / 2 - size * 0.36
    for line in lines:
        spare = width - 2 * _PADDING - sum(advance(char, size) for char in line)
        x = 0 if cell else _PADDING + spare * widget.get("/Q", 0) / 2
        for char in line:
            if not char.isspace():
                pen, scale = _Outline(glyphs), size / units
                glyphs[names[ord(char)]].draw(pen)
                at = x + ((cell - advance(char, size)) / 2 if cell else 0)
                commands.append(f"q 0 g {scale:.6f} 0 0 {scale:.6f} {at:.2f} {y:.2f} cm {pen.path}f Q")
            x += cell or advance(char, size)
        y -= size * _LINE_HEIGHT

    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[turns]
    stream = DecodedStreamObject()
    stream.set_data("\n".join(commands).encode())
    stream[NameObject("/Subtype")] = NameObject("/Form")
    stream[NameObject("/BBox")] = ArrayObject(map(FloatObject, (0, 0, width, height)))
    stream[NameObject("/Matrix")] = ArrayObject(map(FloatObject, (cos, sin, -sin, cos, 0, 0)))
    return stream

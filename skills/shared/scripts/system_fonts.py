"""Finds an installed font by the characters that it really has. A font's name proves nothing."""

from __future__ import annotations

import os
import re
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fontTools.ttLib import TTCollection, TTFont, TTLibError  # type: ignore[import-untyped]
from script import Refusal

_FOLDERS = [
    *("$WINDIR/Fonts", "$LOCALAPPDATA/Microsoft/Windows/Fonts"),
    *("/System/Library/Fonts", "/Library/Fonts", "~/Library/Fonts"),
    *("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts"),
]
# How the files of good sans-serif Chinese fonts begin, on Windows, macOS and Linux. They are tried first.
_PREFERRED = ("msyh.", "simhei", "hiragino sans gb", "stheiti", "notosanscjk-regular", "notosanssc", "wqy")
# These claim every character, and draw a box or nothing.
_PLACEHOLDERS = re.compile(r"last.?resort|blank|notdef", re.IGNORECASE)


class Font(NamedTuple):
    path: Path
    family: str
    face: TTFont


def font_for(text: str) -> Font:
    wanted = {ord(char) for char in text if not char.isspace()}
    missing = wanted
    for font in _installed():
        lacking = {code for code in wanted if code not in font.face.getBestCmap()}
        if not lacking:
            return font
        missing = min(missing, lacking, key=len)
    raise Refusal(
        f"No installed font can draw {''.join(map(chr, sorted(missing)[:20]))!r} with the rest of the text. Leave "
        "those out, or ask the user to install a font for all users. For Chinese on Debian or Ubuntu: "
        "sudo apt install fonts-noto-cjk"
    )


def _installed() -> Iterator[Font]:
    folders = [Path(os.path.expanduser(os.path.expandvars(folder))) for folder in _FOLDERS]
    paths = [Path(at, name) for top in folders if top.is_absolute() for at, _, names in os.walk(top) for name in names]
    for path in sorted(paths, key=lambda path: (not path.name.lower().startswith(_PREFERRED), path)):
        if path.suffix.lower() not in (".ttf", ".otf", ".ttc") or _PLACEHOLDERS.search(path.name):
            continue
        try:
            faces = TTCollection(path, lazy=True).fonts if path.suffix.lower() == ".ttc" else [TTFont(path, lazy=True)]
            fonts = [Font(path, str(face["name"].getDebugName(1)), face) for face in faces]
            # Of a collection's regional forms, Simplified Chinese. Its faces have much the same characters.
            font = min(fonts, key=lambda font: not font.family.endswith(" SC"))
            if ("glyf" in font.face or "CFF " in font.face) and "sbix" not in font.face and font.face.getBestCmap():
                yield font
        except (OSError, TTLibError, KeyError, struct.error):
            continue

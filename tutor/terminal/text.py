"""Styled text that is safe to print, whatever it holds."""

import re
import unicodedata
from collections.abc import Sequence

Span = tuple[str, str]  # A style's name, and text.
Line = Sequence[Span]

# Mid-tones of the 256 colours, which can be read on light and dark backgrounds alike.
COLOURS = {"typed": 31, "good": 34, "bad": 167, "dim": 244}
CLASS_COLOURS = (32, 172, 35, 170, 167, 37)
STYLES = {
    "bold": "1",
    "title": "1;4",
    **{name: f"38;5;{colour}" for name, colour in COLOURS.items()},
    **{f"class{i}": f"38;5;{colour}" for i, colour in enumerate(CLASS_COLOURS)},
    **{f"mark{i}": f"1;38;5;{colour}" for i, colour in enumerate(CLASS_COLOURS)},
}
# Control characters, and those that change the direction of the text after them.
UNPRINTABLE = re.compile("[\0-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
ASCII = str.maketrans(
    "✓✗→←›▸·×−–—…“”‘’○●▲■◆◇░▒▓█≡│└┤─━•▁▂▃▄▅▆▇αθ≈∂",
    "+x><>>.x---~\"\"''ox^#*%:%@@#|+|-=*_..--=#at~d",
)


def escaped(match: re.Match[str]) -> str:
    return "    " if match[0] == "\t" else match[0].encode("unicode_escape").decode()


def printable(text: str) -> str:
    return text if text.isprintable() else UNPRINTABLE.sub(escaped, text)


def in_ascii(text: str) -> str:
    """One character for each symbol where it can be, so that columns stay in line."""
    for symbol, spelling in {
        "≤": "<=",
        "≥": ">=",
        "≠": "!=",
        "½": "(1/2)",
        "√": "sqrt ",
        "∑": "sum ",
    }.items():
        text = text.replace(symbol, spelling)
    text = re.sub(
        "[⁰¹²³⁴-ⁿʰ-ʸˡ-ˣᵃ-ᵛᶜᶠᶻ]+", lambda m: f"^({m[0]})" if m[0][1:] else f"^{m[0]}", text
    )
    text = unicodedata.normalize("NFKD", text.translate(ASCII)).translate(ASCII)
    return re.sub("[\u0300-\u036f]", "", text).encode("ascii", "replace").decode()


def width_of(text: str) -> int:
    if text.isascii() or max(text) < "\u2e80":
        return len(text)
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def line_width(line: Line) -> int:
    return sum(width_of(text) for _, text in line)


def paint(line: Line, colour: bool) -> str:
    if not colour:
        return "".join([text for _, text in line]).rstrip()
    painted, last = "", ""
    for style, text in line:
        if style != last:
            painted += f"\x1b[0;{STYLES[style]}m" if style else "\x1b[0m"
        painted, last = painted + text, style
    return painted + "\x1b[0m" if last else painted.rstrip()

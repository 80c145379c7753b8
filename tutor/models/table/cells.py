"""A column's cells as numbers, or as categories."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from tutor.core import text_input
from tutor.core.replies import Refusal
from tutor.core.run import Array

EMPTY = {"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>"}
# Among words these could be a category; among numbers they can only be a gap.
EMPTY_AMONG_NUMBERS = EMPTY | {"-", "--", ".", "none", "missing", "unknown"}
NUMBER = r"[+-]?(?=[.,]?\d)(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{point}]\d*)?(e[+-]?\d+)?"
UNIT = re.compile(r"\d ?([^\d .,]{1,6})$")
STYLES = {
    ".": re.compile(NUMBER.format(point=".", group=",")),
    ",": re.compile(NUMBER.format(point=",", group=".")),
}


def bare(cell: str) -> str:
    """Without a currency or percent sign, or an accountant's brackets for a minus."""
    cell = re.sub(r" ?[$€£¥%] ?", "", text_input.tidy(cell).casefold()).removeprefix("'")
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell can only be read with: 1,5 proves a comma, 1,500 proves nothing."""
    marks: set[str] = set()
    for cell in map(bare, cells):
        fitting = [mark for mark, style in STYLES.items() if style.fullmatch(cell)]
        marks.update(fitting if len(fitting) == 1 else ())
    return marks


def as_numbers(
    name: str, cells: Sequence[str], lines: Sequence[int], marks: set[str]
) -> Array | None:
    """NaN for an empty cell; None if this is a column of text. `marks` are the whole file's."""
    if "," not in marks:
        try:
            plain = np.array([cell or "nan" for cell in cells], float)
            if not (np.abs(plain) > 1e30).any():
                return plain
        except ValueError:
            pass
    counts = Counter(cells)
    texts = {cell: text for cell in counts if (text := bare(cell)) not in EMPTY_AMONG_NUMBERS}
    # A unit that every cell carries, as in 39.1 mm, says nothing about any of them.
    unit = UNIT.search(next(iter(texts.values()), ""))
    if unit and len(texts) > 10 and all(text.endswith(unit[1]) for text in texts.values()):
        texts = {cell: text.removesuffix(unit[1]).strip() for cell, text in texts.items()}
    numeric = {c for c, text in texts.items() if any(s.fullmatch(text) for s in STYLES.values())}
    strays = sum(counts[cell] for cell in texts if cell not in numeric)
    if not numeric or strays > max(1, 0.1 * len(cells)) or (strays > 2 and len(numeric) <= 10):
        return None
    proven = decimal_marks(list(numeric)[:2000]) or marks
    values = {}
    for cell, text in texts.items():
        readings = {
            float(re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", "."))
            for mark in proven or STYLES
            if STYLES[mark].fullmatch(text)
        }
        if len(readings) > 1 and not proven and "," not in text:
            readings = {float(text)}
        if len(readings) == 1 and abs(value := readings.pop()) <= 1e30:
            values[cell] = value
            continue
        place = f"Row {lines[cells.index(cell)]} has '{cell.strip()[:30]}' in the column {name}"
        if readings:
            raise Refusal(
                f"{place}, and its mark could part thousands or decimals. Write it plainly."
            )
        raise Refusal(
            f"{place}, which isn't a usable number like the rest. Mend or empty that cell, or "
            "leave the column out with `features=`."
        )
    return np.array([values.get(cell, np.nan) for cell in cells])


def category(cell: str) -> str:
    """The same for every spelling of a value, and "" for an empty cell."""
    text = re.sub(r"\0|\x1b\[[\d;]*m|(?<=\w)\.\s*$", "", text_input.tidy(cell)).casefold()
    return "" if text in EMPTY else re.sub(r"^(-?\d+)[.,]0+$", r"\1", text)


def as_categories(cells: Sequence[str]) -> tuple[Array, list[str]]:
    """Each cell's index into the sorted values (-1 if empty), and each value's usual spelling."""
    counts = Counter(cells)
    keys = {cell: category(cell) for cell in counts}
    spellings = {keys[cell]: " ".join(cell.split()) for cell, _ in counts.most_common()[::-1]}
    index = {key: place for place, key in enumerate(sorted(set(keys.values()) - {""}))}
    return np.array([index.get(keys[cell], -1) for cell in cells]), [
        spellings[key] for key in index
    ]

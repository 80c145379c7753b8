"""A column's cells as numbers, however they are written."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np

from tutor.core import text_input
from tutor.core.replies import Refusal
from tutor.core.run import Array

LARGEST = 1e30
GAPS = {"", "na", "n/a", "nan", "null", "?", "#n/a", "<na>"}
# Among words these could be a category; among numbers they can only be a gap.
GAPS_AMONG_NUMBERS = GAPS | {"-", "--", ".", "none", "missing", "unknown"}
NUMBER = r"[+-]?(?=[.,]?\d)(\d*|[1-9]\d{{0,2}}([{group} ']\d{{3}})+)([{point}]\d*)?(e[+-]?\d+)?"
STYLES = {
    ".": re.compile(NUMBER.format(point=".", group=",")),
    ",": re.compile(NUMBER.format(point=",", group=".")),
}
# A sign in front, however it was decoded, or a currency's letters; and a unit behind.
FRONT = re.compile(r"[+-]?([^\0-\x7f\d]{1,3} ?|[a-z]{1,3}\.? |[a-z]{1,3}\.)(?=\d)")
BEHIND = re.compile(r"(?<=\d) ?([^\d .,][^ ]{0,5})$")


def bare(cell: str) -> str:
    """Without quotes, a currency or percent sign, or an accountant's brackets for a minus."""
    cell = text_input.unquoted(text_input.tidy(cell)).casefold().removeprefix("'")
    cell = re.sub(r" ?([a-z]{0,2}\$|[€£¥%]) ?", "", cell)
    return f"-{cell[1:-1]}" if cell.startswith("(") and cell.endswith(")") else cell


def is_gap(cell: str) -> bool:
    return bare(cell) in GAPS_AMONG_NUMBERS


def marks_that_fit(text: str) -> list[str]:
    return [mark for mark, style in STYLES.items() if style.fullmatch(text)]


def looks_numeric(cell: str) -> bool:
    return bool(marks_that_fit(bare(cell)))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that some cell can only be read with: 1,5 proves a comma, 1,500 proves nothing."""
    proven: set[str] = set()
    for cell in cells:
        could_prove = "," in cell or "." not in proven or cell.count(".") > 1
        if could_prove and len(marks := marks_that_fit(bare(cell))) == 1:
            proven.update(marks)
    return proven


def without_unit(texts: dict[str, str], sure: bool) -> dict[str, str]:
    """What every cell carries, as in 39.1 mm, says nothing about any of them."""
    first = next(iter(texts.values()), "")
    for found in (FRONT.match(first), BEHIND.search(first)):
        # On a few values, letters more likely belong to a name, such as 4wd.
        if not found or not (sure or len(texts) > 10 or not found[1].isascii()):
            continue
        unit = re.escape(found[1].strip())
        pattern = re.compile(rf"^([+-]?){unit} ?" if found.re is FRONT else rf"() ?{unit}$")
        if all(map(pattern.search, texts.values())):
            texts = {cell: pattern.sub(r"\1", text) for cell, text in texts.items()}
    return texts


def readings(text: str, marks: set[str]) -> set[float]:
    """What a cell can mean, where the file has proven these decimal marks."""
    fitting = [mark for mark in marks_that_fit(text) if mark in (marks or STYLES)]
    if not marks and "," not in text:
        fitting = fitting[:1]
    plain = (re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", ".") for mark in fitting)
    return {value for value in map(float, plain) if abs(value) <= LARGEST}


def as_numbers(
    name: str, cells: Sequence[str], lines: Sequence[int], marks: set[str], sure: bool
) -> Array | None:
    """NaN for a gap; None for a column of words, unless it is `sure` to be numbers.

    `marks` are the decimal marks that the whole file proves.
    """
    if "," not in marks:
        with suppress(ValueError):
            plain = np.array([float(cell or "nan") for cell in cells])
            if not (np.abs(plain) > LARGEST).any():
                return plain
    counts = Counter(cells)
    texts = {cell: text for cell in counts if (text := bare(cell)) not in GAPS_AMONG_NUMBERS}
    texts = without_unit(texts, sure)
    numeric = [cell for cell, text in texts.items() if marks_that_fit(text)]
    strays = sum(map(counts.__getitem__, texts)) - sum(map(counts.__getitem__, numeric))
    words = not numeric or strays > max(1, 0.1 * len(cells)) or (strays > 2 and len(numeric) <= 10)
    if words and not sure:
        return None
    proven, values = decimal_marks(texts[cell] for cell in numeric[:2000]) or marks, {}
    for cell, text in texts.items():
        if len(found := readings(text, proven)) == 1:
            values[cell] = found.pop()
            continue
        place = f"Row {lines[cells.index(cell)]} has '{cell.strip()[:30]}' in the column {name}"
        if found:
            raise Refusal(
                f"{place}, and its mark could part thousands or decimals. Write it plainly."
            )
        other_way = "" if sure else f", or add `categories={name}` if these aren't quantities"
        raise Refusal(f"{place}, which isn't a usable number. Mend or empty that cell{other_way}.")
    return np.array([values.get(cell, np.nan) for cell in cells])

"""A file's bytes as named columns of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import chardet

from tutor.core import text_input
from tutor.core.formatting import counted
from tutor.core.replies import Refusal

MOST_BYTES = 50_000_000
MOST_ROWS = 200_000
MOST_COLUMNS = 100
MOST_CELLS = 5_000_000
SUMMARIES = ("total", "totals", "grand_total", "sum", "mean", "average")
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}


class Sheet(NamedTuple):
    columns: dict[str, Sequence[str]]
    lines: Sequence[int]  # Each row's line in the file.
    separator: str
    remarks: Sequence[str]


def decode(content: bytes) -> str:
    encoding = chardet.detect(content, max_bytes=MOST_BYTES, prefer_superset=True)["encoding"]
    try:
        return content.decode(encoding or "utf-8").lstrip("\ufeff")
    except UnicodeDecodeError:
        raise Refusal("This file isn't a text table. Save it as CSV, and try again.") from None


def evenness(text: str, separator: str) -> tuple[int, int]:
    """How many of the first rows have the commonest width, and that width."""
    rows = csv.reader(io.StringIO(text[:100_000], ""), delimiter=separator, skipinitialspace=True)
    widths = Counter(len(row) for row in islice(rows, 200) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def refuse_beyond(count: int, most: int, what: str) -> None:
    if count > most:
        raise Refusal(f"The table has {count:,} {what}; the limit is {most:,}. Use a part of it.")


def header_names(cells: Sequence[str], below: Sequence[Sequence[str]], line: int) -> list[str]:
    # A name is seldom a number, and doesn't come again in its own column.
    like_data = [
        text_input.number(cell) is not None or sum(row[place].strip() == cell for row in below) > 1
        for place, cell in enumerate(cells)
        if cell
    ]
    numbered = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 9]
    counts_up = len(numbered) > 2 and {b - a for a, b in pairwise(numbered)} == {
        1
    }  # Years, pixels.
    if like_data.count(False) <= len(like_data) // 3 and not counts_up:
        raise Refusal(f"Row {line} should name the columns, but looks like data. Add a header row.")
    names = [text_input.key(cell) or f"column_{place}" for place, cell in enumerate(cells, start=1)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Refusal(f"Row {line} names two columns '{repeated[0]}'. Rename one of them.")
    return names


def read(content: bytes) -> Sheet:
    text = re.sub(r"\Asep=.", "", decode(content))  # A hint that Excel sometimes writes.
    separator = max(SEPARATORS, key=lambda each: evenness(text, each)[0])
    width = evenness(text, separator)[1]
    if not width:
        raise Refusal("This file has no columns parted by commas, semicolons or tabs.")
    refuse_beyond(width, MOST_COLUMNS, "columns")
    refuse_beyond(text.count(separator), MOST_CELLS, "or more cells")

    reader = csv.reader(io.StringIO(text, ""), delimiter=separator, skipinitialspace=True)
    rows, lines, line = [], [], 1
    try:
        for row in reader:
            if "".join(row).strip():
                rows.append(row)
                lines.append(line)
                refuse_beyond(len(rows) - 20, MOST_ROWS, "or more rows")
            line = reader.line_num + 1
    except csv.Error as error:
        raise Refusal(f"Row {line} can't be read ({error}). Is a quote left open?") from None

    # A title fills one or two cells of its row; a header names every column, or all but an index.
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows[:200]]
    start = next((i for i, count in enumerate(filled) if count >= max(2, max(filled) - 1)), None)
    if start is None or start + 1 == len(rows):
        raise Refusal("This file needs a header that names two or more columns, with rows below.")
    # In a narrow table, a title with a separator in it passes that test, but has its own width.
    if start + 1 < len(filled) and len(rows[start]) != width == len(rows[start + 1]):
        start += filled[start] < filled[start + 1] and not any(
            map(text_input.number, rows[start + 1])
        )
    header, body, lines = rows[start], rows[start + 1 :], lines[start:]
    refuse_beyond(len(body), MOST_ROWS, "rows")
    remarks = [f"Took row {lines[0]} as the header, and skipped what is above it."] * bool(start)
    label = text_input.key(body[-1][0]).rstrip(":")
    if label in SUMMARIES and sum(text_input.key(row[0]) == label for row in body) < 2 < len(body):
        body.pop()
        remarks.append(f"Left out row {lines.pop()}, which sums up the others.")
    named = max(place for place, cell in enumerate(header, start=1) if cell.strip())
    for row, line in zip(body, lines[1:], strict=True):
        if len(row) < named or "".join(row[len(header) :]).strip():
            raise Refusal(
                f"Row {line} has {counted(len(row), 'cell')}, but the header in row {lines[0]} has "
                f"{len(header)}. Mend or delete that row; a cell that holds "
                f"{SEPARATORS[separator]} needs quotes."
            )
        row.extend([""] * (len(header) - len(row)))
    names = header_names([cell.strip() for cell in header], body[:200], lines[0])
    columns: dict[str, Sequence[str]] = {
        name: cells
        for name, cell, cells in zip(names, header, zip(*body, strict=False), strict=False)
        if cell.strip() or "".join(cells).strip()
    }
    for row, line in zip(body, lines[1:], strict=True) if '"' in text else ():
        if any(cell.partition("\n")[2].count(separator) >= width - 1 for cell in row):
            raise Refusal(f"A quote in row {line} is left open, and swallows the rows below it.")
    return Sheet(columns, lines[1:], separator, remarks)


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            guess = text_input.closest(path.name, [other.name for other in path.parent.glob("*")])
            fix = f"Did you mean `{path.with_name(guess)}`?" if guess else "Tab completes a path."
            raise Refusal(f"There is no file {path}. {fix}")
        if (size := path.stat().st_size) > MOST_BYTES:
            raise Refusal(
                f"The file has {size:,} bytes; the limit is {MOST_BYTES:,}. Use a part of it."
            )
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path} can't be read ({error.strerror}).") from None

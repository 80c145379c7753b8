"""Rows as a file that Excel opens correctly."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tutor.datasets.table.sheet import Sheet

ENDINGS = (".csv", ".xlsx")
# A spreadsheet would run such a cell. A signed number, with any currency or unit, is safe.
FORMULA = re.compile(
    r"\s*([=@]|[+-](?!-?$|[$€£¥]?[\d.,]+(e[+-]?\d+)? ?[^\x21-\x24\x26-\x40|]*$))", re.I
)
NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")


def write_workbook(path: Path, rows: Sequence[Sequence[str]]) -> None:
    # It takes longer to import than most replies take.
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def typed(text: str) -> object:
        if NUMBER.fullmatch(text):
            return float(text)
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", text))
        cell.data_type = "s"  # Text, whatever it starts with.
        return cell

    for row in rows:
        sheet.append([typed(text) if text else None for text in row])
    book.save(path)


def write_rows(path: Path, rows: Sequence[Sequence[str]], separator: str = ",") -> None:
    if path.suffix == ".xlsx":
        write_workbook(path, rows)
        return
    risky = re.compile(r"\n\s*([=@]|[+-](?![\d.]+\n))")  # A quick look at a whole row.

    def safe(row: Sequence[str]) -> Sequence[str]:
        if not risky.search("\n".join(["", *row, ""])):
            return row
        return [f"'{cell}" if FORMULA.match(cell) else cell for cell in row]

    # Without the byte order mark, Excel takes UTF-8 for the computer's own code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(map(safe, rows))


def separator_for(sheet: Sheet) -> str:
    """Where the comma is the decimal mark, Excel expects semicolons."""
    return ";" if sheet.layout.separator == ";" else ","


def write_sheet(path: Path, sheet: Sheet, added: Mapping[str, Sequence[str]]) -> None:
    """The sheet's own rows, with more columns after them."""
    rows, separator = sheet.rows(), separator_for(sheet)
    if added:
        columns = [[name, *cells] for name, cells in added.items()]
        if sheet.marks == {","} and path.suffix == ".csv":
            columns = [
                [c.replace(".", ",") if NUMBER.fullmatch(c) else c for c in each]
                for each in columns
            ]
        rows = [(*row, *more) for row, more in zip(rows, zip(*columns, strict=True), strict=True)]
    write_rows(path, rows, separator)

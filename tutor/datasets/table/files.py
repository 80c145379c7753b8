"""A table's file as the bytes of a text table. A workbook becomes one here."""

import csv
import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from tutor.core import text_input
from tutor.core.replies import Refusal

MOST_BYTES = 50_000_000
WORKBOOKS = (".xlsx", ".xlsm")


def refuse_beyond(count: int, most: int, what: str) -> None:
    if count > most:
        raise Refusal(f"The table has {count:,} {what}; the limit is {most:,}. Use a part of it.")


def as_shown(cell: Any) -> str:
    """A share that the sheet shows as 5% is stored as 0.05."""
    if isinstance(cell.value, int | float) and cell.number_format.endswith("%"):
        return f"{100 * cell.value:.12g}%"
    text = "" if cell.value is None else " ".join(str(cell.value).split())
    return text.removesuffix(" 00:00:00") if cell.value and cell.is_date else text


def first_sheet(content: bytes) -> bytes:
    """As CSV, with each of the sheet's rows on the line of the same number."""
    import openpyxl  # It takes longer to import than most replies take.

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        unpacked = sum(part.file_size for part in archive.infolist())
    refuse_beyond(unpacked, 4 * MOST_BYTES, "bytes once it is unpacked")
    text = io.StringIO()
    for sheet in openpyxl.load_workbook(io.BytesIO(content), True, data_only=True).worksheets:
        sheet.reset_dimensions()  # Some programs state the sheet's size wrongly.
        rows = [list(map(as_shown, row[:1000])) for row in sheet.iter_rows()]
        if width := max((i for row in rows for i, cell in enumerate(row, 1) if cell), default=0):
            refuse_beyond(width * len(rows), MOST_BYTES, "cells")
            csv.writer(text).writerows((row + [""] * width)[:width] for row in rows)
            break
    return text.getvalue().encode("utf-8-sig")


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            guess = text_input.closest(path.name, [other.name for other in path.parent.glob("*")])
            fix = f"Did you mean `{path.with_name(guess)}`?" if guess else "Tab completes a path."
            raise Refusal(f"There is no file {path}. {fix}")
        refuse_beyond(path.stat().st_size, MOST_BYTES, "bytes")
        content = path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path} can't be read ({error.strerror}).") from None
    if path.suffix.lower() not in WORKBOOKS:
        return content
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and the like.
            return first_sheet(content)
    except Refusal:
        raise
    except Exception as error:  # A broken workbook can fail in zipfile, in XML or in openpyxl.
        raise Refusal(
            f"{path} can't be opened as a workbook ({error}). Save it again, as .xlsx or CSV."
        ) from None

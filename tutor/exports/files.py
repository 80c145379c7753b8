"""Writes a file whole or not at all, and never over another unless told to."""

import csv
import filecmp
import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tutor.core.replies import Refusal


def refuse_existing(path: Path, force: bool) -> None:
    if os.path.lexists(path) and not force:
        raise Refusal(
            f"{path} exists, and is left as it is. Choose another name, or add `--force`."
        )


@contextmanager
def replacing(path: Path, force: bool) -> Iterator[Path]:
    """Gives a draft to write, which takes the path's place in one move at the end."""
    if not path.parent.is_dir():
        raise Refusal(f"There is no folder {path.parent}. Make it first, or choose another.")
    try:
        with tempfile.TemporaryDirectory(prefix=".tutor-", dir=path.parent) as folder:
            draft = Path(folder, f"draft{path.suffix.lower()}").absolute()
            yield draft
            if not (path.is_file() and filecmp.cmp(draft, path, shallow=False)):
                refuse_existing(path, force)
                draft.replace(path)
    except OSError as error:
        raise Refusal(
            f"{path} can't be written ({error.strerror}). Choose another place."
        ) from None


def quoted(path: Path) -> str:
    return subprocess.list2cmdline([path]) if os.name == "nt" else shlex.quote(str(path))


def write_rows(path: Path, rows: Sequence[Sequence[object]]) -> None:
    def as_text(cell: object) -> str:
        """A spreadsheet would run a cell that starts like a formula."""
        return re.sub(r"^(?=[=@]|[+-](?![\d.]+$))", "'", str(cell))

    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)

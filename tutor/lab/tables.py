"""The learner's own tables: the name that each gets, and its stored copy."""

import hashlib
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from tutor.core import text_input
from tutor.core.replies import Refusal
from tutor.core.run import Run
from tutor.datasets.table import sheet
from tutor.datasets.table.files import read_file
from tutor.storage.store import Store
from tutor.subjects import catalog
from tutor.subjects.subject import Subject
from tutor.subjects.table import subject as table

RESERVED = ("notes", "plot", "progress", "lesson", "all", "last", "yes")


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def as_name(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text_input.key(text)))


def possible_names(path: Path) -> Iterator[str]:
    """data, then after its folder, as in reports-data, then data-b, data-c …"""
    name = as_name(path.stem) or "table"
    if name in (*catalog.built_in(), *RESERVED) or not name[0].isalpha():
        name = f"my-{name}"
    yield name
    if (folder := as_name(path.parent.name)[:20].strip("-"))[:1].isalpha() and not name[
        -1
    ].isdigit():
        yield f"{folder}-{name}"
    for turn in count(1):
        yield name + ("" if name[-1].isdigit() else "-") + chr(97 + turn % 26) * (1 + turn // 26)


def name_for(path: Path, digest: str, latest: Mapping[str, Run | None]) -> str:
    """The same file keeps its model when it is edited, or moved; another file gets its own."""
    sources = {name: run.experiment.data if run else {} for name, run in latest.items()}
    for name, data in sources.items():
        if data.get("path") == str(path):
            return name
    for name in possible_names(path):
        if name in sources:
            if not sources[name].get("path") or sources[name]["file"] == digest:
                return name
        elif name not in catalog.built_in():
            like_a_run = re.fullmatch(r"(.+)-(\d+|shipped)", name)
            if not like_a_run or like_a_run[1] not in (*sources, *catalog.built_in()):
                return name
    raise AssertionError("the names never run out")


class Tables:
    options = table.OPTIONS

    def __init__(self, store: Store) -> None:
        self.store = store
        self._opened: dict[str, bytes] = {}  # The last file named, until a run of it is saved.

    def load(self, digest: str) -> bytes:
        if digest in self._opened:
            return self._opened[digest]
        content = self.store.file(digest)
        if content is None or digest_of(content) != digest:
            raise Refusal(
                "The stored copy of that table is damaged. Its runs still answer typed values; "
                "for the rest, `train` on the file again."
            )
        return content

    def needed_by(self, run: Run) -> dict[str, bytes]:
        """The files that must be saved along with a run."""
        digest = run.experiment.table
        if digest in self._opened and self.store.file(digest) == self._opened[digest]:
            self._opened = {}
        return {digest: self._opened[digest]} if digest in self._opened else {}

    def subject_of(self, run: Run) -> Subject:
        data = run.experiment.data
        source = self.load, data["file"], data["path"], data["columns"]
        return table.subject(run.model, *source, run.notes.get("example", ""), run.options)

    def open(self, path: Path, latest: Mapping[str, Run | None]) -> Subject:
        """`latest` has a run of each table that is known so far."""
        content, path, columns = read_file(path), path.resolve(), []
        digest = digest_of(content)
        self._opened = {digest: content}
        with suppress(Refusal):  # They are only for Tab to offer.
            columns = sheet.read(content[:20_000].rpartition(b"\n")[0]).names
        name = name_for(path, digest, latest)
        return table.subject(name, self.load, digest, str(path), columns, "", {})

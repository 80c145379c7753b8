"""The SQLite file. Every write is one transaction, committed before the learner is told."""

import json
import sqlite3
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tutor.core.replies import Refusal

FORMAT = 1
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS state (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS history (id INTEGER PRIMARY KEY, line TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS attempts (
    id INTEGER PRIMARY KEY, course TEXT NOT NULL, lesson TEXT NOT NULL, task TEXT NOT NULL,
    outcome TEXT NOT NULL, answer TEXT NOT NULL, time REAL NOT NULL);
CREATE INDEX IF NOT EXISTS attempts_by_lesson ON attempts (course, lesson);
CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY, model TEXT NOT NULL, number INTEGER NOT NULL, summary TEXT NOT NULL,
    details TEXT NOT NULL, arrays BLOB NOT NULL, UNIQUE (model, number));
CREATE TABLE IF NOT EXISTS in_use (model TEXT PRIMARY KEY, number INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS files (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
Statement = tuple[str, tuple[Any, ...]]


class Attempt(NamedTuple):
    task: str
    outcome: str
    answer: str
    time: float


class Store:
    """Falls back to memory when the disk fails, and leaves word of that in `notices`."""

    def __init__(self, folder: Path | None) -> None:
        self.path = folder / "tutor.sqlite" if folder else None
        self.notices: list[str] = []
        self._database = sqlite3.connect(":memory:")
        try:
            self._open()
        except (sqlite3.DatabaseError, OSError) as error:
            self._recover(error)

    def _open(self) -> None:
        if self.path:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._database.close()
            self._database = sqlite3.connect(self.path, timeout=10)
        [(version,)] = self._database.execute("PRAGMA user_version")
        if version > FORMAT:
            raise Refusal(
                f"{self.path} was saved by a newer tutor (format {version}; this one reads "
                f"{FORMAT}), and is left untouched. Upgrade the tutor, or set TUTOR_HOME to "
                "another folder."
            )
        if version < FORMAT:
            self._database.executescript(SCHEMA)

    def _recover(self, error: Exception) -> None:
        if self.path and getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE:
            aside = self.path.with_name(f"tutor.damaged-{time.time_ns()}.sqlite")
            with suppress(sqlite3.DatabaseError, OSError):
                self._database.close()
                self.path.rename(aside)
                self.notices.append(
                    f"Your saved progress was damaged ({error}). The file is kept as {aside}, "
                    "and a new one takes its place."
                )
                self._open()
                return
        memory = sqlite3.connect(":memory:")
        with suppress(sqlite3.DatabaseError):
            self._database.rollback()
            self._database.execute("PRAGMA user_version")  # A backup would wait on a lock forever.
            self._database.backup(memory)
        memory.executescript(SCHEMA)
        self.notices.append(
            f"Nothing is being saved: {self.path} can't be written ({error}). You can carry on. "
            "To keep your work, free some space or set TUTOR_HOME to a folder you can write to."
        )
        self._database.close()
        self._database, self.path = memory, None

    def _run(self, *statements: Statement) -> list[Any]:
        """The last statement's rows."""
        try:
            with self._database:
                return [self._database.execute(*each).fetchall() for each in statements][-1]
        except sqlite3.DatabaseError as error:
            if not self.path:
                raise
            self._recover(error)
            return self._run(*statements)

    def close(self) -> None:
        self._database.close()

    def recall(self, name: str) -> Any:
        rows = self._run(("SELECT value FROM state WHERE name = ?", (name,)))
        return json.loads(rows[0][0]) if rows else None

    def remember(self, name: str, value: Any) -> None:
        self._run(("REPLACE INTO state VALUES (?, ?)", (name, json.dumps(value))))

    def history(self) -> list[str]:
        """Newest first."""
        rows = self._run(("SELECT line FROM history ORDER BY id DESC LIMIT 2000", ()))
        return [line for (line,) in rows]

    def add_history(self, line: str) -> None:
        self._run(("INSERT INTO history (line) VALUES (?)", (line,)))

    def attempts(self, course: str, lesson: str) -> list[Attempt]:
        query = "SELECT task, outcome, answer, time FROM attempts WHERE course = ? AND lesson = ?"
        return [Attempt(*row) for row in self._run((query + " ORDER BY id", (course, lesson)))]

    def add_attempt(self, course: str, lesson: str, attempt: Attempt) -> None:
        insert = "INSERT INTO attempts VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        self._run((insert, (course, lesson, *attempt)))

    def forget_attempts(self, course: str, lesson: str) -> None:
        self._run(("DELETE FROM attempts WHERE course = ? AND lesson = ?", (course, lesson)))

    def add_run(self, model: str, summary: str, details: str, arrays: bytes) -> int:
        """Saves a run and puts it in use. Returns its number among the model's runs."""
        latest = "SELECT coalesce(max(number), 0) FROM runs WHERE model = ?1"
        insert = f"INSERT INTO runs VALUES (NULL, ?1, ({latest}) + 1, ?2, ?3, ?4)"
        [(number,)] = self._run(
            (insert, (model, summary, details, arrays)),
            (f"REPLACE INTO in_use VALUES (?1, ({latest}))", (model,)),
            (latest, (model,)),
        )
        return int(number)

    def run(self, model: str, number: int) -> tuple[str, str, bytes] | None:
        query = "SELECT summary, details, arrays FROM runs WHERE model = ? AND number = ?"
        return next(iter(self._run((query, (model, number)))), None)

    def summaries(self, model: str | None = None, most: int = -1) -> list[tuple[str, int, str]]:
        """Model, number and summary of the latest runs, oldest first."""
        query = "SELECT model, number, summary FROM runs WHERE model = coalesce(?, model)"
        return self._run((query + " ORDER BY id DESC LIMIT ?", (model, most)))[::-1]

    def models(self) -> list[str]:
        return [model for (model,) in self._run(("SELECT model FROM in_use", ()))]

    def in_use(self, model: str) -> int:
        """The number of the run that answers for a model; 0 stands for the shipped weights."""
        rows = self._run(("SELECT number FROM in_use WHERE model = ?", (model,)))
        return int(rows[0][0]) if rows else 0

    def use(self, model: str, number: int) -> None:
        self._run(("REPLACE INTO in_use VALUES (?, ?)", (model, number)))

    def file(self, digest: str) -> bytes | None:
        rows = self._run(("SELECT content FROM files WHERE digest = ?", (digest,)))
        return bytes(rows[0][0]) if rows else None

    def add_file(self, digest: str, content: bytes) -> None:
        self._run(("INSERT OR IGNORE INTO files VALUES (?, ?)", (digest, content)))

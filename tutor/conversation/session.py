"""What one conversation remembers. Light to import: the prompt appears before NumPy loads."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from tutor.conversation.place import Place
from tutor.core.replies import Plot, Reply
from tutor.course.folder import Course
from tutor.storage.store import Store
from tutor.training.worker import Worker, Workers

if TYPE_CHECKING:
    from tutor.conversation.lab import Lab


class Awaited(NamedTuple):
    """Gets the first look at the next line. `handle` gives None for a line that isn't its own."""

    handle: Callable[[str], Reply | None]
    hint: str = ""
    unfinished: bool = False  # It holds lines of code, and an empty line would run them.


class Session:
    def __init__(self, store: Store, course: Course, interactive: bool = False) -> None:
        self.store, self.course, self.interactive = store, course, interactive
        self.workers = Workers()
        self.place = Place(store, course, shown=not interactive)
        self.awaited: Awaited | None = None
        self.python: Worker | None = None  # While the Python prompt is open.
        self.loaded = threading.Event()  # Set once the shell has imported the commands.
        self.plot: tuple[str, Plot] | None = None  # The last one drawn, and its run.
        self.over = False
        # The model last spoken of, and the last model and input asked.
        self._saved = store.recall("focus") or ["", "", ""]
        self.focus: str = self._saved[0]
        self.asked: tuple[str, str] = self._saved[1], self._saved[2]

    @cached_property
    def lab(self) -> Lab:
        from tutor.conversation.lab import Lab

        return Lab(self.store, self.workers, patient=not self.interactive)

    def respond(self, line: str) -> Reply:
        from tutor.conversation.dispatch import respond

        return respond(self, line)

    def leave_python(self) -> None:
        if self.python:
            self.python.close()
        self.python = self.awaited = None

    def close(self) -> None:
        self.leave_python()
        self.workers.close()
        if self._saved != [self.focus, *self.asked]:
            self.store.remember("focus", [self.focus, *self.asked])
        self.store.close()

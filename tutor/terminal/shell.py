"""The interactive shell."""

import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.styles import Style

from tutor.conversation.session import Session
from tutor.core.replies import Markdown, Prose, Reply, Suggestion
from tutor.terminal import editing
from tutor.terminal.rendering import Page, render
from tutor.terminal.screen import Screen
from tutor.terminal.text import printable

STYLE = Style.from_dict(
    {
        "prompt": "bold #0087af",
        "command": "bold",
        "model": "#0087af",
        "option": "#af5f00",
        "number": "#00875f",
        "placeholder": "#808080",
    }
)
PRELOADED = (
    "tutor.conversation.dispatch",
    "tutor.answers.search",
    "tutor.terminal.plots",
    "numpy.ma",
    "numpy.random",
    "rapidfuzz",
)


def welcome(session: Session) -> Reply:
    yield Prose("Neural tutor: learn neural networks by running them", "title")
    if lesson := session.place.lesson:
        yield Prose(f"Welcome back. Enter resumes “{lesson.title}”; `lessons` lists them all.")
    else:
        yield Prose("Enter starts the first lesson; `lessons` lists them all.")
    yield Prose("Or try `train xor`, `ask 57+8=`, `help`, or a question in your own words.")
    while session.store.notices:
        yield Prose(session.store.notices.pop(0), "bad")


def preload(session: Session) -> None:
    """While the learner reads the welcome, loads what the first replies will need.

    The main thread waits for `loaded` before it imports any of this: a library can be left broken
    by two threads importing it at once, or by a Ctrl-C in the middle of its import.
    """
    with suppress(Exception):  # Whatever is wrong is reported when a line needs it.
        for module in PRELOADED:
            importlib.import_module(module)
        importlib.import_module("tutor.models.catalog").built_in()
        render(Markdown("$x_1$\n\n```python\nx\n```"), Page(colour=True))
    session.loaded.set()
    with suppress(Exception):
        importlib.import_module("tutor.answers.search").library(session.course)


@contextmanager
def without_echo() -> Iterator[None]:
    """Keys typed ahead wait for the next prompt, instead of landing in the live progress."""
    if sys.platform == "win32":  # Its console echoes only during a read.
        yield
        return
    import termios

    usual = termios.tcgetattr(sys.stdin)
    termios.tcsetattr(
        sys.stdin, termios.TCSANOW, [*usual[:3], usual[3] & ~termios.ECHO, *usual[4:]]
    )
    try:
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)


class Shell:
    def __init__(self, session: Session) -> None:
        self.session, self.screen = session, Screen(sys.stdout, indent="  ")
        self.offered = ""  # The command that the last reply suggested.
        self.read: Callable[[], str] = lambda: input(self.prompt())
        if self.screen.live:
            self.read = self.editor()

    def prompt(self) -> str:
        label = ">>>" if self.session.python else f"{self.session.place.label} ›"
        return self.screen.fitted(printable(label)) + " "

    def suggestion(self) -> str:
        return "" if self.session.python else self.session.place.next_command or self.offered

    def placeholder(self) -> str:
        session, suggestion = self.session, self.suggestion()
        if session.awaited:
            return session.awaited.hint
        keys = [f"Tab: {'edit the code' if chr(10) in suggestion else suggestion}"] * bool(
            suggestion
        )
        keys += [] if session.place.held and session.place.shown else ["Enter: go on"]
        room = self.screen.page.width - len(self.prompt())
        return self.screen.fitted(printable("   ".join(keys)))[:room]

    def standing(self) -> str:
        if not (lesson := self.session.place.lesson):
            return "no lesson open"
        passed, total = self.session.place.tally(lesson)[0], len(lesson.tasks)
        return self.screen.fitted(f"{'●' * passed}{'○' * (total - passed)} {passed}/{total} tasks")

    def keras_state(self) -> str:
        worker = self.session.workers.current
        if worker and worker.ended.is_set():
            return "Keras stopped"
        return "Keras ready" if worker and worker.ready.is_set() else "Keras loading"

    def editor(self) -> Callable[[], str]:
        session = self.session
        editor: PromptSession[str] = PromptSession(
            history=editing.SavedHistory(session.store),
            auto_suggest=AutoSuggestFromHistory(),
            completer=editing.LineCompleter(session),
            # Completing on every key would keep a third of the screen empty for the menu.
            complete_while_typing=False,
            lexer=editing.LineLexer(session),
            key_bindings=editing.key_bindings(
                session, self.suggestion, lambda: editor.default_buffer.text
            ),
            style=STYLE,
            refresh_interval=0.5,
        )
        editor.output.flush()  # On Windows, this turns escape sequences on.

        def read() -> str:
            standing, hint = self.standing(), self.placeholder()
            return editor.prompt(
                [("class:prompt", self.prompt())],
                placeholder=lambda: [("class:placeholder", "" if editor.app.is_done else hint)],
                bottom_toolbar=lambda: (
                    f" {standing} | {self.keras_state()} | help, hint, back, quit"
                ),
            )

        return read

    def watched(self, reply: Reply) -> Reply:
        offered = ""
        for block in reply:
            offered = offered or (block.command if isinstance(block, Suggestion) else "")
            yield block
        trials = (
            [trial.command for trial in step.trials] if (step := self.session.place.step) else []
        )
        self.offered = "" if offered in trials else offered

    def turn(self) -> None:
        session = self.session
        try:
            text = self.read()
        except EOFError:
            session.over = not session.python
            session.leave_python()
            return
        except KeyboardInterrupt:
            return
        session.loaded.wait()
        # A paste arrives as one text. Code stays whole; anything else is a line at a time.
        lines = (
            [text] if editing.is_code(session, text) else [*filter(str.strip, text.splitlines())]
        )
        with without_echo() if self.screen.live else nullcontext():
            for line in lines or [""]:
                if not session.over:
                    self.screen.show(self.watched(session.respond(line)))
        self.screen.write([""] * (not session.python))
        if not session.over and not session.workers.current:
            session.workers.get()

    def run(self) -> None:
        self.screen.show(welcome(self.session))
        self.screen.write([""])
        self.session.workers.get()
        loader = threading.Timer(0.05, preload, (self.session,))
        loader.daemon = True
        loader.start()
        stopped = False
        while not self.session.over:
            try:
                if stopped:
                    stopped = False
                    self.screen.show(iter([Prose("Stopped. Every finished run is as it was.")]))
                    self.screen.write([""])
                self.turn()
            except KeyboardInterrupt:
                stopped = True

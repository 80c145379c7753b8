"""`python`: a prompt with the live Keras model, in a worker that no saved run depends on."""

import codeop
import time
import warnings

from tutor.conversation.commands.command import Command, model_offers
from tutor.conversation.experiment import ready_worker
from tutor.conversation.session import Awaited, Session
from tutor.core.replies import Code, Problem, Prose, Refusal, Reply

WAYS_OUT = ("exit", "exit()", "quit", "quit()")


def is_complete(source: str) -> bool:
    """Whether Python's own prompt would run this, or complain, instead of waiting for more."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return codeop.compile_command(source) is not None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        return True


def listen(session: Session, earlier: str = "") -> None:
    hint = "exit() or Ctrl-D returns to the tutor"
    session.awaited = Awaited(lambda line: execute(session, earlier + line), hint, bool(earlier))


def execute(session: Session, source: str) -> Reply:
    worker = session.python
    if not worker or source.strip() in WAYS_OUT:
        session.leave_python()
        yield Prose("Back in the tutor. Your saved runs are as they were.")
        return
    if not session.interactive and not is_complete(source):
        listen(session, source + "\n")
        return
    listen(session)
    try:
        [(output, succeeded)] = worker.do("python", source) if source.strip() else [("", True)]
    except KeyboardInterrupt:
        time.sleep(0.25)
        if not worker.idle:  # It is stuck where an interrupt can't reach it.
            session.leave_python()
        raise
    except Refusal:
        session.leave_python()
        raise Refusal(
            "That Python process ended. The tutor and your saved runs are unharmed."
        ) from None
    if output:
        yield Code(output.rstrip(), "text")
    if not succeeded:
        yield Problem("That raised an error. The prompt is still open.")


def python(session: Session, text: str) -> Reply:
    model = session.lab.model(text or session.focus or "xor")
    run = session.lab.current(model)
    x, y, held, _ = model.examples(run.options)
    data = {"x": x[~held], "y": y[~held], "x_held_out": x[held], "y_held_out": y[held]}
    worker = yield from ready_worker(session.workers)
    list(worker.do("open_console", model.blueprint(run.options), run.weights, data))
    session.python = session.workers.take()
    listen(session)
    yield Prose(
        f"Python, with `np`, `keras`, a live copy of {run.name} as `model`, and its data as `x`, "
        "`y`, `x_held_out` and `y_held_out`. Nothing here changes a saved run. `exit()` returns."
    )
    yield Prose("Try: `model.summary()`")


PYTHON = Command(
    "python [MODEL]",
    "open a Python prompt with the live Keras model",
    python,
    ("python", "python adder"),
    model_offers,
    chatty=True,
)

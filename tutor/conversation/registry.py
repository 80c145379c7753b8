"""Every command, in its group."""

from collections.abc import Sequence

from tutor.conversation.commands import (
    ask,
    check,
    compare,
    course,
    erase,
    export,
    help,
    mistakes,
    python,
    runs,
    set_and_step,
    show,
    train,
)
from tutor.conversation.grammar import Command
from tutor.conversation.session import Session
from tutor.core.replies import Reply


def leave(session: Session) -> Reply:
    session.over = True
    return iter(())


# `help` and `check` are about all the commands, themselves too, so these two are filled in below.
GROUPS: dict[str, Sequence[Command]] = {}
COMMANDS: dict[str, Command] = {}
GROUPS |= {
    "Course": course.COMMANDS,
    "Models": (runs.MODELS, train.TRAIN, ask.ASK, set_and_step.SET),
    "Looking inside": (ask.WHY, set_and_step.STEP, show.SHOW, mistakes.MISTAKES),
    "Runs": (runs.RUNS, compare.COMPARE, runs.USE, erase.RESET, erase.DELETE),
    "In and out": (
        python.PYTHON,
        export.EXPORT,
        check.command(COMMANDS),
        help.command(GROUPS, COMMANDS),
        Command("quit", "leave; Ctrl-D does the same", leave, aliases=("exit", "bye", "q")),
    ),
}
COMMANDS |= {name: c for group in GROUPS.values() for c in group for name in (c.name, *c.aliases)}


def command_offers() -> list[tuple[str, str]]:
    return [(command.name, command.summary) for group in GROUPS.values() for command in group]

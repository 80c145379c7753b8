"""Every command in its group, and the commands that are about the tutor itself."""

from collections.abc import Sequence

from tutor.conversation.commands import (
    asking,
    course,
    looking,
    python,
    runs,
    taking,
    training,
    tuning,
)
from tutor.conversation.commands.arguments import as_path
from tutor.conversation.commands.command import Command, Offers, bare, model_offers
from tutor.conversation.session import Session
from tutor.core import text_input
from tutor.core.replies import Prose, Refusal, Reply, Suggestion, Table, Unparsed
from tutor.course.folder import Course
from tutor.models.model import Model
from tutor.models.views import views


def model_help(session: Session, model: Model) -> Reply:
    yield Prose(f"{model.name}: {model.summary}", "bold")
    rows = []
    for option in model.options:
        choices = f" ({option.takes})" * (not option.takes.startswith(("a ", "on ", "off ")))
        rows.append([f"{option.name}={option.show(option.default)}", option.help + choices])
    yield Table(["option and default", "meaning"], rows)
    names = ", ".join(views(model, session.lab.current(model)))
    yield Prose(f"`show {model.name}` has the views {names}.")
    yield Suggestion(f"ask {model.name} {model.example}")


def help_on(session: Session, text: str) -> Reply:
    topic = text.casefold()
    if not topic:
        rows = [[group, ", ".join(c.name for c in commands)] for group, commands in GROUPS.items()]
        yield Prose(
            "Enter goes on with the course. Tab fills in a suggested command, or completes."
        )
        yield Table([], rows)
        yield Prose(
            "`help train` explains a command, `help commands` all of them, and `help adder` a "
            "model. You can also ask in your own words: `what is the bias for`. Any of this works "
            "in the middle of a lesson, and never counts as a wrong answer."
        )
    elif topic == "commands":
        yield Table([], [[c.usage, c.summary] for group in GROUPS.values() for c in group])
    elif command := COMMANDS.get(topic):
        yield Prose(f"{command.usage}: {command.summary}", "bold")
        yield from map(Suggestion, command.examples)
    elif model := session.lab.find(topic):
        yield from model_help(session, model)
    else:
        names = [*COMMANDS, *session.lab.names()]
        kind = Refusal if text_input.closest(topic, names) else Unparsed
        raise kind(text_input.unknown("command or model", topic, names))


def help_offers(session: Session, words: Sequence[str]) -> Offers:
    return [*command_offers() * (len(words) == 1), *model_offers(session, words)]


def command_offers() -> list[tuple[str, str]]:
    return [(command.name, command.summary) for group in GROUPS.values() for command in group]


def check(session: Session, text: str) -> Reply:
    from tutor.conversation.checker import SEEDS, check_course

    folder, given = text_input.assignments(text)
    if set(given) - {"seeds"}:
        raise Refusal("`check` takes a folder or a lesson, and `--seeds N`.", "check --seeds 5")
    seeds = SEEDS.read(given["seeds"]) if given else 0
    if folder in session.course.paths or not folder:
        return check_course(session, Course(session.course.folder), folder, seeds)
    if not (path := as_path(folder)).is_dir():
        raise Unparsed(
            f"There is no folder or lesson called {path}. For example: `check my-lessons`."
        )
    return check_course(session, Course(path), "", seeds)


def leave(session: Session) -> Reply:
    session.over = True
    return iter(())


HELP = Command(
    "help [TOPIC]",
    "explain a command or a model",
    help_on,
    ("help train", "help adder", "help commands"),
    help_offers,
    aliases=("?",),
    chatty=True,
)
CHECK = Command(
    "check [FOLDER] [--seeds N]",
    "for authors: prove a course's tasks and claims",
    check,
    ("check my-lessons", "check perceptron --seeds 10"),
    path_after=0,
)
GROUPS: dict[str, Sequence[Command]] = {
    "Course": course.COMMANDS,
    "Models": (asking.MODELS, training.TRAIN, asking.ASK, tuning.SET),
    "Looking inside": (asking.WHY, tuning.STEP, looking.SHOW, looking.MISTAKES),
    "Runs": (runs.RUNS, runs.COMPARE, runs.USE, runs.RESET),
    "In and out": (
        python.PYTHON,
        taking.EXPORT,
        CHECK,
        HELP,
        bare("quit", "leave; Ctrl-D does the same", leave, "exit", "bye", "q"),
    ),
}
COMMANDS = {name: c for group in GROUPS.values() for c in group for name in (c.name, *c.aliases)}

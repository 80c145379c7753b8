"""What a line means. It is decided here, before anything runs."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tutor.conversation import registry, small_talk, tasks
from tutor.conversation.grammar import Command, Misfit, read_arguments
from tutor.conversation.session import Awaited, Session
from tutor.core import text_input
from tutor.core.replies import Refusal
from tutor.course.grading import Verdict, grade, starts_code
from tutor.course.lesson import Task
from tutor.subjects import catalog


class Do(NamedTuple):
    command: Command
    arguments: Mapping[str, Any]
    line: str


class GoOn(NamedTuple):
    """The line is what a confirmation, or a block of code, was waiting for."""

    awaited: Awaited
    text: str


class Answer(NamedTuple):
    task: Task
    verdict: Verdict
    text: str


class Guess(NamedTuple):
    task: Task
    text: str


class Program(NamedTuple):
    task: Task
    source: str


class Chat(NamedTuple):
    kind: str


class Question(NamedTuple):
    text: str
    otherwise: Refusal | None  # What is wrong with it as a command, if nothing answers it.


Intent = Do | GoOn | Answer | Guess | Program | Chat | Question | None


def as_command(command: Command, session: Session, text: str) -> Do:
    line = f"{command.name} {text_input.tidy(text)}".strip()
    return Do(command, read_arguments(command, session, text), line)


def is_wordy(text: str) -> bool:
    words = text.split()
    return len(words) > 1 and sum(word.strip("?.,'").isalpha() for word in words) > len(words) / 2


def is_query(session: Session, line: str) -> bool:
    """Whether a line with no command in front is an `ask`: `57+8=`, `1 and 0`, `xor 1 0`."""
    word, _, rest = line.partition(" ")
    if session.lab.find(word):
        return bool(re.fullmatch(r"[\d .,()+=?]*\d[ )=?]*", rest))
    return catalog.recognise(line) is not None


def refuse_a_slip(session: Session, line: str) -> None:
    """Raises if the line is a command but for a slip in its name."""
    word, _, rest = line.partition(" ")
    argument = rest.partition(" ")[0]
    names_something = (
        re.match(r"[\d(]", rest) or argument in session.course.paths or "." in argument[:-1]
    )
    if len(word) < 3 or (rest and not names_something and not session.lab.address(argument)):
        return
    guess = text_input.closest(
        word.casefold(), [name for name in registry.every() if len(name) > 2]
    )
    if guess and guess != word.casefold():
        message = f"There is no command '{word}'. Did you mean `{guess}`?"
        raise Refusal(message, f"{guess} {rest}".strip())


def parse(raw: str, session: Session) -> Intent:
    """Changes nothing. A command with faulty arguments raises a Refusal; a comment gives None."""
    task, line = session.place.task, text_input.tidy(raw)
    if session.awaited:
        return GoOn(session.awaited, raw)
    if task and task.kind == "code" and starts_code(raw):
        return Program(task, raw)
    if line.startswith("#"):
        return None
    bare = re.sub(r"^(tutor |[/:](?=[a-z]))", "", line) or session.on_enter or "next"
    word, _, rest = bare.partition(" ")
    if rest and raw.split()[:1] == [word]:
        rest = raw.split(maxsplit=1)[1]  # A path keeps its own characters.
    verdict = grade(task, line) if task else None
    command, otherwise = registry.find(word.casefold().rstrip("?!.") or word), None
    # A one-word answer may happen to be a command's name, like `step`.
    if command and not (verdict and verdict.right and not rest):
        try:
            return as_command(command, session, rest)
        except Misfit as misfit:
            if not command.chatty and command.slots and not is_wordy(rest):
                raise
            prose = is_wordy(rest) and (command.chatty or not re.search(r"[\d=]", rest))
            otherwise = None if prose else misfit
    if not verdict or not (verdict.right or verdict.reply):
        if kind := small_talk.kind_of(line):
            return Chat(kind)
        if not command:
            refuse_a_slip(session, line)
    if task and verdict:
        return Answer(task, verdict, line)
    if task and tasks.is_guess(task, line):
        return Guess(task, line)
    if not command and is_query(session, line):
        return as_command(registry.every()["ask"], session, line)
    return Question(line, otherwise)

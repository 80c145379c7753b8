"""Decides what a line is: a command, an answer to the open task, or a question."""

import re
from typing import Any

from tutor.conversation import questions, tasks
from tutor.conversation.commands.asking import is_query
from tutor.conversation.commands.command import Command
from tutor.conversation.commands.registry import COMMANDS
from tutor.conversation.session import Session
from tutor.core import text_input
from tutor.core.replies import Facts, Plot, Problem, Prose, Refusal, Reply, Suggestion, Unparsed
from tutor.course.grading import grade, starts_code

LONGEST_LINE = 20_000
FAULT = "The tutor hit a fault of its own"


def carry_out(session: Session, command: Command, text: str) -> Reply:
    facts: dict[str, Any] = {"command": command.name}
    plot = None
    for block in command.run(session, text):
        if isinstance(block, Facts):
            facts.update(block.fields)
        elif isinstance(block, Plot) and command.name in ("show", "compare"):
            plot = block
        yield block
    if plot:
        session.plot = facts.get("run", ""), plot
    yield Facts({"command": command.name})
    yield from tasks.observe(session, f"{command.name} {text}".strip(), facts)


def mistyped_command(session: Session, line: str) -> Refusal | None:
    word, _, rest = line.partition(" ")
    argument = rest.partition(" ")[0]
    names_something = (
        re.match(r"[\d(]", rest) or argument in session.course.paths or "." in argument[:-1]
    )
    if len(word) < 3 or (rest and not names_something and not session.lab.find(argument)):
        return None
    guess = text_input.closest(word.casefold(), [name for name in COMMANDS if len(name) > 2])
    if not guess or guess == word.casefold():
        return None
    return Refusal(
        f"There is no command '{word}'. Did you mean `{guess}`?", f"{guess} {rest}".strip()
    )


def is_wordy(text: str) -> bool:
    words = text.split()
    return len(words) > 1 and sum(word.strip("?.,'").isalpha() for word in words) > len(words) / 2


def interpret(session: Session, raw: str) -> Reply:
    awaited, session.awaited = session.awaited, None
    if awaited and (reply := awaited.handle(raw)):
        yield from reply
        return
    task, line = session.place.task, text_input.tidy(raw)
    if task and task.kind == "code" and starts_code(raw):
        yield from tasks.take_code(session, task, raw)
        return
    if line.startswith("#"):
        return
    word, _, rest = (re.sub(r"^(tutor |[/:](?=[a-z]))", "", line) or "next").partition(" ")
    verdict = grade(task, line) if task else None
    unparsed = None
    command = COMMANDS.get(word.casefold().rstrip("?!.") or word)
    # A one-word answer may happen to be a command's name, like `step`.
    if command and not (verdict and verdict.right and not rest):
        if command.path_after is not None and rest and raw.split()[0].casefold() == command.name:
            rest = raw.split(maxsplit=1)[1].strip()  # A path keeps its own characters.
        try:
            yield from carry_out(session, command, rest)
            return
        except Unparsed as refusal:
            if not command.chatty and not is_wordy(rest):
                raise
            unparsed = None if is_wordy(rest) else refusal
    listed = verdict and (verdict.right or verdict.reply)
    if not listed and (reply := questions.small_talk(session, line)):
        yield from reply
    elif not listed and not command and (typo := mistyped_command(session, line)):
        raise typo
    elif task and verdict:
        yield from tasks.conclude(session, task, verdict, line)
    elif task and tasks.is_guess(task, line):
        yield from tasks.take_guess(session, task, line)
    elif not command and is_query(session, line):
        yield from carry_out(session, COMMANDS["ask"], line)
    else:
        yield from questions.answer(session, line, unparsed)


def respond(session: Session, line: str) -> Reply:
    """Never raises, except for Ctrl-C."""
    try:
        if len(line) > LONGEST_LINE:
            raise Refusal(f"That line has {len(line):,} characters; the limit is {LONGEST_LINE:,}.")
        yield from interpret(session, line.encode(errors="replace").decode())
    except Refusal as refusal:
        yield Problem(str(refusal))
        if refusal.suggestion:
            yield Suggestion(refusal.suggestion)
    except OSError as error:
        yield Problem(f"The system refused that: {error.strerror or error}.")
    except Exception as error:
        yield Problem(f"{FAULT} ({type(error).__name__}: {error}). Your saved work is unharmed.")
    if session.workers.found_dead():
        yield Prose(
            "The Keras process had ended. Nothing is lost, and a new one takes over.", "bad"
        )
    while session.store.notices:
        yield Prose(session.store.notices.pop(0), "bad")

"""A command is declared once: dispatch, help and completion all read the declaration."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tutor.conversation.session import Session
from tutor.core.replies import Refusal, Reply, Unparsed
from tutor.core.run import Run, run_name
from tutor.models.model import Model
from tutor.models.options import Option

Offers = Iterable[tuple[str, str]]  # Words that could come next, each with a description.
# Takes the arguments so far; the last is the one being typed.
Completer = Callable[[Session, Sequence[str]], Offers]


class Command(NamedTuple):
    usage: str
    summary: str
    run: Callable[[Session, str], Reply]
    examples: Sequence[str] = ()
    complete: Completer = lambda session, words: ()
    aliases: Sequence[str] = ()
    path_after: int | None = None  # How many words come before a path, if it takes one.
    chatty: bool = False  # Questions often start with its name: `why`, `step function`.

    @property
    def name(self) -> str:
        return self.usage.split()[0]


def bare(usage: str, summary: str, run: Callable[[Session], Reply], *aliases: str) -> Command:
    """A command without arguments."""

    def checked(session: Session, text: str) -> Reply:
        if text.casefold() not in ("", "please"):
            raise Unparsed(f"`{usage}` takes nothing after it.")
        return run(session)

    return Command(usage, summary, checked, aliases=aliases, chatty=True)


def model_and_rest(session: Session, text: str) -> tuple[Model | None, str]:
    """The model that the first word names, if any, and the other words."""
    word, _, rest = text.partition(" ")
    model = session.lab.find(word)
    return (model, rest) if model else (None, text)


def in_focus(session: Session, example: str) -> Model:
    if model := session.lab.find(session.focus):
        return model
    raise Refusal("Which model? `models` lists them.", example)


def named_run(session: Session, word: str) -> Run:
    if run := session.lab.named_run(word):
        return run
    raise Unparsed(
        f"There is no run called '{word[:40]}'. `runs` lists them, with names like xor-1."
    )


def model_offers(session: Session, words: Sequence[str]) -> Offers:
    names = session.lab.names() if len(words) == 1 else []
    return [(name, session.lab.model(name).summary) for name in names]


def run_offers(session: Session, words: Sequence[str]) -> Offers:
    latest = session.store.summaries(most=50)[::-1]
    return [(run_name(model, number), f"a run of {model}") for model, number, _ in latest]


def option_offers(options: Sequence[Option], words: Sequence[str]) -> Offers:
    name, equals, _ = words[-1].partition("=")
    for option in options:
        if equals and option.name.casefold() == name.casefold():
            yield from ((f"{option.name}={value}", option.takes) for value in option.examples)
        elif not equals and not any(word.startswith(f"{option.name}=") for word in words):
            yield f"{option.name}=", option.help

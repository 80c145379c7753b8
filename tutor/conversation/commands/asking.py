"""`ask`, `why` and `models`."""

import re
from collections.abc import Sequence

from tutor.conversation.commands.command import Command, Offers, bare, model_and_rest, model_offers
from tutor.conversation.lab import Engine
from tutor.conversation.session import Session
from tutor.core import text_input
from tutor.core.formatting import percent
from tutor.core.replies import Facts, Grid, Prose, Refusal, Reply, Suggestion, Unparsed
from tutor.models import catalog
from tutor.models.model import Model


def recogniser(text: str) -> Model | None:
    return next((model for model in catalog.built_in().values() if model.recognises(text)), None)


def is_query(session: Session, text: str) -> bool:
    """Whether a line with no command in front is an `ask`: `57+8=`, `1 and 0`, `xor 1 0`."""
    model, rest = model_and_rest(session, text)
    return bool(re.fullmatch(r"[\d .,()+=?]*\d[ )=?]*", rest) if model else recogniser(text))


def addressed(session: Session, text: str) -> tuple[Model, str, bool]:
    """The model that an input is for, the input, and whether the model went unnamed."""
    text = text_input.unquoted(text)
    model, rest = model_and_rest(session, re.sub(r"^([^\W\d][\w-]*)\(", r"\1 (", text))
    if model:
        return model, text_input.unquoted(rest) if "=" not in rest[:-2] else rest, False
    if model := recogniser(text):
        return model, text, True
    if text[:1].isalpha():
        raise Unparsed(text_input.unknown("model", text.split()[0], session.lab.names()))
    raise Unparsed(
        "Name a model before its input, as in `ask xor 1 0`, or give a whole sum: `ask 57+8=`."
    )


def ask(session: Session, text: str) -> Reply:
    model, query, unnamed = addressed(session, text)
    run = session.lab.run_for(model, query)
    engine = Engine(session.lab, model, run)
    answer, *explanation = model.ask(run, query, engine)
    session.focus, session.asked = model.name, (model.name, query)
    yield answer
    if unnamed and model.handover():
        yield Prose(model.handover())
    yield from explanation
    yield Facts({"model": model.name, "run": run.name, "engine": engine.name, "input": query})


def why(session: Session, text: str) -> Reply:
    if not text and not session.lab.find(session.asked[0]):
        raise Refusal("`why` explains the last `ask`, and there is none yet.", "why xor 1 0")
    model, query, _ = addressed(session, text or " ".join(session.asked))
    if not query:
        query = session.asked[1] if session.asked[0] == model.name else model.example
    try:
        blocks = list(model.why(session.lab.run_for(model, query), query))
    except Refusal as refusal:
        if not re.match(r"[^\W\d]+( [^=]|\??$)", query):
            raise
        raise Unparsed(str(refusal)) from None  # `why xor is hard`
    session.focus, session.asked = model.name, (model.name, query)
    yield from blocks
    yield Facts({"model": model.name})


def models(session: Session) -> Reply:
    rows, listed = [["model", "in use", "right", "held out", "network"]], []
    for model in map(session.lab.model, session.lab.names()):
        run = session.lab.current(model)
        held_out = "" if run.score.held_out is None else percent(run.score.held_out)
        name = run.name if run.number else "your gates" if model.parts else "shipped"
        rows.append(
            [model.name, name, percent(run.score.accuracy), held_out, model.describe(run.options)]
        )
        listed.append({"model": model.name, "run": run.name})
    yield Grid(rows)
    yield Prose("`help MODEL` lists a model's options.")
    yield Suggestion("help adder")
    yield Facts({"models": listed})


def complete(session: Session, words: Sequence[str]) -> Offers:
    if len(words) == 1 or not (model := session.lab.find(words[0])):
        return model_offers(session, words)
    example = [(model.example, "an example")] * (len(words) == 2)
    return [*example, *((word, "an input") for word in model.input_words)]


ASK = Command(
    "ask [MODEL] INPUT",
    "get a model's answer",
    ask,
    ("ask 57+8=", "ask 1 xor 0", "ask iris 1.4 0.2", "ask fizzbuzz 1..40"),
    complete,
)
WHY = Command(
    "why [MODEL] [INPUT]",
    "walk through the last answer, or the one given",
    why,
    ("why", "why 57+8=", "why xor 1 0"),
    complete,
    chatty=True,
)
MODELS = bare("models", "list the models, and the run each one uses", models)

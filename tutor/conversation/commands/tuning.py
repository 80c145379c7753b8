"""`set` and `step`: changing a single neuron by hand, or by one update at a time."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tutor.conversation.commands.command import Command, Completer, Offers, in_focus, option_offers
from tutor.conversation.experiment import ready_worker
from tutor.conversation.results import run_facts, score_text
from tutor.conversation.session import Awaited, Session
from tutor.core import text_input
from tutor.core.formatting import decimal
from tutor.core.replies import Facts, Prose, Refusal, Reply
from tutor.core.run import Run, Summary
from tutor.models import catalog
from tutor.models.model import Model, fingerprints
from tutor.models.options import Option, lookup
from tutor.models.scoring import both_losses, scored
from tutor.models.slow_motion import Neuron
from tutor.training.plan import Recipe

# Shares no factor with any data set's size, so the samples come round in a mixed order.
STRIDE = 53


def neurons() -> dict[str, Neuron]:
    return {name: m for name, m in catalog.built_in().items() if isinstance(m, Neuron)}


def as_neuron(model: Model, command: str) -> Neuron:
    if isinstance(model, Neuron):
        return model
    raise Refusal(
        f"`{command}` is for the models of one neuron: {', '.join(neurons())}.",
        "step logistic" if command == "step" else "set and b=-0.2",
    )


def set_weights(session: Session, text: str) -> Reply:
    word, given = text_input.assignments(text)
    if not word:
        raise Refusal("`set` needs a model and weights.", "set and w1=0.5 w2=0.5 b=-0.7")
    model = as_neuron(session.lab.model(word.split()[0]), "set")
    if not given or " " in word:
        example = " ".join(f"{name}=0.5" for name in model.weight_names)
        raise Refusal("Give each weight as name=value.", f"set {model.name} {example}")
    declared = lookup(model.settable(), given, f"`set {model.name}`")
    values = {
        option.name: option.read(t) for option, t in zip(declared, given.values(), strict=True)
    }
    before = session.lab.current(model)
    if not model.named_weights(before):
        raise Refusal(
            f"{before.name} has a hidden layer: too many weights to set.", f"reset {model.name}"
        )
    weights = model.named_weights(before) | dict(model.as_weights(values))
    run = scored(model, model.with_weights(before, list(weights.values())))
    run, session.focus = session.lab.keep(run), model.name
    yield Prose(f"{run.name}: {score_text(run.score)}", "bold")
    loss, _ = both_losses(model, run, model.examples(run.options))
    settings = ", ".join(f"{name} = {decimal(value, 6)}" for name, value in weights.items())
    yield Prose(f"{settings}    loss {loss:.3g}")
    yield Facts({"final_loss": loss})
    yield from model.report(run)
    yield run_facts(model, run)


def step_options(model: Neuron) -> list[Option]:
    x = Option(
        "x",
        None,
        "the sample's input",
        "an input, as for `ask`",
        model.read,
        [model.example.replace(" ", ",")],
    )
    y = Option(
        "y", None, "the sample's wanted answer", "0 or 1", {"0": 0.0, "1": 1.0}.get, ("0", "1")
    )
    return [x, y, *(option for option in model.options if option.name in ("lr", "loss"))]


def step(session: Session, text: str) -> Reply:
    word, given = text_input.assignments(text)
    model = as_neuron(session.lab.model(word) if word else in_focus(session, "step and"), "step")
    declared = lookup(step_options(model), given, f"`step {model.name}`")
    values = {
        option.name: option.read(t) for option, t in zip(declared, given.values(), strict=True)
    }
    point, wanted = values.pop("x", None), values.pop("y", None)
    before = session.lab.current(model)
    if not model.named_weights(before):
        raise Refusal(
            f"{before.name} has a hidden layer: too much for one screen.", f"reset {model.name}"
        )
    options = {**before.options, **values}
    before = replace(before, summary=before.summary._replace(options=options))
    made = before.summary.steps if before.summary.origin == "stepped" else 0
    if point is None:
        if wanted is not None:
            raise Refusal("`y=` goes with an `x=`.", f"step {model.name} x={model.example} y=1")
        examples = model.examples(options)
        row = made * STRIDE % len(examples.y)
        point, wanted = examples.names[row], float(examples.y[row, 0])
    elif wanted is None:
        if len(known := np.unique(model.known_rows(options, point))) != 1:
            raise Refusal("The data doesn't say what that input should give. Add `y=0` or `y=1`.")
        wanted = float(known[0])

    worker = yield from ready_worker(session.workers)
    x, y = model.encode(options, point[None]), np.array([[wanted]], np.float32)
    job = "train", model.blueprint(options), Recipe(1, options["lr"]), x, y, before.weights
    *_, (_, weights) = (content for kind, content in worker.do(*job) if kind == "checkpoint")
    summary = Summary("stepped", options, steps=made + 1)
    seen = np.union1d(before.seen, fingerprints(x))
    after = session.lab.keep(
        scored(model, Run(model.name, summary, before.layers, weights, seen=seen))
    )
    session.focus = model.name
    yield Prose(f"Update {made + 1} of {model.name}", "bold")
    yield from model.explain_update(before, after, point, wanted)
    yield Prose(f"Now {score_text(after.score)}. Enter makes another update; `next` goes on.")
    if before.score.accuracy == 1 and not made:
        zeros = " ".join(f"{name}=0" for name in model.weight_names)
        yield Prose(
            f"To watch it learn from nothing, start with `set {model.name} {zeros}`.", "dim"
        )
    yield run_facts(model, after)
    again = f"step {model.name}"
    session.awaited = Awaited(
        lambda line: None if line.strip() else session.respond(again), "Enter: another update"
    )


def completer(command: str) -> Completer:
    def complete(session: Session, words: Sequence[str]) -> Offers:
        if len(words) == 1:
            return [(name, model.summary) for name, model in neurons().items()]
        if not (model := neurons().get(words[0].casefold())):
            return ()
        return option_offers(model.settable() if command == "set" else step_options(model), words)

    return complete


SET = Command(
    "set MODEL name=value …",
    "choose a neuron's weights by hand",
    set_weights,
    ("set and w1=0.5 w2=0.5 b=-0.7", "set or theta=0.2", "set iris A=-6 b=14.5"),
    completer("set"),
)
STEP = Command(
    "step [MODEL] [name=value …]",
    "make one training update in slow motion",
    step,
    ("step and", "step iris", "step logistic x=2 y=1 lr=0.1 loss=squared"),
    completer("step"),
    chatty=True,
)

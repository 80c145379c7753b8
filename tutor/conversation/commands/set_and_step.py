"""`set` and `step`: changing a single neuron by hand, or by one update at a time."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from tutor.conversation.grammar import Command, Line, Offers, Slot
from tutor.conversation.session import Session
from tutor.conversation.slots import in_focus, settings_slot, take_subject
from tutor.core.formatting import decimal
from tutor.core.options import Option, OptionSet, number
from tutor.core.replies import Facts, Prose, Refusal, Reply
from tutor.core.run import Array, Run, Summary
from tutor.datasets.dataset import fingerprints
from tutor.datasets.points import Points
from tutor.insight.model import Model
from tutor.insight.neuron import as_arrays
from tutor.insight.points import points_of
from tutor.insight.scoring import score_text, scored
from tutor.lab.facts import run_facts
from tutor.subjects import catalog
from tutor.subjects.recipe_options import SHARED
from tutor.subjects.subject import Subject
from tutor.training.plan import Rows, Training

# Shares no factor with any data set's size, so the samples come round in a mixed order.
STRIDE = 53
EXAMPLES = {"set": "set and w1=0.5 w2=0.5 b=-0.7", "step": "step logistic"}


def neurons() -> list[Subject]:
    return [subject for subject in catalog.built_in().values() if subject.neuron.update]


def read_neuron(command: str, line: Line) -> Subject:
    if line.rest and "=" not in line.word and not line.word.startswith("--"):
        subject = take_subject(line)
    elif command == "step":
        subject = in_focus(line, "step and")
    else:
        raise Refusal("`set` needs a model and weights.", EXAMPLES[command])
    if not subject.neuron.update:
        names = ", ".join(each.name for each in neurons())
        raise Refusal(f"`{command}` is for the models of one neuron: {names}.", EXAMPLES[command])
    return subject


def neuron_offers(line: Line, typing: str) -> Offers:
    return [(subject.name, subject.summary) for subject in neurons()]


def one_neuron(session: Session, subject: Subject) -> Model:
    run = session.lab.current(subject)
    if not subject.weights(run):
        raise Refusal(f"{run.name} has too many weights for that.", f"reset {subject.name}")
    return session.lab.model(run)


def kept(session: Session, model: Model, run: Run) -> Run:
    """Marked at once, by the trace: nobody waits for Keras to see what their weights do."""
    session.focus = run.model
    return session.lab.keep(scored(run, model.data, model.with_run(run).outputs))


def plain_run(subject: Subject, before: Run, origin: str, **options: Any) -> Run:
    """With the earlier run's data, but none of the ways in which that was trained."""
    shared = [option.name for option in SHARED]
    own = {name: value for name, value in before.options.items() if name not in shared}
    experiment = subject.experiment(subject.options.settle({**own, **options}))
    return Run(subject.name, Summary(origin, experiment), before.layers)


def weight_options(subject: Subject) -> OptionSet:
    options = [
        number(name, 0.5, -1000, 1000, "the bias" if name == "b" else "a weight", -0.5)
        for name in subject.neuron.names
    ]
    if subject.neuron.threshold:
        help = "the threshold: another way to give b, as -theta"
        options.append(number("theta", 0.7, -1000, 1000, help))
    return OptionSet(options)


def set_weights(session: Session, subject: Subject, settings: Mapping[str, float]) -> Reply:
    if not settings:
        example = " ".join(f"{name}=0.5" for name in subject.neuron.names)
        raise Refusal("Give each weight as name=value.", f"set {subject.name} {example}")
    if "theta" in settings and "b" in settings:
        raise Refusal("`theta` and `b` are one setting (b = -theta). Give just one of them.")
    before = one_neuron(session, subject)
    weights = subject.weights(before.run) | dict(settings)
    if "theta" in weights:
        weights["b"] = -weights.pop("theta")
    run = plain_run(subject, before.run, "set", loss="log")
    model = session.lab.model(
        kept(session, before, run._replace(weights=as_arrays([*weights.values()])))
    )
    yield Prose(f"{model.run.name}: {score_text(model.run.score)}", "bold")
    x, y, _, _ = model.data.examples
    loss = float(subject.neuron.loss(model.run, y, model.outputs(x)).mean())
    values = ", ".join(f"{name} = {decimal(value, 6)}" for name, value in weights.items())
    yield Prose(f"{values}    loss {loss:.3g}")
    yield from (subject.voice.report or subject.voice.glimpse)(model)
    yield Facts({"final_loss": loss})
    yield run_facts(subject, model.run)


def step_options(subject: Subject) -> OptionSet:
    data = subject.design(subject.options.settle({})).data
    assert isinstance(data, Points)
    example = [subject.example.replace(" ", ",")]
    x = Option("x", None, "the sample's input", "an input, as for `ask`", data.read_point, example)
    y = Option(
        "y", None, "the sample's wanted answer", "0 or 1", {"0": 0.0, "1": 1.0}.get, ("0", "1")
    )
    return OptionSet([x, y, *(o for o in subject.options.declared if o.name in ("lr", "loss"))])


def sample_for(
    subject: Subject, data: Points, settings: Mapping[str, Any], made: int
) -> tuple[Array, float]:
    point, wanted = settings.get("x"), settings.get("y")
    if point is None:
        if wanted is not None:
            raise Refusal("`y=` goes with an `x=`.", f"step {subject.name} x={subject.example} y=1")
        _, y, _, points = data.examples
        row = made * STRIDE % len(y)
        return points[row], float(y[row, 0])
    if wanted is None and len(data.wanted_at(point)) != 1:
        raise Refusal("The data doesn't say what that input should give. Add `y=0` or `y=1`.")
    return point, float(data.wanted_at(point)[0, 0]) if wanted is None else wanted


def step(session: Session, subject: Subject, settings: Mapping[str, Any]) -> Reply:
    before = one_neuron(session, subject)
    data, old = points_of(before), before.run
    made = old.summary.steps if old.summary.origin == "stepped" else 0
    point, wanted = sample_for(subject, data, settings, made)
    run = plain_run(subject, old, "stepped", **{"lr": old.options["lr"], **settings})
    worker = yield from session.workers.ready()
    sample = Rows(data.encode(point[None]), np.array([[wanted]], np.float32))
    recipe = run.experiment.recipe._replace(steps=1, batch=0)
    *_, finished = worker.do(
        "train", Training(run.experiment.network, recipe, sample, start=old.weights)
    )
    seen = np.union1d(old.seen, fingerprints(sample.x))
    after = kept(
        session, before, run._replace(weights=finished.weights, seen=seen).summed_up(steps=made + 1)
    )
    yield Prose(f"Update {made + 1} of {subject.name}", "bold")
    as_it_was = before.with_run(after._replace(weights=old.weights))
    yield from subject.neuron.explain_update(as_it_was, after, point, wanted)
    yield Prose(f"Now {score_text(after.score)}. Enter makes another update; `next` goes on.")
    if not old.score.training.wrong and not made:
        zeros = " ".join(f"{name}=0" for name in subject.neuron.names)
        yield Prose(
            f"To watch it learn from nothing, start with `set {subject.name} {zeros}`.", "dim"
        )
    yield run_facts(subject, after)
    session.on_enter = f"step {subject.name}"


SET = Command(
    "set MODEL name=value …",
    "choose a neuron's weights by hand",
    set_weights,
    [
        Slot("subject", partial(read_neuron, "set"), neuron_offers),
        settings_slot(weight_options, "set"),
    ],
    ("set and w1=0.5 w2=0.5 b=-0.7", "set or theta=0.2", "set iris A=-6 b=14.5"),
)
STEP = Command(
    "step [MODEL] [name=value …]",
    "make one training update in slow motion",
    step,
    [
        Slot("subject", partial(read_neuron, "step"), neuron_offers),
        settings_slot(step_options, "step"),
    ],
    ("step and", "step iris", "step logistic x=2 y=1 lr=0.1 loss=squared"),
    chatty=True,
)
COMMANDS = [SET, STEP]

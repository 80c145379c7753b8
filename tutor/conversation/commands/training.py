"""`train`: one run with its diagnosis, or several side by side."""

import time
from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from tutor.conversation.commands.arguments import plans, subject
from tutor.conversation.commands.command import Command, Offers, model_offers, option_offers
from tutor.conversation.experiment import Turn, loss_line
from tutor.conversation.results import run_facts, score_text
from tutor.conversation.session import Session
from tutor.core.formatting import counted, decimal, percent
from tutor.core.replies import Block, Facts, Grid, Prose, Refusal, Reply, Suggestion
from tutor.core.run import Options, Run
from tutor.models.diagnosis import Diagnosis, diagnose
from tutor.models.model import Model


def trained(
    session: Session, model: Model, options: Options, turn: Turn = (1, 1)
) -> Generator[Block, None, tuple[Run, Diagnosis]]:
    run = yield from session.lab.experiment(session.workers, model, options, turn)
    diagnosis = diagnose(model, run)
    run = session.lab.keep(replace(run, summary=run.summary._replace(diagnosis=diagnosis.kind)))
    session.workers.after_training()
    return run, diagnosis


def single(session: Session, model: Model, options: Options) -> Reply:
    run, diagnosis = yield from trained(session, model, options)
    yield Prose(f"{run.name}: {score_text(run.score)}", "bold")
    network = model.describe(options)
    yield Prose(
        f"{network[0].upper()}{network[1:]}, {counted(run.parameters, 'parameter')}: "
        f"{counted(run.summary.steps, 'step')} in {run.summary.seconds:.2f} s."
    )
    weights = [f"{name} = {decimal(value)}" for name, value in model.named_weights(run).items()]
    yield Prose(f"{loss_line(run.curve[:, 1])}    {', '.join(weights)}")
    yield from model.report(run)
    yield Prose(diagnosis.text)
    yield Suggestion(diagnosis.command)
    yield run_facts(model, run)


def several(
    session: Session, model: Model, every: Sequence[Options], varying: Sequence[str]
) -> Reply:
    runs: list[Run] = []
    for options in every:
        turn = len(runs) + 1, len(every)
        run, _ = yield from trained(session, model, model.measured(options), turn)
        runs.append(run)
    solved = sum(run.summary.diagnosis == "solved" for run in runs)
    best = max(runs, key=lambda run: -np.nan_to_num(run.curve[-1, 1], nan=np.inf))
    verdict = (
        f"{solved} of {len(runs)} runs solved it"
        if solved
        else f"The lowest loss is {decimal(best.curve[-1, 1])}"
    )
    yield Prose(f"{verdict}. The last run, {runs[-1].name}, is now in use.", "bold")
    held = ["held out"] * (runs[0].score.held_out is not None)
    rows = [["run", *varying, "right", *held, "loss", "diagnosis"]]
    for run in runs:
        shares = [percent(run.score.accuracy), *[percent(run.score.fairest)] * len(held)]
        values = [model.shown(run.options)[name] for name in varying]
        rows.append([run.name, *values, *shares, f"{run.curve[-1, 1]:.3g}", run.summary.diagnosis])
    yield Grid(rows)
    yield Suggestion(f"compare {runs[0 if best is not runs[0] else -1].name} {best.name}")
    yield run_facts(model, runs[-1])
    yield Facts({"runs": [run_facts(model, run).fields for run in runs], "solved": solved})


def wired(session: Session, model: Model, options: Options) -> Reply:
    names: list[str] = []
    for part in map(session.lab.model, model.parts):
        turn = len(names) + 1, len(model.parts)
        run, _ = yield from trained(session, part, part.settle(options), turn)
        names.append(f"{run.name} ({percent(run.score.accuracy)} right)")
    run = session.lab.current(model)
    yield Prose(f"{run.name}: {score_text(run.score)}", "bold")
    yield Prose(f"Its parts were trained one by one: {', '.join(names)}.")
    yield from model.report(run)
    solved = run.score.accuracy >= model.goal
    yield Prose("Solved." if solved else "A part is still wrong, so the whole is too.")
    yield Suggestion(model.next_try if solved else f"train {model.name}")
    yield run_facts(model, run)
    yield Facts({"diagnosis": "solved" if solved else "improving"})


def train(session: Session, text: str) -> Reply:
    started = time.perf_counter()
    model, rest = subject(session, text)
    every, varying = plans(model, rest)
    if model.parts and varying:
        raise Refusal(
            f"{model.name} takes one value for each option. Try a list on one of its parts."
        )
    first = model.measured(every[0])
    waited = session.workers.waited
    yield from model.introduce(first)
    if varying:
        yield from several(session, model, every, varying)
    else:
        yield from (wired if model.parts else single)(session, model, first)
    session.focus = model.name
    yield Facts({"seconds": time.perf_counter() - started - (session.workers.waited - waited)})


def complete(session: Session, words: Sequence[str]) -> Offers:
    if len(words) == 1:
        return model_offers(session, words)
    try:
        return option_offers(subject(session, " ".join(words))[0].options, words)
    except Refusal:
        return ()


TRAIN = Command(
    "train MODEL [name=value …]",
    "train a model, or a CSV file of yours",
    train,
    (
        "train xor hidden=2 activation=relu",
        "train logistic lr=0.01,1,100",
        "train xor hidden=2 seed=1..20",
        "train flowers.csv target=species",
    ),
    complete,
    path_after=0,
)

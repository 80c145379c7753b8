"""`fix`: finds the smallest change of options that makes a run work, by trying them."""

import time
from collections.abc import Sequence

from tutor.conversation.commands.train import trained
from tutor.conversation.grammar import Command, Line, Misfit, Slot
from tutor.conversation.session import Session
from tutor.conversation.slots import run_offers, subject_offers, take_run
from tutor.core import text_input
from tutor.core.formatting import counted
from tutor.core.options import OptionSet, number
from tutor.core.replies import Facts, Grid, Prose, Refusal, Reply, Suggestion, Table
from tutor.core.run import Run, run_name
from tutor.insight.scoring import merit_text
from tutor.insight.suspects import fault
from tutor.lab.facts import run_facts
from tutor.lab.repair import Repair, Trial
from tutor.lab.trainer import Trainer, Turn
from tutor.subjects.recipe_options import as_used

SECONDS = number("seconds", 30, 1, 3600, "how long to search", 120)
MOST_LISTED = 10


def read_run(line: Line) -> Run:
    if not line.rest or line.word.lstrip("-").startswith("seconds"):
        if not (latest := line.lab.summaries(most=1)):
            raise Refusal("`fix` repairs a run, and there is none yet.", "train xor lr=100")
        line.rest = f"{run_name(*latest[0][:2])} {line.rest}"
    run = take_run(line)
    if run.summary.origin != "trained":
        message = f"{run.name} didn't come from `train`, so there is no training to repair."
        raise Refusal(message, f"train {run.model}")
    return run


def read_seconds(line: Line) -> float:
    front, given = text_input.assignments(line.take_rest())
    if front:
        raise Misfit("`fix` takes a run, and `seconds=` for how long to search.", "fix")
    values = [OptionSet([SECONDS]).find(name, "`fix`").read(text) for name, text in given.items()]
    return float(values[0] if values else SECONDS.default)


def change_words(repair: Repair, trial: Trial) -> list[str]:
    shown = repair.subject.shown(trial.run.experiment)
    return [f"{name}={shown[name]}" for name in trial.change]


def nothing_helped(repair: Repair, trials: Sequence[Trial], took: str) -> Reply:
    run, start = repair.model.run, repair.start
    rows = "validation rows" if start.run.score.held_out.rows else "its training rows"
    score = f"{merit_text(start.run.score.fair)} on {rows}"
    if start.solved:
        yield Prose(f"{run.name} needs no repair, and nothing is changed: {score}.", "bold")
        return
    yield Prose(f"{took} None clearly beat {score}, so nothing is changed.", "bold")
    best = sorted(trials, key=lambda trial: -trial.merit)[:MOST_LISTED]
    if best:
        body = [[" ".join(change_words(repair, t)), merit_text(t.run.score.fair)] for t in best]
        yield Grid([["tried", "score"], *body])
    if not repair.hurried:
        yield Prose("It may be as good as this data allows, or need other inputs.")


def repaired(session: Session, repair: Repair, took: str) -> Reply:
    subject, old, change = repair.subject, repair.model.run, repair.best.change
    new = yield from trained(session, repair.plan(change, rehearsal=False), Turn())
    which = "held out" if new.score.held_out.rows else "in training"
    enough = "This one is" if len(change) == 1 else f"These {len(change)} are"
    enough += " enough" if repair.best.solved else " the best"
    scores = f"{merit_text(old.score.fair)} → {merit_text(new.score.fair)} {which}"
    if old.score.fair.merit == new.score.fair.merit:
        scores += f", loss {old.losses[-1]:.3g} → {new.losses[-1]:.3g}"
    yield Prose(f"{took} {enough}: {scores}, kept as {new.name}.", "bold")
    before, after = subject.shown(old.experiment), subject.shown(new.experiment)
    values = [as_used(run.options, run.experiment.recipe) for run in (old, new)]
    rows = [[k, before[k], after[k], fault(k, values[0][k], values[1][k])] for k in change]
    yield Table(["option", "before", "after", "because"], rows)
    if new.score.fair.merit < old.score.fair.merit:
        yield Prose(
            f"It won on the validation rows, but not here. `use {old.name}` goes back.", "bad"
        )
    yield Suggestion(f"compare {old.name} {new.name}")
    yield run_facts(subject, new)
    yield Facts({"changes": [f"{name}={after[name]}" for name in change]})


def fix(session: Session, run: Run, seconds: float) -> Reply:
    subject, session.focus = session.lab.subject_of(run), run.model
    yield from session.workers.ready()
    started = time.perf_counter()
    trainer = session.trainer or Trainer(session.workers)
    repair = Repair(subject, session.lab.model(run), trainer, seconds)
    yield from repair.search()
    trials = list({repr(t.change): t for t in reversed(repair.tried.values()) if t.change}.values())
    took = f"Tried {counted(len(trials), 'change')} in {time.perf_counter() - started:.1f} s."
    if repair.best.change:
        yield from repaired(session, repair, took)
    else:
        yield from nothing_helped(repair, trials, took)
        yield run_facts(subject, session.lab.current(subject))
        yield Facts({"changes": []})
        session.workers.after_training()
    if repair.hurried:
        yield Prose("Time ran out, so the search is unfinished.")
        yield Suggestion(f"fix {run.name} seconds={4 * seconds:g}")
    yield Facts({"seconds": time.perf_counter() - started})


FIX = Command(
    "fix [RUN] [seconds=N]",
    "repair a run by trying changes",
    fix,
    [
        Slot("run", read_run, lambda line, typing: [*run_offers(line), *subject_offers(line)]),
        Slot("seconds", read_seconds, lambda line, typing: [("seconds=", SECONDS.help)]),
    ],
    ("fix", "fix xor-1", "fix adder seconds=120"),
    chatty=True,
)
COMMANDS = [FIX]

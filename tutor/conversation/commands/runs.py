"""`runs`, `compare`, `use` and `reset`."""

import re
from collections.abc import Sequence

from tutor.conversation.commands.command import Command, Offers, model_offers, named_run, run_offers
from tutor.conversation.results import run_facts, score_text
from tutor.conversation.session import Awaited, Session
from tutor.core import text_input
from tutor.core.formatting import decimal, percent, shortened
from tutor.core.replies import Curves, Facts, Grid, Prose, Refusal, Reply, Suggestion, Unparsed
from tutor.core.run import Run, Summary, run_name
from tutor.models.views import loss_curves

LISTED = 15


def runs(session: Session, text: str) -> Reply:
    words = text.casefold().split()
    names = [session.lab.model(word).name for word in words if word != "all"]
    every = session.store.summaries(names[0] if names else None)
    yield Facts({"runs": [{"run": run_name(m, number), "model": m} for m, number, _ in every]})
    if not every:
        yield Prose("There are no runs yet.")
        yield Suggestion(f"train {names[0] if names else 'xor'}")
        return
    listed = every if "all" in words else every[-LISTED:]
    models = {name: session.lab.model(name) for name in {name for name, _, _ in listed}}
    rows = [["run", "right", "held out", "outcome", "options"]]
    for name, number, saved in listed:
        origin, options, score, _, _, diagnosis = Summary.loads(saved)
        rows.append(
            [
                run_name(name, number) + " *" * (session.store.in_use(name) == number),
                percent(score.accuracy),
                "" if score.held_out is None else percent(score.held_out),
                diagnosis or origin,
                shortened(models[name].unusual(options), 32),
            ]
        )
    yield Grid(rows)
    more = f" `runs all` lists all {len(every):,}." * (len(listed) < len(every))
    yield Prose(
        f"* is in use. `use RUN` goes back to one, and `compare` sets two side by side.{more}"
    )


def results(run: Run) -> dict[str, str]:
    score, trained = run.score, bool(len(run.curve))
    return {
        "right": percent(score.accuracy),
        "right, held out": "" if score.held_out is None else percent(score.held_out),
        "final loss": decimal(run.curve[-1, 1], 4) if trained else "",
        "parameters": f"{run.parameters:,}",
        "seconds": f"{run.summary.seconds:.2f}" if trained and run.number else "",
        "outcome": run.summary.diagnosis or run.summary.origin,
    }


def compare(session: Session, text: str) -> Reply:
    words = [word for word in re.split("[ ,]+", text) if word not in ("", "vs", "with", "to")]
    if len(words) == 3 and words[1] == "and":
        del words[1]
    if len(words) < 2 and (not words or session.lab.find(words[0])):
        latest = session.store.summaries(session.lab.model(words[0]).name if words else None, 2)
        if len(latest) < 2:
            raise Refusal("`compare` needs two runs.", "train xor hidden=2,8")
        words = [run_name(model, number) for model, number, _ in latest]
    pair = [named_run(session, word) for word in words]
    if not 2 <= len(pair) <= 4:
        raise Refusal("`compare` takes two to four runs, as in `compare xor-1 xor-2`.")
    options = [session.lab.model(run.model).shown(run.options) for run in pair]
    rows = [["", *(run.name for run in pair)]]
    for name in dict.fromkeys(name for each in options for name in each):
        values = [each.get(name, "") for each in options]
        rows += [[name, *values]] if all(values) and len(set(values)) > 1 else []
    outcomes = [results(run) for run in pair]
    rows += [
        [k, *(each[k] for each in outcomes)] for k in outcomes[0] if any(o[k] for o in outcomes)
    ]
    yield Grid(rows)
    if curves := [loss_curves(run, run.name)[0] for run in pair if len(run.curve)]:
        yield Curves("step", "training loss", curves, small=len(rows) > 9)
    yield Facts({"runs": [{"run": run.name, "model": run.model} for run in pair]})


def use(session: Session, text: str) -> Reply:
    if not text:
        raise Refusal("`use` needs the name of a run, such as xor-1.", "runs")
    run = named_run(session, re.sub(r" (?=\d+$|shipped$)", "-", text))
    session.store.use(run.model, run.number)
    session.focus = run.model
    yield Prose(f"{run.name} now answers for {run.model}: {score_text(run.score)}.")
    yield run_facts(session.lab.model(run.model), run)


def forget(session: Session, lessons: Sequence[str], what: str) -> Reply:
    for lesson in lessons:
        session.place.forget(lesson)
    yield Prose(f"Your answers in {what} are erased. Your runs are kept.")


def reset(session: Session, text: str) -> Reply:
    words = text.casefold().split()
    confirmed = any(word in ("--yes", "-y", "yes") for word in words)
    words = [word for word in words if word not in ("--yes", "-y", "yes")]
    if not words:
        raise Refusal("`reset` needs a model, a lesson or `progress`.", "reset adder")
    if len(words) == 1 and (model := session.lab.find(words[0])):
        if not session.lab.run(model.name, 0):
            raise Refusal(f"{model.name} is your own table, so it has no shipped weights.", "runs")
        for name in model.parts or [model.name]:
            session.store.use(name, 0)
        run, session.focus = session.lab.current(model), model.name
        yield Prose(f"{model.name} is back to its shipped weights: {score_text(run.score)}.")
        yield run_facts(model, run)
        return
    name, lessons = " ".join(words).removeprefix("lesson "), list(session.course.paths)
    if name not in (*lessons, "progress"):
        known = [*session.lab.names(), *lessons, "progress"]
        raise Unparsed(text_input.unknown("model or lesson", name, list(dict.fromkeys(known))))
    lessons, what = (
        (lessons, "every lesson") if name == "progress" else ([name], f"the lesson {name}")
    )
    if confirmed:
        yield from forget(session, lessons, what)
        return
    if not session.interactive:
        raise Refusal(f"This erases your answers in {what}. To go ahead: `reset {text} --yes`.")

    def decide(line: str) -> Reply:
        if line.strip().casefold() in ("y", "yes"):
            return forget(session, lessons, what)
        return iter([Prose("Nothing was erased.")])

    yield Prose(f"This erases your answers in {what}. Type `yes` to go ahead.")
    session.awaited = Awaited(decide, "yes erases; anything else keeps")


def reset_offers(session: Session, words: Sequence[str]) -> Offers:
    if len(words) == 2 and words[0] == "lesson":
        return [(lesson, "erase your answers there") for lesson in session.course.paths]
    others = [
        ("lesson", "erase your answers in one lesson"),
        ("progress", "erase all your answers"),
    ]
    return [*model_offers(session, words), *others * (len(words) == 1)]


RUNS = Command("runs [MODEL] [all]", "list your runs", runs, ("runs", "runs xor all"), model_offers)
COMPARE = Command(
    "compare [RUN RUN]",
    "set the last two runs, or named ones, side by side",
    compare,
    ("compare", "compare xor-1 xor-2", "compare adder-1 adder-shipped"),
    run_offers,
)
USE = Command("use RUN", "go back to an earlier run", use, ("use xor-1",), run_offers)
RESET = Command(
    "reset MODEL|LESSON",
    "return to shipped weights, or erase answers",
    reset,
    ("reset adder", "reset lesson adder", "reset progress --yes"),
    reset_offers,
)

"""Says why a run went as it did, from the run's own evidence, and what to try next."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tutor.core.formatting import counted, decimal, percent
from tutor.core.run import Array, Run
from tutor.models.model import Model
from tutor.models.scoring import spread
from tutor.training.trace import trace


class Diagnosis(NamedTuple):
    kind: str
    text: str
    command: str


def training_loss(run: Run) -> Array:
    return run.curve[:, 1].astype(float)


def late_fall(run: Run) -> float:
    """How much of its loss the run shed late on. A decaying rate flattens the very end."""
    loss = training_loss(run)
    earlier = loss[len(loss) // 2 - 1 : len(loss) * 3 // 4].min()
    return float(1 - loss[-1] / earlier) if earlier > 0 else 0.0


def usual(model: Model, run: Run, name: str) -> float:
    return float(model.settle({k: v for k, v in run.options.items() if k != name})[name])


def cut_short(model: Model, run: Run) -> bool:
    """Whether its steps and rate together gave it a fifth of the usual training, or less."""
    normal = usual(model, run, "steps") * usual(model, run, "lr")
    return bool(run.summary.steps * run.options["lr"] <= normal / 5)


def calmer(model: Model, run: Run) -> str:
    rate = min(usual(model, run, "lr"), run.options["lr"] / 10)
    return model.command(run.options, lr=max(rate, 1e-9))


def overflowed(model: Model, run: Run) -> Diagnosis | None:
    if np.isfinite(training_loss(run)[-1]) and all(np.isfinite(w).all() for w in run.weights):
        return None
    text = (
        f"Rate too high: by step {run.summary.steps:,} the numbers had grown past what a float "
        "can hold, and the loss is no longer a number (NaN)."
    )
    return Diagnosis("rate-too-high", text, calmer(model, run))


def solved(model: Model, run: Run) -> Diagnosis | None:
    score = run.score
    # With nothing held out, a straight line either separates the rows or it doesn't.
    goal = 1 if score.held_out is None and model.best_line(run) else model.goal
    if min(score.accuracy, score.fairest) < goal or score.fairest <= score.baseline:
        return None
    if score.held_out is None:
        how_many = "all" if score.accuracy == 1 else f"{score.right} of its"
        text = f"Solved: it gets {how_many} {score.total} examples right."
    else:
        text = f"Solved: {percent(score.held_out)} right on held-out examples of the same kind."
    return Diagnosis("solved", text, model.next_try or f"show {model.name} loss")


def oscillating(model: Model, run: Run) -> Diagnosis | None:
    loss = training_loss(run)
    # Small batches shake the loss at any rate. At a usual one, it must also end far off its best.
    if run.options["lr"] < 2 * usual(model, run, "lr") and loss[-1] < loss.min() + loss[0] / 4:
        return None
    climb = np.diff(loss).clip(0).sum()
    if climb < 0.5 * loss[0] and loss[-1] <= 1.02 * loss[0]:
        return None
    text = (
        f"Rate too high: the updates overshoot. The loss began at {decimal(loss[0])}, climbed "
        f"{counted(int((np.diff(loss) > 0).sum()), 'time')} between checkpoints, peaked at "
        f"{decimal(loss.max())} and ended at {decimal(loss[-1])}."
    )
    return Diagnosis("rate-too-high", text, calmer(model, run))


def memorised(model: Model, run: Run) -> Diagnosis | None:
    score = run.score
    gap = score.accuracy - score.fairest
    # Two standard errors: a few held-out rows can fall short by luck.
    luck = 2 * (score.fairest * (1 - score.fairest) / max(score.held_total, 1)) ** 0.5
    if score.accuracy < 0.8 or gap < max(0.08, luck):
        return None
    text = (
        f"Memorised: {percent(score.accuracy)} right on its training examples, but "
        f"{percent(score.fairest)} on held-out ones. It learned the rows more than the rule."
    )
    return Diagnosis("memorised", text, f"show {model.name} loss")


def nearly(model: Model, run: Run) -> Diagnosis | None:
    score = run.score
    if not score.held_total or score.accuracy < 0.99 or score.fairest <= score.baseline:
        return None
    text = (
        f"Nearly solved: it has learned its training examples, and misses "
        f"{score.held_total - score.held_right:,} of the {score.held_total:,} held-out ones."
    )
    return Diagnosis("nearly", text, f"mistakes {model.name}")


def no_line(model: Model, run: Run) -> Diagnosis | None:
    best, total = model.best_line(run), run.score.total
    if best is None or best == total:
        return None
    unfinished = cut_short(model, run) or run.score.right < best - 0.1 * total
    if best >= 0.85 * total and unfinished and late_fall(run) > 0.01:
        return None  # A good line exists, and the run was on its way there.
    text = (
        "No line can separate these. This network's boundary is always straight, and the best "
        f"straight one that a search finds gets {best} of {total}. "
    )
    if abs(training_loss(run)[-1] - np.log(2)) < 0.002:
        text += "The loss settled at ln 2, the score of a coin toss."
    elif total >= 10 and run.score.right >= best - max(1, 0.03 * total):
        text += "This run is about as good as a line gets."
    else:
        text += "Training lowers the loss, not the count of mistakes, so it can land well short."
    if "hidden" not in run.options:
        return Diagnosis("no-line", text, f"show {model.name} data")
    changes = {"hidden": run.options["hidden"] if sum(run.options["hidden"]) > 1 else [8]}
    options = {k: v for k, v in run.options.items() if k not in ("steps", "lr", "activation")}
    return Diagnosis("no-line", text, model.command(model.settle(options | changes)))


def dead_units(model: Model, run: Run) -> Diagnosis | None:
    if not any(layer.activation == "relu" for layer in run.layers):
        return None
    examples = model.examples(run.options)
    walk = trace(run, examples.x[spread(~examples.held_out, 2000)])
    for layer, values in zip(run.layers, walk, strict=True):
        dead = (values["output"] == 0).all(axis=0)
        # A wide layer can lose half its units and not miss them.
        if layer.activation == "relu" and dead.mean() >= 0.5 and (~dead).sum() <= 16:
            text = (
                f"Dead ReLU units: {dead.sum()} of the {dead.size} in {layer.name} answer 0 to "
                "every training example checked. No gradient reaches them, so they can't learn."
            )
            if "activation" in run.options and run.options["lr"] < 2 * usual(model, run, "lr"):
                return Diagnosis("dead-relu", text, model.command(run.options, activation="tanh"))
            return Diagnosis("dead-relu", text, calmer(model, run))
    return None


def improving(model: Model, run: Run) -> Diagnosis | None:
    loss, steps = training_loss(run), run.summary.steps
    normal_steps, normal_rate = int(usual(model, run, "steps")), usual(model, run, "lr")
    if cut_short(model, run):
        falling = late_fall(run) > 0 or (steps < normal_steps and loss[-1] < loss[0])
    else:
        falling = late_fall(run) > 0.08
    if falling:
        text = (
            f"Still improving when it stopped: the loss went from {loss[0]:.4g} to "
            f"{loss[-1]:.4g}, and had further to go."
        )
    elif model.best_line(run) == run.score.total > run.score.right:
        text = "Stopped too soon: a line that gets every example right exists, further on."
    else:
        return None
    if run.options["lr"] <= normal_rate / 5:
        text += " The rate is very low, so it crawls."
        return Diagnosis("improving", text, model.command(run.options, lr=normal_rate))
    longer = min(200_000, max(normal_steps, 3 * steps))
    return Diagnosis("improving", text, model.command(run.options, steps=longer))


def no_better(model: Model, run: Run) -> Diagnosis | None:
    score = run.score
    # On a handful of rows, or where no answer is common, the comparison says nothing.
    if score.total < 10 or score.baseline < 0.15 or score.fairest > score.baseline + 0.01:
        return None
    text = (
        f"No better than always giving the commonest answer, which scores "
        f"{percent(score.baseline)}; this run scores {percent(score.fairest)}."
    )
    if run.options["lr"] >= 10 * usual(model, run, "lr"):
        return Diagnosis("baseline", f"{text} The rate is very high.", calmer(model, run))
    return Diagnosis("baseline", text, f"mistakes {model.name}")


def stalled(model: Model, run: Run) -> Diagnosis:
    loss = f"the loss ended at {decimal(training_loss(run)[-1])} and had all but stopped falling"
    if run.options.get("noise") and run.score.fairest > run.score.baseline + 0.1:
        text = f"Levelled off: {loss}. Noise moves the points, so expect some mistakes."
        return Diagnosis("levelled", text, f"show {model.name} data")
    if sum(layer.arrays > 0 for layer in run.layers) == 1:
        text = f"Levelled off: {loss}. The mistakes show what one layer didn't manage."
        return Diagnosis("levelled", text, f"mistakes {model.name}")
    text = (
        f"Stalled on this seed: {loss}. If other seeds do better, the start was unlucky; "
        "if they don't, the task is too hard or too noisy for these options."
    )
    first = run.options["seed"] % 1_000_000 + 1
    return Diagnosis(
        "stalled", text, f"{model.command(run.options, seed=0)} seed={first}..{first + 4}"
    )


# The first that fits wins.
CHECKS: tuple[Callable[[Model, Run], Diagnosis | None], ...] = (
    overflowed,
    solved,
    dead_units,
    oscillating,
    memorised,
    no_line,
    nearly,
    improving,
    no_better,
)


def diagnose(model: Model, run: Run) -> Diagnosis:
    found = next(filter(None, (check(model, run) for check in CHECKS)), None) or stalled(model, run)
    return found._replace(command=model.remedy(run, found.kind) or found.command)

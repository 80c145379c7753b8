"""The changes that might repair a run, likeliest first. Only trying them can tell."""

from collections.abc import Iterator
from typing import Any

from tutor.core.experiment import Options
from tutor.core.run import Run

# A repair may change how a network is built and trained, but not the task.
KNOBS = "lr steps epochs batch optimizer init dropout l1 l2 decay patience hidden units activation"
# What was wrong, if an option had to go up, and if it had to go down.
FAULTS = {
    "lr": (
        "the steps were too small to get anywhere",
        "the steps were so large that they overshot",
    ),
    "steps": ("it stopped too soon", "it went on to learn the noise"),
    "batch": ("so few rows a step shook the gradient", "so many rows a step hid the detail"),
    "dropout": ("nothing kept it from memorising", "too few units were left to learn with"),
    "l2": ("nothing kept it from memorising", "the penalty outweighed the loss"),
    "hidden": ("the network was too small for the task", "the network was too large to train well"),
    "patience": ("it needed another time to stop", "it stopped too soon"),
    "activation": "those units couldn't bend, or lost their gradient",
    "init": "the units started alike, or too far out",
    "optimizer": "that rule doesn't suit this network at this rate",
}
ALIKE = {"epochs": "steps", "l1": "l2", "decay": "l2", "units": "hidden"}


def size(value: Any) -> float:
    return float(sum(value) if isinstance(value, list) else value or 0)


def fault(name: str, before: Any, after: Any) -> str:
    """In words, for an option whose change was needed."""
    words = FAULTS.get(ALIKE.get(name, name), "the task is harder when it is written that way")
    if isinstance(words, str):
        return words
    if name == "batch":  # 0 stands for all.
        before, after = before or float("inf"), after or float("inf")
    return words[0] if size(after) > size(before) else words[1]


def departures(options: Options, usual: Options) -> list[Options]:
    """For each knob that isn't at its usual value, the way back."""
    return [{k: usual[k]} for k in KNOBS.split() if k in options and options[k] != usual[k]]


def larger(options: Options) -> Iterator[Options]:
    if isinstance(hidden := options.get("hidden"), list):
        yield from (
            {"hidden": each} for each in ([8], [16, 16], [32, 32]) if sum(each) > sum(hidden)
        )
    for name in ("hidden", "units"):
        if isinstance(options.get(name), int) and options[name] <= 64:
            yield {name: 2 * options[name]}


def calmer_fit(options: Options) -> Iterator[Options]:
    yield from ({"l2": 0.01}, {"patience": 10}, {"dropout": 0.3}, {"l2": 0.001})
    if isinstance(hidden := options.get("hidden"), list) and sum(hidden) > 8:
        yield {"hidden": [4]}


def suspects(run: Run, usual: Options, advice: Options) -> Iterator[Options]:
    """`usual` has the default options, and `advice` what the subject itself would change."""
    options, recipe, finding = run.options, run.experiment.recipe, run.summary.finding
    back = departures(options, usual)
    if change := advice or finding.change:
        yield {
            name: usual[name] if value is None else value
            for name, value in change.items()
            if name in usual
        }
    # Faults can hide each other: with two of them, mending either alone may show nothing.
    if len(back) > 1:
        yield {name: value for each in back for name, value in each.items()}
    yield from back
    if finding.kind == "memorised":
        yield from calmer_fit(options)
        return
    yield from larger(options)
    yield from ({"lr": float(f"{recipe.rate * times:.3g}")} for times in (0.1, 5))
    yield {"steps": min(3 * recipe.steps, 200_000)}
    if run.score.training.merit > run.score.fair.merit + 0.05:
        yield from calmer_fit(options)

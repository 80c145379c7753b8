"""The Iris separator: a straight line between one species and the other two."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tutor.core.formatting import decimal, factor
from tutor.core.replies import Beside, Grid, Prose, Reply, Series
from tutor.core.run import Array, Options, Run
from tutor.models.examples import Examples
from tutor.models.iris.data import flowers, measurements, table
from tutor.models.options import basics, batch, choice, hidden
from tutor.models.slow_motion import Neuron, Update
from tutor.training import trace
from tutor.training.plan import Blueprint, Recipe


class Iris(Neuron):
    name = "iris"
    summary = "one iris species against the rest, from petal length and width"
    rank = 30
    example = "1.4 0.2"
    options = (
        choice("target", "the species to pick out", "setosa", "versicolor", "virginica"),
        hidden([], widest=64),
        batch(20),
        *basics(steps=1000, rate=0.05),
    )
    weight_names = ("A", "b")
    inputs = ("length", "width")
    bounds = ((0.5, 7.5), (0, 2.6))
    axes = (1, 0)
    noun = "petal size"
    goal = 0.95
    makes_its_data = False

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return flowers, {"target": options["target"]}

    def blueprint(self, options: Options) -> Blueprint:
        if options["hidden"]:  # The very network that learns XOR.
            arguments = {"hidden": options["hidden"], "activation": "tanh"}
            return Blueprint("tutor.models.xor.network", arguments)
        return super().blueprint(options)._replace(function="line")

    def recipe(self, options: Options) -> Recipe:
        reports = range(200, 1001, 200)
        return super().recipe(options)._replace(decay=bool(options["hidden"]), reports=reports)

    def classes(self, options: Options) -> Sequence[str]:
        return f"not {options['target']}", options["target"]

    def groups(self, options: Options, examples: Examples) -> Mapping[str, Sequence[str]]:
        return {"species": measurements()[1].tolist()}

    def as_table(self, options: Options) -> Sequence[Sequence[object]]:
        return table()

    def remedy(self, run: Run, diagnosis: str) -> str | None:
        if diagnosis != "solved":
            return None
        return "train iris target=versicolor" if run.score.accuracy == 1 else "mistakes iris"

    def needs(self) -> str:
        return "the petal's length and then its width, in centimetres, from 0 to 100"

    def read_number(self, word: str) -> float | None:
        value = super().read_number(word)
        return value if value is not None and 0 <= value <= 100 else None

    def update(self, run: Run, point: Array, wanted: float) -> Update:
        (a, b), (length, width) = self.named_weights(run).values(), point
        f = float(trace.outputs(run, point[None])[0, 0])
        return Update(
            f"f = sigmoid({length:g} − ({factor(a)}×{width:g} + {factor(b)})) = {decimal(f, 6)}",
            f"f − y = {decimal(f - wanted, 6)}",
            "A ← A + α(f − y)·width and b ← b + α(f − y)",
            "+",
            [f - wanted],
            [width, 1],
        )

    def working(self, run: Run, point: Array, x: Array) -> Reply:
        if run.options["hidden"]:
            yield from super().working(run, point, x)
            return
        (a, b), (length, width) = self.named_weights(run).values(), point
        height = a * width + b
        yield Prose(
            f"At width {width:g} the line stands at {factor(a)}×{width:g} + {factor(b)} = "
            f"{decimal(height)}. Length {length:g} is {'above' if length > height else 'below'} "
            f"it: {length:g} − {factor(height)} = {decimal(length - height)}."
        )
        yield self.plane(run, Series("this flower", point[1:], point[:1]), small=True)

    def report(self, run: Run) -> Reply:
        plane = self.plane(run, small=True)
        if not len(run.path):
            yield plane
            return
        steps = run.curve[:, 0]
        rows = [["step", "A", "b"]]
        for i in np.flatnonzero((steps % 200 == 0) & (steps <= 1000) | (steps == steps[-1])):
            rows.append([f"{steps[i]:.0f}", *(f"{value:.2f}" for value in run.path[i])])
        yield Beside(Grid(rows), plane)


MODELS = (Iris(),)

"""AND, NAND and OR as single perceptrons, and XOR wired from the three."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tutor.core.formatting import decimal, factor
from tutor.core.replies import Grid, Refusal, Reply
from tutor.core.run import Array, Options, Run
from tutor.models.gates.data import TIE, fires_as_wanted
from tutor.models.gates.logic import Logic
from tutor.models.model import Marker
from tutor.models.options import Option, basics, number
from tutor.models.slow_motion import Neuron, Update
from tutor.training import trace
from tutor.training.plan import Blueprint, Recipe


def share_wrong(y: Array, sums: Array) -> float:
    return float(((sums > TIE) != (y > 0)).mean())


class Perceptrons(Logic):
    options = basics(steps=200, rate=0.1)
    threshold = TIE
    output_name = "sum"

    def marker(self, options: Options) -> Marker:
        return fires_as_wanted

    def loss(self, options: Options) -> Callable[[Array, Array], float]:
        return share_wrong

    def confidence(self, options: Options, output: float) -> str:
        return "certain: a perceptron has no maybe"

    def last_move(self, run: Run, x: Array) -> str:
        total = trace.outputs(run, x)[0, 0]
        outcome = "above 0, so it fires: 1" if total > TIE else "not above 0, so it stays off: 0"
        return f"The weighted inputs and the bias add up to {decimal(total, 5)}. That is {outcome}."


class Gate(Perceptrons, Neuron):
    weight_names = ("w1", "w2", "b")

    def __init__(self, name: str, rank: int, meaning: str, weights: Sequence[float]) -> None:
        self.name, self.rank, self.textbook_weights = name, rank, weights
        self.next_try = f"why {name} 1 1"
        self.summary = f"a perceptron that fires {meaning}"

    def recipe(self, options: Options) -> Recipe:
        return super().recipe(options)._replace(batch=1, order="cycle")

    def settable(self) -> list[Option]:
        theta = number("theta", 0.7, -1000, 1000, "the threshold: another way to give b, as -theta")
        return [*super().settable(), theta]

    def as_weights(self, given: Mapping[str, float]) -> Mapping[str, float]:
        if "theta" in given and "b" in given:
            raise Refusal("`theta` and `b` are one setting (b = -theta). Give just one of them.")
        return dict(("b", -v) if name == "theta" else (name, v) for name, v in given.items())

    def update(self, run: Run, point: Array, wanted: float) -> Update:
        w1, w2, b = self.named_weights(run).values()
        total = trace.outputs(run, point[None])[0, 0]
        fired = int(total > TIE)
        products = f"{factor(w1)}×{point[0]:g} + {factor(w2)}×{point[1]:g} + {factor(b)}"
        return Update(
            f"{products} = {decimal(total, 5)}, so f = {fired}",
            f"y − f = {wanted - fired:g}",
            "w ← w + α(y − f)x",
            "+",
            [wanted - fired],
            [*point, 1],
        )


class WiredXor(Perceptrons):
    name = "xor-wired"
    summary = "AND(NAND(x), OR(x)), made of your three gates"
    rank = 4
    parts = ("nand", "or", "and")
    next_try = "why xor-wired 1 0"

    def blueprint(self, options: Options) -> Blueprint:
        return super().blueprint(options)._replace(function="wired")

    def wire(self, parts: Sequence[Run]) -> Sequence[Array]:
        nand, or_, and_ = (run.weights for run in parts)
        return [np.hstack([nand[0], or_[0]]), np.hstack([nand[1], or_[1]]), *and_]

    def describe(self, options: Options) -> str:
        return "your NAND, OR and AND"

    def working(self, run: Run, point: Array, x: Array) -> Reply:
        kernel, bias, and_kernel, and_bias = run.weights
        fired = trace.trace(run, x)[2]["output"][0]
        rows = [["gate", "weighted sum", "", "fires"]]
        for gate, inputs, weights, b in (
            ("NAND", point, kernel[:, 0], bias[0]),
            ("OR", point, kernel[:, 1], bias[1]),
            ("AND of those", fired, and_kernel[:, 0], and_bias[0]),
        ):
            products = [f"{factor(w)}×{value:g}" for w, value in zip(weights, inputs, strict=True)]
            total = inputs @ weights + b
            arithmetic = " + ".join([*products, factor(b)])
            rows.append([gate, arithmetic, f"= {decimal(total, 5)}", str(int(total > TIE))])
        yield Grid(rows)


MODELS = (
    Gate("and", 1, "when both inputs are 1", (0.5, 0.5, -0.7)),
    Gate("nand", 2, "unless both inputs are 1", (-0.5, -0.5, 0.7)),
    Gate("or", 3, "when either input is 1", (0.5, 0.5, -0.2)),
    WiredXor(),
)

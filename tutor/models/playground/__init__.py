"""A playground: choose the data, the features and the network, and watch the boundary form."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tutor.core.formatting import decimal
from tutor.core.replies import Plane, Prose, Reply, Series
from tutor.core.run import Array, Options, Run
from tutor.models import losses, marking
from tutor.models.examples import Examples
from tutor.models.model import Marker
from tutor.models.options import ACTIVATION, Option, basics, batch, choice, hidden, number, whole
from tutor.models.playground.data import HEIGHTS, encode, scatter
from tutor.models.points import PointModel
from tutor.training import trace
from tutor.training.plan import Blueprint, Recipe

FEATURES = ("x1", "x2", "x1^2", "x2^2", "x1*x2", "sinx1", "sinx2")


def read_features(text: str) -> list[str] | None:
    text = (
        re.sub(r"sin[ _(]*(x[12])\)?", r"sin\1", text).replace("**", "^").replace("x1x2", "x1*x2")
    )
    names = set(FEATURES if text == "all" else re.split(r"[ ,;+]+", text))
    return [name for name in FEATURES if name in names] if names <= set(FEATURES) else None


class Playground(PointModel):
    name = "playground"
    summary = "your own network on circles, spirals and other point clouds"
    rank = 50
    example = "1 -2"
    options = (
        choice("data", "the points to learn", "circle", "xor", "blobs", "spiral", *HEIGHTS),
        Option(
            "features",
            ["x1", "x2"],
            "what the network is told about a point",
            f"any of {', '.join(FEATURES)}, or all",
            read_features,
            ("x1,x2", "x1^2,x2^2", "x1*x2", "x1,x2,sinx1,sinx2", "all"),
            ",".join,
            commas=True,
        ),
        hidden([8], widest=32),
        ACTIVATION,
        number("l1", 0, 0, 10, "a penalty on the weights' sizes", 0.001),
        number("l2", 0, 0, 10, "a penalty on the weights' squares", 0.001),
        number("noise", 0, 0, 0.5, "how far the points are shaken", 0.2),
        whole("points", 1000, 20, 2000, "how many points there are", 60),
        number("held_out", 0.3, 0.1, 0.9, "the share of points kept for testing", 0.5),
        batch(32),
        *basics(steps=3000, rate=0.03),
    )
    bounds = ((-6, 6), (-6, 6))
    noun = "point"
    goal = 0.97

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return scatter, {k: options[k] for k in ("data", "points", "noise", "held_out", "features")}

    def encode(self, options: Options, points: Array) -> Array:
        return encode(points, options["features"])

    def input_names(self, run: Run) -> Sequence[str]:
        return list(run.options["features"])

    def blueprint(self, options: Options) -> Blueprint:
        arguments = {
            "inputs": len(options["features"]),
            **{name: options[name] for name in ("hidden", "activation", "l1", "l2")},
            "height": options["data"] in HEIGHTS,
        }
        return super().blueprint(options)._replace(arguments=arguments)

    def recipe(self, options: Options) -> Recipe:
        return super().recipe(options)._replace(decay=True, xla=options["steps"] > 6000)

    def remedy(self, run: Run, diagnosis: str) -> str | None:
        if diagnosis == "baseline" and run.options["l1"] + run.options["l2"] > 0.01:
            return self.command(run.options, l1=0, l2=0)
        if diagnosis == "memorised" and not run.options["l2"]:
            return self.command(run.options, l2=0.01)
        if diagnosis == "stalled" and sum(run.options["hidden"]) < 32:
            return self.command(run.options, hidden=[16, 16])
        return "show playground units" if diagnosis == "solved" and run.options["hidden"] else None

    # The two sets of heights are regression: the output is the answer, not a chance.

    def marker(self, options: Options) -> Marker:
        return marking.close_enough if options["data"] in HEIGHTS else marking.same_side

    def loss(self, options: Options) -> Callable[[Array, Array], float]:
        return losses.squared_error if options["data"] in HEIGHTS else losses.log_loss

    def label(self, options: Options, output: float) -> str:
        return decimal(output, 2) if options["data"] in HEIGHTS else super().label(options, output)

    def confidence(self, options: Options, output: float) -> str:
        return "a height" if options["data"] in HEIGHTS else super().confidence(options, output)

    def last_move(self, run: Run, x: Array) -> str:
        if run.options["data"] not in HEIGHTS:
            return super().last_move(run, x)
        return (
            f"The sum, {decimal(trace.outputs(run, x)[0, 0])}, is the answer: nothing squashes it."
        )

    def groups(self, options: Options, examples: Examples) -> Mapping[str, Sequence[str]]:
        if options["data"] not in HEIGHTS:
            return super().groups(options, examples)
        return {"height": ["above 0" if y > 0 else "below 0" for y in examples.y[:, 0]]}

    def best_line(self, run: Run) -> int | None:
        return None if run.options["data"] in HEIGHTS else super().best_line(run)

    def introduce(self, options: Options) -> Reply:
        if options["data"] in HEIGHTS:
            yield Prose(f"A height counts as right within {marking.TOLERANCE} of the wanted one.")

    def plane(self, run: Run, *more: Series, small: bool = False) -> Plane:
        plane = super().plane(run, *more, small=small)
        if run.options["data"] not in HEIGHTS:
            return plane
        _, y, _, points = self.examples(run.options)
        extremes = {"under -0.7": y[:, 0] < -0.7, "over 0.7": y[:, 0] > 0.7}

        def height(pairs: Array) -> Array:
            outputs = trace.outputs(run, self.encode(run.options, pairs))
            return np.asarray((outputs[:, 0] + 1) / 2)

        series = [Series(name, *points[rows].T) for name, rows in extremes.items()]
        return plane._replace(series=series, field=height, regions=())


MODELS = (Playground(),)

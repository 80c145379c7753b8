"""Logistic regression: the chance of passing a test, from the hours studied."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from tutor.core.formatting import decimal, factor
from tutor.core.replies import Plane, Prose, Reply, Series
from tutor.core.run import Array, Options, Run
from tutor.models import losses
from tutor.models.examples import Examples
from tutor.models.logistic.data import students
from tutor.models.model import View
from tutor.models.options import basics, batch, choice
from tutor.models.slow_motion import Neuron, Update
from tutor.training import trace
from tutor.training.plan import Recipe


class Logistic(Neuron):
    name = "logistic"
    summary = "the chance of passing a test, from the hours studied"
    rank = 10
    example = "3.5"
    options = (
        choice("loss", "how a wrong chance is punished", "log", "squared"),
        batch(0),
        *basics(steps=1000, rate=0.5),
    )
    network_options = ("loss",)
    weight_names = ("w", "b")
    inputs = ("hours",)
    goal = 1.0

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return students, {}

    def recipe(self, options: Options) -> Recipe:
        return super().recipe(options)._replace(order="cycle")

    def loss(self, options: Options) -> Callable[[Array, Array], float]:
        return losses.log_loss if options["loss"] == "log" else losses.half_squared_error

    def last_move(self, run: Run, x: Array) -> str:
        return super().last_move(run, x) + " (1 is a pass.)"

    def remedy(self, run: Run, diagnosis: str) -> str | None:
        return "show logistic surface" if diagnosis == "no-line" else None

    def update(self, run: Run, point: Array, wanted: float) -> Update:
        w, b = self.named_weights(run).values()
        f = float(trace.outputs(run, point[None])[0, 0])
        slope = [f * (1 - f)] if run.options["loss"] == "squared" else []
        return Update(
            f"f = sigmoid({factor(w)}×{factor(point[0])} + {factor(b)}) = {decimal(f, 6)}",
            f"f − y = {decimal(f - wanted, 6)}",
            f"θ ← θ − α(f − y){'·f(1 − f)' * len(slope)}·x",
            "−",
            [f - wanted, *slope],
            [point[0], 1],
        )

    def plane(self, run: Run, *more: Series, small: bool = False) -> Plane:
        hours, passed, _, _ = self.examples(run.options)
        groups = [hours[passed == outcome] for outcome in (0, 1)]
        series = [
            Series(name, group, np.full(len(group), outcome))
            for outcome, (name, group) in enumerate(zip(("failed", "passed"), groups, strict=True))
        ]

        def under_the_curve(pairs: Array) -> Array:
            return (pairs[:, 1] < trace.outputs(run, pairs[:, :1])[:, 0]).astype(int)

        regions = ("chance of failing", "chance of passing")
        return Plane("hours", "chance", (0, 6.5), (0, 1), series, under_the_curve, regions, small)

    def show_data(self, run: Run) -> Reply:
        w, b = self.named_weights(run).values()
        middle = f" It crosses 0.5 at {decimal(-b / w, 2)} hours." if w else ""
        yield Prose(
            f"{run.name}: twelve students, and sigmoid({factor(w)}x + {factor(b)}).{middle}"
        )
        yield self.plane(run)

    def show_surface(self, run: Run) -> Reply:
        hours, passed, _, _ = self.examples(run.options)
        loss, here = self.loss(run.options), np.array([[*self.named_weights(run).values()]])
        path = np.nan_to_num(run.path if len(run.path) else here)
        corners = np.vstack([path, [[-1, -8], [3, 2]]])

        def height(pairs: Array) -> Array:
            chances = trace.sigmoid(pairs[:, :1] * hours.T + pairs[:, 1:])
            heights = np.array([loss(passed[:, 0], row) for row in chances])
            return np.argsort(np.argsort(heights)) / len(heights)

        end = loss(passed, trace.outputs(run, hours))
        yield Prose(
            f"{run.name}: the {run.options['loss']} loss for each w and b; denser is higher. "
            f"The weights stand at w = {decimal(here[0, 0])}, b = {decimal(here[0, 1])}, "
            f"where the loss is {decimal(end)}."
        )
        series = [Series("path", *path[1:].T), Series("start", *path[:1].T), Series("now", *here.T)]
        w_range, b_range = ((float(axis.min()), float(axis.max())) for axis in corners.T)
        yield Plane("w", "b", w_range, b_range, series if len(run.path) else series[2:], height)

    def views(self, run: Run) -> Mapping[str, View]:
        return {**super().views(run), "surface": partial(self.show_surface, run)}


MODELS = (Logistic(),)

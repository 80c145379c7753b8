"""What the models that read a point of one or two numbers have in common."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tutor.core import text_input
from tutor.core.formatting import decimal, sureness, tick
from tutor.core.replies import Block, Facts, Plane, Prose, Refusal, Reply, Series, Tiles
from tutor.core.run import Array, Options, Run
from tutor.models import losses, marking, neurons
from tutor.models.examples import Examples
from tutor.models.model import Forward, Marker, Model, View
from tutor.training import trace

LARGEST = 1e6


def most_right_by_a_line(points: Array, wanted: Array) -> int:
    """Tries a cut between every two points, along each of 720 directions."""
    angles = np.linspace(0, np.pi, 720, endpoint=False) + 1e-4
    along = points @ np.array([np.cos(angles), np.sin(angles)])[: points.shape[1]]
    order = along.argsort(axis=0)
    can_cut = np.diff(np.take_along_axis(along, order, axis=0), axis=0, append=np.inf) > 0
    # Right answers if all the points up to the cut are called 0, and the others 1.
    right = wanted.sum() + np.where(wanted, -1, 1)[order].cumsum(axis=0)
    return int(np.maximum(right, len(wanted) - right)[can_cut].max())


class PointModel(Model):
    """Sorts points into two classes, by whether its one output is above `threshold`."""

    inputs: Sequence[str] = ("x1", "x2")
    bounds: Sequence[tuple[float, float]] = ((-0.5, 1.5), (-0.5, 1.5))  # Of each input's axis.
    axes: Sequence[int] = (0, 1)  # The inputs drawn across and up.
    threshold = 0.5
    noun = "input"

    def classes(self, options: Options) -> Sequence[str]:
        return "0", "1"

    def encode(self, options: Options, points: Array) -> Array:
        return points.astype(np.float32)

    def input_names(self, run: Run) -> Sequence[str]:
        return self.inputs

    def marker(self, options: Options) -> Marker:
        return marking.same_side

    def loss(self, options: Options) -> Callable[[Array, Array], float]:
        return losses.log_loss

    def describe(self, options: Options) -> str:
        return neurons.describe(options.get("hidden", ()), options.get("activation", "tanh"))

    def label(self, options: Options, output: float) -> str:
        return "nan" if np.isnan(output) else self.classes(options)[int(output > self.threshold)]

    def spell(self, point: Array) -> str:
        return " ".join(decimal(value) for value in point)

    def case(self, options: Options, name: Any, y: Array, output: Array) -> tuple[str, str, str]:
        return self.spell(name), self.label(options, y[0]), self.label(options, output[0])

    def groups(self, options: Options, examples: Examples) -> Mapping[str, Sequence[str]]:
        return {"wanted": [self.label(options, y) for y in examples.y[:, 0]]}

    def as_table(self, options: Options) -> Sequence[Sequence[object]]:
        rows = super().as_table(options)[1:]
        return [
            (*self.inputs, "wanted"),
            *((*str(point).split(), wanted) for point, wanted in rows),
        ]

    def best_line(self, run: Run) -> int | None:
        # One hidden unit bends the output, but not the boundary.
        bends = sum(run.options.get("hidden", ())) > 1 and run.options.get("activation") != "linear"
        x, y, held_out, points = self.examples(run.options)
        if bends or x.shape != points.shape or not np.allclose(x, points):
            return None
        return most_right_by_a_line(points[~held_out], y[~held_out, 0] > 0.5)

    # Answering.

    def read(self, text: str) -> Array:
        text = re.sub(r"[()\[\]]|(?<=[\d ])(cm|hours?|h)\b|[=?\s]+$", " ", text.casefold())
        text, named = text_input.assignments(text.strip())
        if named and not text and set(named) == set(self.inputs):
            words = [named[name] for name in self.inputs]
        else:
            words = re.split(r" ?; ?|, | ,? ?", text)
            words = words if len(words) == len(self.inputs) else re.split(r"[ ,;]+", text)
        point = [v for word in words if (v := self.read_number(word)) is not None]
        if len(point) != len(words) or len(point) != len(self.inputs):
            raise Refusal(
                f"{self.name} needs {self.needs()}. For example: `ask {self.name} {self.example}`."
            )
        return np.array(point)

    def needs(self) -> str:
        return f"a number of up to a million for {' and one for '.join(self.inputs)}"

    def read_number(self, word: str) -> float | None:
        value = text_input.number(word)
        return value if value is not None and abs(value) <= LARGEST else None

    def known_rows(self, options: Options, point: Array) -> Array:
        """The wanted outputs of the examples at this very point."""
        examples = self.examples(options)
        return np.asarray(examples.y[np.abs(examples.names - point).max(axis=1) < 1e-6])

    def verdict(self, run: Run, point: Array, output: Array) -> tuple[bool | None, str]:
        """Whether the answer is right, where the data can tell, and that in words."""
        options, wanted = run.options, np.unique(self.known_rows(run.options, point))
        if len(wanted) == 1:
            right = bool(self.marker(options)(point[None], wanted[None], output[None])[0])
            return right, "" if right else f"It should be {self.label(options, wanted[0])}."
        if len(wanted):
            return None, "The data has both answers at this very point, so it can't be marked."
        examples = self.examples(options)
        row = np.square(examples.names - point).sum(axis=1).argmin()
        nearest = f"{self.spell(examples.names[row])}, is {self.label(options, examples.y[row, 0])}"
        return (
            None,
            f"No example is exactly here, so it can't be marked. The nearest, at {nearest}.",
        )

    def question(self, point: Array) -> str:
        pairs = zip(self.inputs, point, strict=True)
        return ", ".join(f"{name} {decimal(value)}" for name, value in pairs) + " →"

    def confidence(self, options: Options, output: float) -> str:
        return f"{sureness(max(output, 1 - output))} sure"

    def last_move(self, run: Run, x: Array) -> str:
        last = trace.trace(run, x)[-1]
        total, output = last["sum"][0, 0], last["output"][0, 0]
        return (
            f"The sum is {decimal(total)}, and sigmoid({decimal(total)}) ≈ {decimal(output, 4)}, "
            f"which is {'above' if output > 0.5 else 'not above'} 0.5: the answer is "
            f"{self.label(run.options, output)}."
        )

    def ask(self, run: Run, text: str, forward: Forward) -> Reply:
        point = self.read(text)
        x = self.encode(run.options, point[None])
        output = forward(x)[0]
        answer = self.label(run.options, output[0])
        right, remark = self.verdict(run, point, output)
        mark = "" if right is None else f" {tick(right)}"
        confidence = self.confidence(run.options, output[0])
        yield Prose(f"{self.question(point)} {answer}{mark}   {confidence}".strip(), "bold")
        yield Prose(f"{remark} {self.provenance(run, x, self.noun)}".strip())
        yield Prose(f"{self.last_move(run, x)} `why` shows the working.")
        yield Facts({"answer": answer, "right": right, "output": float(output[0])})

    def why(self, run: Run, text: str) -> Reply:
        point = self.read(text)
        x = self.encode(run.options, point[None])
        answer = self.label(run.options, trace.outputs(run, x)[0, 0])
        yield Prose(f"{self.question(point)} {answer}   in {run.name}", "bold")
        yield from self.working(run, point, x)
        yield Prose(self.last_move(run, x))

    def working(self, run: Run, point: Array, x: Array) -> Reply:
        return neurons.walk_through(run, x, self.input_names(run))

    # Drawing.

    def plane(self, run: Run, *more: Series, small: bool = False) -> Plane:
        examples, (across, up) = self.examples(run.options), self.axes
        series = []
        for index, name in enumerate(self.classes(run.options)):
            points = examples.names[(examples.y[:, 0] > 0.5) == index]
            series.append(Series(name, points[:, across], points[:, up]))

        def field(pairs: Array) -> Array:
            outputs = trace.outputs(run, self.encode(run.options, pairs[:, self.axes]))
            return (outputs[:, 0] > self.threshold + 1e-6).astype(int)  # Past any rounding noise.

        labels = self.inputs[across], self.inputs[up]
        regions = [f"says {name}" for name in self.classes(run.options)]
        ranges = self.bounds[across], self.bounds[up]
        return Plane(*labels, *ranges, [*series, *more], field, regions, small)

    def glimpse(self, run: Run) -> Sequence[Block]:
        return [self.plane(run, small=True)]

    def show_data(self, run: Run) -> Reply:
        yield Prose(f"{run.name}: the examples, on the model's answer at each place.")
        yield self.plane(run)

    def show_units(self, run: Run) -> Reply:
        across, up = (self.bounds[axis] for axis in self.axes)
        pairs = np.stack(np.meshgrid(np.linspace(*across, 8), np.linspace(*up, 4)[::-1]), axis=-1)
        walk = trace.trace(run, self.encode(run.options, pairs.reshape(-1, 2)[:, self.axes]))
        maps = []
        for depth, values in enumerate(walk[1:-1], start=1):
            for unit, outputs in enumerate(values["output"].T, start=1):
                maps.append((f"{depth}.{unit}", outputs.reshape(4, 8) / (abs(outputs).max() or 1)))
        yield Prose(f"{run.name}: each hidden unit's answer over the plane (layer.unit).")
        yield Tiles(maps)

    def views(self, run: Run) -> Mapping[str, View]:
        views = {"data": partial(self.show_data, run), "units": partial(self.show_units, run)}
        return views if run.options.get("hidden") else {"data": views["data"]}

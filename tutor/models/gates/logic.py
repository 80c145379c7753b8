"""What every model of a truth table shares."""

import re
from collections.abc import Callable, Sequence

from tutor.core.formatting import decimal, tick
from tutor.core.replies import Beside, Block, Facts, Grid, Reply
from tutor.core.run import Array, Options, Run
from tutor.models.examples import Examples
from tutor.models.gates.data import truth_table
from tutor.models.points import PointModel
from tutor.training import trace

BITS = {"0": 0.0, "1": 1.0, "false": 0.0, "true": 1.0, "0.0": 0.0, "1.0": 1.0}


class Logic(PointModel):
    example = "1 0"
    goal = 1.0
    output_name = "output"

    @property
    def gate(self) -> str:
        return self.name.removesuffix("-wired")

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return truth_table, {"gate": self.gate}

    def recognises(self, text: str) -> bool:
        bit = r"(\d|true|false)"
        return bool(re.fullmatch(rf"{bit} ?{self.name} ?{bit}[ =?]*", text.casefold()))

    def read(self, text: str) -> Array:
        return super().read(text.casefold().replace(self.name, " ").replace(self.gate, " "))

    def read_number(self, word: str) -> float | None:
        return BITS.get(word)

    def needs(self) -> str:
        return "two inputs, each 0 or 1"

    def question(self, point: Array) -> str:
        return f"{point[0]:g} {self.gate} {point[1]:g} ="

    def glimpse(self, run: Run) -> Sequence[Block]:
        x, y, _, _ = self.examples(run.options)
        outputs = trace.outputs(run, x)
        right = self.marker(run.options)(x, y, outputs)
        rows = [["x1", "x2", "wanted", self.output_name, "got"]]
        for point, (wanted,), (output,), mark in zip(x, y, outputs, right, strict=True):
            got = f"{self.label(run.options, output)} {tick(mark)}"
            rows.append([*map(decimal, (*point, wanted, output)), got])
        return [Beside(Grid(rows), self.plane(run, small=True))]

    def report(self, run: Run) -> Reply:
        yield from self.glimpse(run)
        outputs = trace.outputs(run, self.examples(run.options).x)[:, 0]
        yield Facts({"fires": " ".join(self.label(run.options, output) for output in outputs)})

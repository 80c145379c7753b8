"""Models of one neuron, whose weights a learner can set, and whose updates fit on a screen."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tutor.core.formatting import decimal, factor
from tutor.core.replies import Grid, Prose, Reply
from tutor.core.run import Array, Run
from tutor.models.options import Option, number
from tutor.models.points import PointModel


class Update(NamedTuple):
    """An update in the form: weight ← weight `sign` α × factors × the weight's input."""

    prediction: str
    error: str
    rule: str
    sign: str
    factors: Sequence[float]
    inputs: Sequence[float]


class Neuron(PointModel):
    @abstractmethod
    def update(self, run: Run, point: Array, wanted: float) -> Update: ...

    def settable(self) -> list[Option]:
        return [
            number(name, 0.5, -1000, 1000, "the bias" if name == "b" else "a weight", -0.5)
            for name in self.weight_names
        ]

    def as_weights(self, given: Mapping[str, float]) -> Mapping[str, float]:
        return given

    def explain_update(self, before: Run, after: Run, point: Array, wanted: float) -> Reply:
        """The terms come from the formula; the new weights are the ones that Keras made."""
        update, rate = self.update(before, point, wanted), after.options["lr"]
        label = self.label(before.options, wanted)
        named = f" ({label})" if label != f"{wanted:g}" else ""
        sample = (
            f"{self.question(point).removesuffix(' =').removesuffix(' →')}; y = {wanted:g}{named}"
        )
        rows = [
            ["sample", sample],
            ["prediction", update.prediction],
            ["error", update.error],
            ["rule", f"{update.rule}, with α = {rate:g}"],
        ]
        yield Grid(rows, header=False)
        old, new = self.named_weights(before), self.named_weights(after)
        rows = [["", "before", "", "update", "", "after"]]
        for name, value in zip(old, update.inputs, strict=True):
            product = " × ".join(factor(term, 6) for term in (rate, *update.factors, value))
            rows.append(
                [name, decimal(old[name], 6), update.sign, product, "=", decimal(new[name], 6)]
            )
        yield Grid(rows, gap=1)
        if old == new:
            yield Prose("With no error on this sample, nothing moves.")

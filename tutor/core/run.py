"""A run: one set of weights with its history and score, as JSON and plain arrays."""

import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Options = Mapping[str, Any]


class Layer(NamedTuple):
    """What the trace must know of a Keras layer."""

    kind: str
    name: str
    sources: Sequence[int]  # The layers that feed it, by position.
    shape: Sequence[int | None]  # Of its output for one example.
    arrays: int  # How many of the run's weight arrays are this layer's.
    activation: str = "linear"
    boundary: float = 0.0  # Where a step turns from 0 to 1.


class Mistake(NamedTuple):
    given: str
    wanted: str
    got: str
    held_out: bool


class Score(NamedTuple):
    """Whole answers right, on training rows and on held-out rows."""

    right: int = 0
    total: int = 0
    held_right: int = 0
    held_total: int = 0
    baseline: float = 0.0  # What always giving the commonest training answer would score.

    @property
    def accuracy(self) -> float:
        return self.right / self.total

    @property
    def held_out(self) -> float | None:
        return self.held_right / self.held_total if self.held_total else None

    @property
    def fairest(self) -> float:
        return self.accuracy if self.held_out is None else self.held_out


class Summary(NamedTuple):
    """The part of a run that lists need."""

    origin: str  # trained, set, stepped or wired
    options: Options
    score: Score = Score()
    steps: int = 0
    seconds: float = 0.0
    diagnosis: str = ""

    @classmethod
    def loads(cls, text: str) -> "Summary":
        fields = json.loads(text)
        return cls(**fields | {"score": Score(**fields["score"])})

    def dumps(self) -> str:
        return json.dumps(self._asdict() | {"score": self.score._asdict()})


def run_name(model: str, number: int) -> str:
    return f"{model}-{number or 'shipped'}"


@dataclass(frozen=True, eq=False)
class Run:
    model: str
    summary: Summary
    layers: Sequence[Layer]
    weights: Sequence[Array]
    number: int = 0
    # A row for each checkpoint: step, training loss, held-out loss.
    curve: Array = field(default_factory=lambda: np.zeros((0, 3)))
    # For a model of one neuron, its weights at each checkpoint.
    path: Array = field(default_factory=lambda: np.zeros((0, 0)))
    # Sorted fingerprints of the inputs that training really drew.
    seen: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    mistakes: Sequence[Mistake] = ()
    # For each way of grouping the rows: (group, rows, wrong answers).
    groups: Mapping[str, Sequence[tuple[str, int, int]]] = field(default_factory=dict)
    # Whatever else the model needs to answer, such as a table's scaling.
    notes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        if self.summary.origin == "wired":
            return self.model
        return run_name(self.model, self.number)

    @property
    def options(self) -> Options:
        return self.summary.options

    @property
    def score(self) -> Score:
        return self.summary.score

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.weights)


def pack(run: Run) -> tuple[str, str, bytes]:
    details = {
        "layers": [layer._asdict() for layer in run.layers],
        "mistakes": run.mistakes,
        "groups": run.groups,
        "notes": run.notes,
    }
    arrays = io.BytesIO()
    np.savez(arrays, *run.weights, curve=run.curve, path=run.path, seen=run.seen)
    return run.summary.dumps(), json.dumps(details), arrays.getvalue()


def unpack(model: str, number: int, summary: str, details: str, arrays: bytes) -> Run:
    fields = json.loads(details)
    layers = [Layer(**layer) for layer in fields["layers"]]
    with np.load(io.BytesIO(arrays), allow_pickle=False) as saved:
        return Run(
            model,
            Summary.loads(summary),
            layers,
            [saved[f"arr_{index}"] for index in range(sum(layer.arrays for layer in layers))],
            number,
            saved["curve"],
            saved["path"],
            saved["seen"],
            [Mistake(*mistake) for mistake in fields["mistakes"]],
            fields["groups"],
            fields["notes"],
        )

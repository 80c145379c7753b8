"""The views that `show` has for every model."""

import ast
import importlib.util
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from tutor.core.formatting import decimal
from tutor.core.replies import (
    SHADES,
    Code,
    Curves,
    Facts,
    Grid,
    Prose,
    Refusal,
    Reply,
    Series,
    Shade,
    Table,
)
from tutor.core.run import Array, Run
from tutor.models.model import Model, View
from tutor.training.trace import layer_weights

VIEWS = {
    "data": "the examples, with the model's decision regions where it has two inputs",
    "loss": "the loss while it trained, on training and held-out data",
    "weights": "what it learned",
    "layers": "the layers, and the sum that gives the parameter count",
    "code": "the Keras code that builds it",
    "surface": "the loss for every w and b, with the path of the descent (logistic)",
    "units": "what each hidden unit responds to (models with two inputs)",
}


def loss_curves(run: Run, name: str = "training") -> list[Series]:
    if not len(run.curve):
        raise Refusal(
            f"{run.name} didn't get its weights from `train`, so it has no loss curve.",
            f"train {run.model}",
        )
    steps, training, held_out = run.curve.T
    series = [Series(name, steps, training), Series("held out", steps, held_out)]
    return series if np.isfinite(held_out).any() else series[:1]


def loss(model: Model, run: Run) -> Reply:
    series = loss_curves(run)
    ends = [f"{s.name} loss {decimal(s.y[0])} → {decimal(s.y[-1], 4)}" for s in series]
    yield Prose(f"{run.name}: {'; '.join(ends)}.")
    yield Curves("step", "loss", series)


def matrix(title: str, inputs: Sequence[str], kernel: Array, bias: Array) -> Grid:
    inputs = inputs or [f"unit {i + 1}" for i in range(len(kernel))]
    rows = [[f"from {name}", *map(decimal, row)] for name, row in zip(inputs, kernel, strict=True)]
    header = [title, *(f"unit {j + 1}" for j in range(len(bias)))]
    return Grid([header, *rows, ["bias", *map(decimal, bias)]])


def weights(model: Model, run: Run) -> Reply:
    yield Prose(f"{run.name}: {model.describe(run.options)}, {run.parameters:,} parameters.")
    layers = [(layer, arrays) for layer, arrays in layer_weights(run) if arrays]
    if named := model.named_weights(run):
        yield Grid([list(named), [decimal(value, 6) for value in named.values()]])
        yield Facts({"weights": named})
    elif run.parameters <= 40 and all(layer.kind == "Dense" for layer, _ in layers):
        for layer, (kernel, bias) in layers:
            inputs = model.input_names(run) if list(layer.sources) == [0] else ()
            yield matrix(layer.name, inputs, kernel, bias)
    else:
        rows: list[list[str | Shade]] = [["", "shape", "lowest", "highest", "the first 24"]]
        for layer, arrays in layers:
            for index, array in enumerate(arrays):
                part = "bias" if array.ndim == 1 else ("weights", "recurrent")[index]
                scaled = array.ravel()[:24] / (np.abs(array).max() or 1)
                ends = decimal(array.min(), 2), decimal(array.max(), 2)
                strip = "".join(Shade(value).glyph for value in scaled)
                rows.append([f"{layer.name} {part}", "×".join(map(str, array.shape)), *ends, strip])
        yield Grid(rows)
        yield Prose(f"{SHADES} `python` gives every number.", "dim")


def layers(model: Model, run: Run) -> Reply:
    rows, counts = [], []
    for layer, arrays in layer_weights(run):
        arithmetic = ""
        if arrays:
            inputs, units = len(arrays[0]), layer.shape[-1]
            counts.append(sum(array.size for array in arrays))
            bias = f" + {units}" if arrays[-1].ndim == 1 else ""
            terms = f"{inputs}×{units}{bias}"
            if layer.kind == "LSTM":
                terms = f"4×({inputs}×{units} + {units}×{units}{bias})"
            arithmetic = f"{terms} = {counts[-1]:,}"
        kind = layer.kind.removesuffix("Layer")
        kind += "" if layer.activation == "linear" else f", {layer.activation}"
        rows.append([layer.name, kind, "×".join(str(n or "any") for n in layer.shape), arithmetic])
    yield Table(["layer", "kind", "output", "parameters"], rows)
    total = " + ".join(f"{count:,}" for count in counts) + " = " if len(counts) > 1 else ""
    yield Prose(f"{total}{run.parameters:,} parameters in {run.name}.")


def source_of(module: str) -> str:
    """Read as text: importing a network's module would import Keras."""
    spec = importlib.util.find_spec(module)
    assert spec and spec.origin
    return Path(spec.origin).read_text(encoding="utf-8")


def code(model: Model, run: Run) -> Reply:
    blueprint = model.blueprint(run.options)
    source = source_of(blueprint.module)
    functions = {n.name: n for n in ast.parse(source).body if isinstance(n, ast.FunctionDef)}
    used = {n.id for n in ast.walk(functions[blueprint.function]) if isinstance(n, ast.Name)}
    shown = [node for name, node in functions.items() if name in {*used, blueprint.function}]
    yield Code("\n\n".join(ast.get_source_segment(source, node) or "" for node in shown))
    arguments = ", ".join(f"{name}={value!r}" for name, value in blueprint.arguments.items())
    yield Prose(f"{run.name} is `{blueprint.function}({arguments})`.")


def views(model: Model, run: Run) -> Mapping[str, View]:
    """The first is the one that a bare `show MODEL` draws."""
    shared = {view.__name__: partial(view, model, run) for view in (layers, loss, weights, code)}
    return {**model.views(run), **shared}

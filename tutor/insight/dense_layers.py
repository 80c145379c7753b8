"""Explains networks made of Dense layers."""

from collections.abc import Sequence

import numpy as np

from tutor.core.formatting import decimal, factor
from tutor.core.replies import Grid, Prose, Reply
from tutor.core.run import Array, Run
from tutor.insight.model import Model

MOST_TERMS = 8


def describe(run: Run) -> str:
    *hidden, last = (layer for layer in run.layers if layer.kind == "Dense")
    if not hidden:
        return "one neuron" if last.shape[-1] == 1 else "one layer"
    sizes = "x".join(str(layer.shape[-1]) for layer in hidden)
    name = hidden[0].activation.replace("relu", "ReLU")
    return f"{sizes} hidden {name} {'unit' if sizes == '1' else 'units'}"


def terms(names: Sequence[str], values: Array, weights: Array, bias: float) -> Grid:
    """One neuron's sum, a row for each input; of many inputs, those that matter most."""
    products = values * weights
    order = np.argsort(-np.abs(products), kind="stable")
    rows = [["from", "value", "", "weight", "", "adds"]]
    for i in sorted(order[:MOST_TERMS]):
        rows.append(
            [names[i], decimal(values[i]), "×", decimal(weights[i]), "=", decimal(products[i])]
        )
    if len(rest := order[MOST_TERMS:]):
        rows.append([f"{len(rest)} smaller", "", "", "", "", decimal(products[rest].sum())])
    rows.append(["bias", "", "", "", "", decimal(bias)])
    rows.append(["sum", "", "", "", "", decimal(products.sum() + bias)])
    return Grid(rows)


def walk_through(model: Model, x: Array, output: int = 0) -> Reply:
    """What the hidden units answer to one input, and how one output neuron joins them."""
    names, walk = model.data.input_names, model.walk(x)
    dense = [
        (layer, weights, walk[layer.name])
        for layer, weights in model.run.layer_weights()
        if layer.kind == "Dense"
    ]
    *hidden, (_, (kernel, bias), values) = dense
    if hidden:
        layer, (first_kernel, first_bias), first = hidden[0]
        pairs = list(zip(x[0], first_kernel[:, 0], strict=True))
        products = " + ".join(f"{factor(value)}×{factor(weight)}" for value, weight in pairs[:3])
        more = " + …" if len(pairs) > 3 else ""
        yield Prose(
            f"Each hidden unit makes its own weighted sum and bends it. The first answers "
            f"{layer.activation}({products}{more} + {factor(first_bias[0])})"
            f" = {decimal(first['output'][0, 0])}."
        )
        if len(hidden) > 1:
            rows = [[h[0].name, *(f"{v:.2f}" for v in h[2]["output"][0, :8])] for h in hidden[:-1]]
            yield Grid(rows, header=False)
        yield Prose("The output neuron weighs the units' answers:")
        names = [f"unit {unit + 1}" for unit in range(len(kernel))]
    yield terms(names, values["input"][0], kernel[:, output], bias[output])

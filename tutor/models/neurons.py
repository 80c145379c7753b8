"""Explains networks made of Dense layers."""

from collections.abc import Sequence

import numpy as np

from tutor.core.formatting import decimal, factor
from tutor.core.replies import Grid, Prose, Reply
from tutor.core.run import Array, Run
from tutor.training.trace import layer_weights, trace

MOST_TERMS = 8


def describe(hidden: Sequence[int], activation: str) -> str:
    if not hidden:
        return "one neuron"
    name = activation.replace("relu", "ReLU")
    if len(hidden) == 1:
        return f"{hidden[0]} hidden {name} unit{'s' * (hidden[0] > 1)}"
    return f"{'x'.join(map(str, hidden))} hidden {name} units"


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


def walk_through(run: Run, x: Array, names: Sequence[str], output: int = 0) -> Reply:
    """What the hidden units answer to one input, and how one output neuron joins them."""
    dense = [
        (layer, weights, values)
        for (layer, weights), values in zip(layer_weights(run), trace(run, x), strict=True)
        if layer.kind == "Dense"
    ]
    *hidden, (_, (kernel, bias), values) = dense
    if hidden:
        layer, (first_kernel, first_bias), first = hidden[0]
        pairs = list(zip(x[0], first_kernel[:, 0], strict=True))
        products = " + ".join(f"{factor(value)}×{factor(weight)}" for value, weight in pairs[:3])
        yield Prose(
            f"Each hidden unit makes its own weighted sum and bends it. The first answers "
            f"{layer.activation}({products}{' + …' * (len(pairs) > 3)} + {factor(first_bias[0])})"
            f" = {decimal(first['output'][0, 0])}."
        )
        if len(hidden) > 1:
            rows = [[h[0].name, *(f"{v:.2f}" for v in h[2]["output"][0, :8])] for h in hidden[:-1]]
            yield Grid(rows, header=False)
        yield Prose("The output neuron weighs the units' answers:")
        names = [f"unit {unit + 1}" for unit in range(len(kernel))]
    yield terms(names, values["input"][0], kernel[:, output], bias[output])

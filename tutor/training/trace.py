"""Walks a run's saved layers in NumPy, recording the values that Keras keeps to itself."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tutor.core.run import Array, Layer, Run
from tutor.training.plan import split_inputs

Values = dict[str, Array]
GATES = ("input_gate", "forget_gate", "candidate", "output_gate", "cell")


def sigmoid(t: Array) -> Array:
    # Equal to 1 / (1 + e^-t), but never overflows.
    return 0.5 + 0.5 * np.tanh(0.5 * t)


def softmax(t: Array) -> Array:
    powers: Array = np.exp(t - t.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    "linear": lambda t: t,
    "relu": lambda t: np.maximum(t, 0),
    "tanh": np.tanh,
    "sigmoid": sigmoid,
    "softmax": softmax,
}


def dense(layer: Layer, x: Array, kernel: Array, bias: Any = 0) -> Values:
    total = x @ kernel + bias
    return {"input": x, "sum": total, "output": ACTIVATIONS[layer.activation](total)}


def lstm(
    layer: Layer, record: bool, x: Array, kernel: Array, recurrent: Array, bias: Any = 0
) -> Values:
    activation, units = ACTIVATIONS[layer.activation], len(recurrent)
    hidden = cell = np.zeros((len(x), units), np.float32)
    outputs, gates = [], []
    for from_input in x.swapaxes(0, 1) @ kernel + bias:
        sums = from_input + hidden @ recurrent
        opened = sigmoid(sums)
        input_gate, forget_gate = opened[:, :units], opened[:, units : 2 * units]
        candidate, output_gate = activation(sums[:, 2 * units : 3 * units]), opened[:, 3 * units :]
        cell = forget_gate * cell + input_gate * candidate
        hidden = output_gate * activation(cell)
        outputs.append(hidden)
        if record:
            gates.append((input_gate, forget_gate, candidate, output_gate, cell))
    values = {"output": np.array(outputs).swapaxes(0, 1) if len(layer.shape) > 1 else hidden}
    if record:  # Each as (example, position, unit).
        values.update(zip(GATES, np.array(gates).transpose(1, 2, 0, 3), strict=True))
    return values


def layer_weights(run: Run) -> Iterator[tuple[Layer, Sequence[Array]]]:
    start = 0
    for layer in run.layers:
        yield layer, run.weights[start : start + layer.arrays]
        start += layer.arrays


def trace(run: Run, x: Array, record: bool = True) -> list[Values]:
    """Every layer's values, in the order of `run.layers`."""
    widths = [layer.shape[0] for layer in run.layers if layer.kind == "InputLayer"]
    inputs = iter(split_inputs(x, widths))
    walk: list[Values] = []
    with np.errstate(all="ignore"):  # A diverged run's NaN is a result to show.
        for layer, weights in layer_weights(run):
            sources = [walk[index]["output"] for index in layer.sources]
            match layer.kind:
                case "InputLayer":
                    values = {"output": next(inputs)}
                case "Dense":
                    values = dense(layer, sources[0], *weights)
                case "LSTM":
                    values = lstm(layer, record, sources[0], *weights)
                case "RepeatVector":
                    values = {"output": sources[0][:, None].repeat(layer.shape[0] or 0, axis=1)}
                case "Concatenate":
                    values = {"output": np.concatenate(sources, axis=-1)}
                case "Subtract":
                    values = {"output": sources[0] - sources[1]}
                case "Activation":
                    output = ACTIVATIONS[layer.activation](sources[0])
                    values = {"sum": sources[0], "output": output}
                case "Discretization":
                    values = {"output": (sources[0] >= layer.boundary).astype(np.float32)}
                case _:
                    raise NotImplementedError(f"the trace has no rule for {layer.kind}")
            walk.append(values)
    return walk


def outputs(run: Run, x: Array) -> Array:
    """The network's last layer alone, in blocks of rows that stay in the processor's cache."""
    starts = range(0, max(len(x), 1), 512)
    return np.concatenate([trace(run, x[i : i + 512], record=False)[-1]["output"] for i in starts])

"""A perceptron has no true loss. One of these trains it, and the other draws its curve."""

from typing import Any

from keras import ops

from tutor.subjects.gates.data import TIE


def perceptron_loss(wanted: Any, total: Any) -> Any:
    # Descending this is the perceptron rule: w ← w + α(wanted − fired)x.
    fired = ops.cast(total > TIE, "float32")
    return (fired - wanted) * total


def share_wrong(wanted: Any, total: Any) -> Any:
    return ops.abs(ops.cast(total > TIE, "float32") - wanted)

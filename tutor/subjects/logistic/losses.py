"""The classic recipe's loss. Its operators work on tensors and on NumPy arrays alike."""

from typing import Any


def half_squared_error(y: Any, f: Any) -> Any:
    return (y - f) ** 2 / 2  # Keras's own mean squared error lacks the ½.

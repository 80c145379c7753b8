"""Resilient propagation, which Keras lacks."""

from typing import Any

import keras
from keras import ops


class Rprop(keras.optimizers.Optimizer):  # type: ignore[misc]
    """Uses only each gradient's sign. Every weight has its own stride, which grows while the
    sign holds and shrinks when it flips. The learning rate is the first stride."""

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self.strides = [self.add_variable_from_reference(v, "stride", "ones") for v in variables]
        self.signs = [self.add_variable_from_reference(v, "sign") for v in variables]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        stride, last_sign = self.strides[index], self.signs[index]
        sign = ops.sign(gradient)
        agreement = sign * last_sign
        growth = ops.where(agreement > 0, 1.2, ops.where(agreement < 0, 0.5, 1.0))
        self.assign(stride, ops.clip(stride * growth, 1e-5, 500.0))
        # A flip means that the last move jumped over a minimum, so this weight sits one out.
        sign = ops.where(agreement < 0, 0.0, sign)
        self.assign(last_sign, sign)
        self.assign_sub(variable, learning_rate * stride * sign)

"""Losses for drawing curves, as an average over rows. Training uses Keras's own."""

import numpy as np

from tutor.core.run import Array

TINY = 1e-7  # Keras keeps chances this far from 0 and 1 too.


def log_loss(y: Array, outputs: Array) -> float:
    chance_of_wanted = np.where(y > 0.5, outputs, 1 - outputs)
    return float(-np.log(chance_of_wanted.clip(TINY)).mean())


def choice_loss(y: Array, outputs: Array) -> float:
    return float(-np.log((y * outputs).sum(axis=-1).clip(TINY)).mean())


def squared_error(y: Array, outputs: Array) -> float:
    return float(np.square(y - outputs).mean())


def half_squared_error(y: Array, outputs: Array) -> float:
    return squared_error(y, outputs) / 2

"""A stack of Dense layers: any hidden ones, then the output layer that the target asks for."""

import keras
from keras import layers


def network(
    inputs: int, hidden: list[int], activation: str, outputs: int, last: str
) -> keras.Model:
    stack = [keras.Input((inputs,), name="input")]
    for depth, units in enumerate(hidden, start=1):
        stack.append(layers.Dense(units, activation, name=f"hidden_{depth}"))
    stack.append(layers.Dense(outputs, last, name="output"))
    return keras.Sequential(stack)

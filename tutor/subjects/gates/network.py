"""A perceptron, and XOR wired from three of them. Each outputs a sum, and fires if it is > 0."""

import keras
from keras import layers

from tutor.subjects.gates.data import TIE


def network() -> keras.Model:
    model = keras.Sequential([keras.Input((2,), name="input")])
    model.add(layers.Dense(1, name="sum"))
    return model


def wired() -> keras.Model:
    model = keras.Sequential([keras.Input((2,), name="input")])
    model.add(layers.Dense(2, name="nand_or"))
    model.add(layers.Discretization([TIE], name="fire"))
    model.add(layers.Dense(1, name="and"))
    return model

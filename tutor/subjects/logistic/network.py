"""f = sigmoid(w·x + b)."""

import keras
from keras import layers


def network() -> keras.Model:
    model = keras.Sequential([keras.Input((1,), name="hours")])
    model.add(layers.Dense(1, "sigmoid", name="chance"))
    return model

"""Reads a pair of digits and writes one digit, for as many columns as there are."""

import keras
from keras import layers


def network(units: int, cell: str = "LSTM") -> keras.Model:
    layer = getattr(layers, cell)  # layers.LSTM, GRU or SimpleRNN
    model = keras.Sequential([keras.Input((None, 20), name="digit_pairs")])
    model.add(layer(units, return_sequences=True, name=cell.lower()))
    model.add(layers.Dense(10, "softmax", name="digit"))
    return model

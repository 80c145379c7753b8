"""Reads one character and writes one, ten times."""

import keras
from keras import layers


def network(units: int, cell: str = "LSTM") -> keras.Model:
    layer = getattr(layers, cell)  # layers.LSTM, GRU or SimpleRNN
    plain = {"activation": None, "use_bias": False, "return_sequences": True}
    if cell == "SimpleRNN":  # With no gates, only its tanh can bend a sum.
        plain = {"return_sequences": True}
    model = keras.Sequential([keras.Input((10, 18), name="characters")])
    model.add(layer(units, name=f"{cell.lower()}_1", **plain))
    model.add(layer(units, name=f"{cell.lower()}_2", **plain))
    model.add(layers.Dense(18, "softmax", name="choice"))
    return model

"""Reads one character and writes one, ten times."""

import keras
from keras import layers


def network(units: int, cell: str = "LSTM") -> keras.Model:
    plain = {"activation": None, "use_bias": False} if cell == "LSTM" else {}
    model = keras.Sequential([keras.Input((10, 18), name="characters")])
    for name in (f"{cell.lower()}_1", f"{cell.lower()}_2"):
        layer = getattr(layers, cell)  # layers.LSTM, GRU or SimpleRNN
        model.add(layer(units, return_sequences=True, name=name, **plain))
    model.add(layers.Dense(18, "softmax", name="choice"))
    return model

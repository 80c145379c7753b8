"""An encoder reads the whole question; a decoder writes the answer from its summary."""

import keras
from keras import layers


def network(
    asked: int, written: int, units: int, teacher: bool, cell: str = "LSTM"
) -> keras.Model:
    layer = getattr(layers, cell)  # layers.LSTM, GRU or SimpleRNN
    inputs = [keras.Input((asked, 18), name="question")]
    summary = layer(units, name="encoder")(inputs[0])
    context = layers.RepeatVector(written, name="repeat")(summary)
    if teacher:
        inputs.append(keras.Input((written, 18), name="previous"))
        context = layers.Concatenate(name="join")([context, inputs[1]])
    states = layer(units, return_sequences=True, name="decoder")(context)
    answer = layers.Dense(18, "softmax", name="choice")(states)
    return keras.Model(inputs if teacher else inputs[0], answer)

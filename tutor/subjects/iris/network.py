"""One species against the rest, by the line length = A·width + b."""

import keras
from keras import layers


def line() -> keras.Model:
    length = keras.Input((1,), name="length")
    width = keras.Input((1,), name="width")
    normal = keras.initializers.RandomNormal
    height = layers.Dense(
        1,
        kernel_initializer=normal(stddev=1),  # A
        bias_initializer=normal(stddev=1),  # b
        name="line",
    )(width)
    above = layers.Subtract(name="above")([length, height])
    chance = layers.Activation("sigmoid", name="chance")(above)
    return keras.Model([length, width], chance)

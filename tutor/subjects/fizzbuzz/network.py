"""Three yes-or-no filters, side by side."""

import keras
from keras import layers


def filters(inputs: int, hidden: int) -> keras.Model:
    features = keras.Input((inputs,), name="features")
    votes = []
    for word in ("fizzbuzz", "buzz", "fizz"):
        units = layers.Dense(hidden, "sigmoid", name=f"{word}_hidden")
        votes.append(layers.Dense(1, "sigmoid", name=word)(units(features)))
    return keras.Model(features, layers.Concatenate(name="votes")(votes))

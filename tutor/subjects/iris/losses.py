"""The classic recipe adds up its batch's losses, where Keras would average them."""

import keras

summed = keras.losses.BinaryCrossentropy(reduction="sum")

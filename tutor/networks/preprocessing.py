"""Puts a table's preparation inside its model, so that a saved model reads raw values."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import layers

from tutor.core.experiment import Options


def scaled(column: Options) -> tuple[Any, Any]:
    cell = keras.Input((1,), name=column["input"])
    filled = keras.ops.nan_to_num(cell, nan=column["filling"])
    return cell, layers.Rescaling(1 / column["scale"], -column["mean"] / column["scale"])(filled)


def one_hot(column: Options) -> tuple[Any, Any]:
    """Each spelling of a value looks up that value's row. An unseen one gets the row of zeros."""
    cell = keras.Input((1,), dtype="string", name=column["input"])
    spellings, size = column["spellings"], column["size"]
    rows = np.vstack([np.zeros(size), np.eye(size)[list(spellings.values())]])
    index = layers.StringLookup(vocabulary=list(spellings))(cell)
    table = layers.Embedding(len(rows), size, weights=[rows], trainable=False)
    return cell, layers.Flatten()(table(index))


def around(model: Any, columns: Sequence[Options], mean: float = 0, spread: float = 1) -> Any:
    """A model with an input for each column, which answers in the target's own units."""
    cells, parts = zip(
        *(one_hot(c) if "spellings" in c else scaled(c) for c in columns), strict=True
    )
    output = model(layers.Concatenate()(parts) if len(parts) > 1 else parts[0])
    if (mean, spread) != (0, 1):
        output = layers.Rescaling(spread, mean)(output)
    return keras.Model({cell.name: cell for cell in cells}, output)

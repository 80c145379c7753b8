"""Reads the values that a learner gives to `ask`, and encodes them as the run's rows were."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutor.core import text_input
from tutor.core.replies import Refusal
from tutor.core.run import Array, Run
from tutor.models.table.cells import EMPTY, category
from tutor.models.table.preparing import Feature, listed


def features_of(run: Run) -> list[Feature]:
    return [Feature(*fields) for fields in run.notes["features"]]


def encode(features: Sequence[Feature], cells: Array) -> Array:
    return np.hstack([f.encode(column) for f, column in zip(features, cells.T, strict=True)])


class Query(NamedTuple):
    x: Array
    remarks: str
    wanted: str | None = None  # Known for a row of the file.


def read_cell(feature: Feature, text: str) -> float:
    if text.casefold() in EMPTY:
        return np.nan
    if feature.values:
        known = [category(value) for value in feature.values]
        if category(text) not in known:
            raise Refusal(text_input.unknown(f"value of {feature.name}", text, feature.values))
        return known.index(category(text))
    readings = text_input.readings(text.strip("%$€£ "))
    if not readings or abs(readings[0]) > 1e30:
        raise Refusal(
            f"{feature.name} takes a number, such as {feature.filling:g}, not '{text[:30]}'."
        )
    if len(set(readings)) > 1:
        raise Refusal(
            f"{feature.name}={text} could mean {readings[0]:g} or {readings[1]:g}. Write one."
        )
    return readings[0]


def read_query(run: Run, text: str) -> Query:
    features = features_of(run)
    names = [feature.name for feature in features]
    front, given = text_input.assignments(text, run.notes["columns"])
    if not given and len(words := re.split(r"[ ;]+|, ", front)) == len(names):
        front, given = "", dict(zip(names, words, strict=True))
    if front or not given:
        raise Refusal(
            f"{run.model} needs values for its columns.",
            f"ask {run.model} {run.notes['example']}",
        )
    for name in given:
        if name not in run.notes["columns"]:
            raise Refusal(text_input.unknown("column", name, names))
    cells = np.array([[read_cell(f, given.get(f.name, "")) for f in features]], float)
    gaps = [name for name, cell in zip(names, cells[0], strict=True) if np.isnan(cell)]
    remarks = [f"Filled with typical values: {listed(gaps)}."] if gaps else []
    if unused := [name for name in given if name not in names]:
        remarks.append(f"This run doesn't read {listed(unused)}.")
    far = [
        f.name
        for f, c in zip(features, cells[0], strict=True)
        if not f.values and abs(c - f.mean) > 5 * f.scale
    ]
    if far:
        remarks.append(f"Far outside the training data, so don't trust this: {listed(far)}.")
    return Query(encode(features, cells), " ".join(remarks))

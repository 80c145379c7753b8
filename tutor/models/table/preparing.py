"""Turns a sheet into examples, learning every scale and filling from the training rows alone."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tutor.core import text_input
from tutor.core.formatting import counted
from tutor.core.replies import Refusal
from tutor.core.run import Array
from tutor.models.examples import Examples, one_hot
from tutor.models.table.cells import as_categories, as_numbers, decimal_marks
from tutor.models.table.reading import SEPARATORS, Sheet

MOST_CLASSES = MOST_CATEGORIES = 50
MOST_INPUT_VALUES = 20_000_000


class Feature(NamedTuple):
    """A column of numbers, or, if it has `values`, of text. Text is given as an index into them."""

    name: str
    filling: float
    mean: float = 0.0
    scale: float = 1.0
    values: Sequence[str] = ()

    def encode(self, cells: Array) -> Array:
        filled = np.where(np.isnan(cells), self.filling, cells)[:, None]
        if self.values:
            return np.asarray(filled == np.arange(len(self.values)), np.float32)
        return np.asarray((filled - self.mean) / self.scale, np.float32)

    @property
    def inputs(self) -> list[str]:
        return [f"{self.name} is {value}" for value in self.values] or [self.name]


class Prepared(NamedTuple):
    examples: Examples
    features: Sequence[Feature]
    cells: Array  # A column for each feature, before encoding.
    classes: Sequence[str]
    remarks: Sequence[str]
    giveaways: Sequence[str]
    columns: Sequence[str]  # Every column of the sheet, used or not.


def column(sheet: Sheet, name: str) -> Sequence[str]:
    if name not in sheet.columns:
        raise Refusal(text_input.unknown("column", name, list(sheet.columns)))
    return sheet.columns[name]


def stratified_fifth(labels: Array, seed: int) -> Array:
    random, held_out = np.random.default_rng(seed), np.zeros(len(labels), bool)
    for label in np.unique(labels):
        rows = random.permutation(np.flatnonzero(labels == label))
        held_out[rows[: round(len(rows) / 5)]] = True
    return held_out


def is_id(name: str, cells: Array, text: bool) -> bool:
    distinct = len(np.unique(cells))
    if distinct < 0.95 * len(cells) or (cells % 1 != 0).any():
        return False
    counts_up = np.ptp(cells) < 1.2 * len(cells) or (np.diff(cells) > 0).all()
    return text or bool(counts_up) or bool(re.search(r"(^|_)(no|nr|number|index)$|id$", name))


def gives_away(cells: Array, labels: Array, text: bool) -> bool:
    """Whether this column alone settles the class of nearly every training row."""
    values, index = np.unique(cells, return_inverse=True)
    if len(values) <= min(MOST_CATEGORIES, len(cells) / 4):
        table = np.zeros((len(values), labels.max() + 1))
        np.add.at(table, (index, labels), 1)
        commonest = np.bincount(labels).max()
        return bool(len(labels) - table.max(axis=1).sum() <= 0.01 * (len(labels) - commonest))
    in_order = labels[np.argsort(cells + 0.0, kind="stable")]
    return not text and len(cells) >= 20 and (np.diff(in_order) != 0).sum() < len(set(labels))


def learn_feature(
    name: str, cells: Array, values: Sequence[str], training: Array
) -> tuple[Feature, Array]:
    known = cells[training & ~np.isnan(cells)]
    if not values:
        filling = float(np.median(known))
        filled = np.where(np.isnan(cells), filling, cells)[training]
        return Feature(name, filling, float(filled.mean()), float(filled.std()) or 1.0), cells
    met, counts = np.unique(known.astype(int), return_counts=True)
    # A value that only held-out rows have gets no input of its own.
    index = np.where(np.isin(cells, met), np.searchsorted(met, cells), -1.0)
    feature = Feature(name, float(counts.argmax()), values=[values[i] for i in met])
    return feature, np.where(np.isnan(cells), np.nan, index)


def reason_to_drop(name: str, cells: Array, values: Sequence[str], training: Array) -> str:
    if np.isnan(cells[training]).all():
        return "it is empty"
    if len(values) > MOST_CATEGORIES:
        kind = "it looks like an id" if is_id(name, cells, True) else "it looks like free text"
        return f"{kind}, with {len(values):,} different values (the limit is {MOST_CATEGORIES})"
    return ""


def prepare(sheet: Sheet, target: str, chosen: Sequence[str], seed: int) -> Prepared:
    labels, classes = as_categories(column(sheet, target))
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise Refusal(
            f"{target} has {counted(len(classes), 'different value')}, and a classifier needs 2 to "
            f"{MOST_CLASSES}. Choose a column of categories as the target."
        )
    if target in chosen:
        raise Refusal(f"{target} is the answer, so it can't be one of the `features` too.")
    kept = np.flatnonzero(labels >= 0)
    remarks = [
        f"Read {len(labels):,} rows, parted by {SEPARATORS[sheet.separator]}.",
        *sheet.remarks,
    ]
    if len(kept) < len(labels):
        remarks.append(f"Left out {counted(len(labels) - len(kept), 'row')} with no {target}.")
    labels, lines = labels[kept], np.array(sheet.lines)[kept]
    held_out = stratified_fifth(labels, seed)
    if not held_out.any():
        raise Refusal(f"No value of {target} has three rows, so none can be held out. Add rows.")
    remarks.append(
        f"Held out {held_out.sum():,} rows, a fifth of each of the {len(classes)} classes."
    )
    if len(classes) > 10 and all(text_input.number(name) is not None for name in classes):
        remarks.append(f"{target} looks like a measurement; each value counts as its own class.")
    elif rare := [name for name, n in zip(classes, np.bincount(labels), strict=True) if n < 3]:
        remarks.append(f"Too rare to test (is it a typo?): {listed(rare)}.")

    marks = decimal_marks(cell for cells in sheet.columns.values() for cell in set(cells[:300]))
    features, columns, giveaways, rows = [], [], [], kept.tolist()
    for name in chosen or [name for name in sheet.columns if name != target]:
        texts = column(sheet, name)
        texts = texts if len(rows) == len(texts) else [texts[row] for row in rows]
        cells, values = as_numbers(name, texts, lines.tolist(), marks), list[str]()
        if cells is None:
            index, values = as_categories(texts)
            cells = np.where(index < 0, np.nan, index)
        reason = reason_to_drop(name, cells, values, ~held_out)
        if reason and chosen:
            raise Refusal(f"{name} can't be a feature: {reason}.")
        if not reason and is_id(name, cells, bool(values)):
            if chosen:
                remarks.append(f"{name} looks like an id: it names a row, and says nothing of it.")
            else:
                reason = "it looks like an id, with a new value in every row"
        if reason:
            remarks.append(f"Left out {name}: {reason}.")
            continue
        feature, cells = learn_feature(name, cells, values, ~held_out)
        features.append(feature)
        columns.append(cells)
        filled = np.where(np.isnan(cells), feature.filling, cells)
        if gives_away(filled[~held_out], labels[~held_out], bool(values)):
            giveaways.append(name)
    if not features:
        raise Refusal(f"No column is left to learn from. {' '.join(remarks[2:])}")
    if (size := len(labels) * sum(len(f.inputs) for f in features)) > MOST_INPUT_VALUES:
        raise Refusal(
            f"Encoded, the table holds {size:,} values; the limit is {MOST_INPUT_VALUES:,}. "
            "Choose fewer columns with `features=`."
        )
    x = np.hstack([feature.encode(cells) for feature, cells in zip(features, columns, strict=True)])
    examples = Examples(x, one_hot(labels, len(classes)), held_out, lines)
    table = np.stack(columns, axis=1)
    remarks += changes(features, table)
    return Prepared(examples, features, table, classes, remarks, giveaways, list(sheet.columns))


def listed(names: Sequence[str]) -> str:
    return ", ".join(names[:6]) + (f" and {len(names) - 6} more" if len(names) > 6 else "")


def changes(features: Sequence[Feature], cells: Array) -> list[str]:
    remarks = []
    if numbers := [feature.name for feature in features if not feature.values]:
        remarks.append(f"Scaled by the training rows' mean and spread: {listed(numbers)}.")
    if texts := [f"{f.name} ({len(f.values)} values)" for f in features if f.values]:
        remarks.append(f"Encoded as one-hot: {listed(texts)}.")
    if gaps := int(np.isnan(cells).sum()):
        remarks.append(
            f"Filled {counted(gaps, 'empty cell')} with the training median or commonest value."
        )
    return remarks

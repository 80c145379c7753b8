"""Column addition: one LSTM whose memory holds the carry, so any length will do."""

import numpy as np

from tutor.core.experiment import Network, Options, Recipe
from tutor.core.formatting import sureness, tick
from tutor.core.options import whole
from tutor.core.replies import SHADES, Facts, Grid, Prose, Reply, Shade
from tutor.core.run import Array, Finding
from tutor.datasets import sums
from tutor.datasets.characters import decode
from tutor.datasets.dataset import Query
from tutor.insight import sequences
from tutor.insight.model import Model
from tutor.insight.sequences import Row, choice_rows, gate_rows
from tutor.insight.voice import Voice
from tutor.subjects.columns.data import ColumnSums, encode, random_pairs
from tutor.subjects.recipe_options import with_recipe
from tutor.subjects.subject import CELL, KERAS_CELLS, SUMS_BATCH, Design, Subject

WINDOW = 10
OPTIONS = with_recipe(
    whole("digits", 7, 1, 20, "length of the numbers that it trains on", 2),
    CELL,
    whole("units", 32, 1, 128, "units in the recurrent layer", 4, 8),
    SUMS_BATCH,
    optimizer="adam",
    steps=800,
    lr=0.05,
)
RECIPE = Recipe(cosine=True, beta_2=0.99, weight_decay=0.08, clip=1.0, xla_from=2001)


def design(options: Options) -> Design:
    settings = {"units": options["units"], "cell": KERAS_CELLS[options["cell"]]}
    return Design(ColumnSums(options["digits"]), Network("columns.network", settings), RECIPE)


def recognises(text: str) -> str | None:
    # adder is asked first, and takes the short sums.
    fits = sums.looks_like_arithmetic(text) and sums.is_addition(sums.read(text))
    return "These numbers are too long for `adder`, so `columns` answers." if fits else None


def explain(model: Model, query: Query, outputs: Array) -> Reply:
    yield Prose(
        f"It read {query.x.shape[1]:,} columns from the right, and was at least "
        f"{sureness(outputs[0].max(axis=1).min())} sure of each digit. "
        f"{sums.carry_remark(*query.names[0].split('+'))} "
        "`why` shows the cell that tracks the carry."
    )


def carry_cell(model: Model) -> tuple[int, float]:
    """The cell whose state goes best with the true carry on some fresh sums, and how well."""
    pairs = random_pairs(20, 30, seed=2, chains=True)
    _, recurrent, *_ = model.walk(encode(pairs, 30)).values()
    carries = np.ravel([sums.carries(*pair) for pair in pairs])
    with np.errstate(all="ignore"):
        states = recurrent["memory"].reshape(len(carries), -1)
        agreement = np.nan_to_num(np.corrcoef(carries, states.T)[0, 1:])
    best = int(np.abs(agreement).argmax())
    return best, float(agreement[best])


def why(model: Model, query: Query, outputs: Array) -> Reply:
    (a, b), (_, recurrent, *_, last) = query.names[0].split("+"), model.walk(query.x).values()
    output, width = last["output"][0], query.x.shape[1]
    wanted = str(int(a) + int(b)).zfill(width)[::-1]
    wrong = [i for i, digit in enumerate(decode(output)) if digit != wanted[i]]
    start = max(0, min(wrong[0] - WINDOW // 2, width - WINDOW)) if wrong else 0
    end = min(start + WINDOW, width)
    window = slice(end - 1, start - 1 if start else None, -1)  # Units on the right, as on paper.
    place = ", around the first wrong digit" if wrong else ""
    yield Prose(
        f"Columns {start + 1:,} to {end:,} of {width:,}{place}; it reads from the right. "
        "A column goes in one-hot: 10 slots for each of its two digits."
    )
    unit, agreement = carry_cell(model)
    state = recurrent["memory"][0, :, unit][window]
    gates = gate_rows("", recurrent, cells=0, at=window)
    rows: list[Row] = [
        ["reads", *a.zfill(width)[::-1][window]],
        ["+", *b.zfill(width)[::-1][window]],
        *gates,
        [f"cell {unit + 1}", *map(Shade, state / (np.abs(state).max() or 1))],
        ["its value", *(f"{round(float(value), 1) + 0.0:.1f}" for value in state)],
        ["true carry out", *map(str, [*sums.carries(a, b), 0][window])],
        *choice_rows(output[window]),
    ]
    yield Grid(rows, header=False, gap=1)
    yield Prose(
        f"Cell {unit + 1} tracks the carry best: on 20 fresh sums, its correlation with the "
        f"true carry is {agreement:.2f}."
    )
    yield Prose(f"Gates are averaged over the units. {SHADES}" if gates else SHADES, "dim")
    yield Facts({"correlation": abs(agreement)})


def report(model: Model) -> Reply:
    pairs = [*random_pairs(20, 1000, seed=3, chains=False), ("9" * 1000, "1")]
    answers = map(model.target.spell, model.outputs(encode(pairs, 1001)))
    right = [got == str(int(a) + int(b)) for (a, b), got in zip(pairs, answers, strict=True)]
    yield from sequences.guesses(model)
    yield Prose(
        f"It trained on {model.run.options['digits']}-digit numbers. With 1,000 digits it gets "
        f"{sum(right[:-1])} of 20 random sums right, and 999…9+1 {tick(right[-1])}."
    )
    yield Facts({"long_right": sum(right)})


def advice(model: Model, finding: Finding) -> str | None:
    return "ask 99999999999999999999+1=" if finding.kind == "solved" else None


SUBJECTS = (
    Subject(
        name="columns",
        summary="one LSTM that adds column by column, up to 1,000 digits",
        example="123456789+987654321=",
        options=OPTIONS,
        design=design,
        dataset=ColumnSums,
        voice=Voice(
            lambda run: f"one {sequences.cell_name(run)} layer of {run.options['units']}",
            explain,
            why,
            glimpse=sequences.guesses,
            report=report,
            advice=advice,
        ),
        rank=41,
        recognises=recognises,
    ),
)

"""Column addition: one LSTM whose memory holds the carry, so any length will do."""

from collections.abc import Callable

import numpy as np

from tutor.core.formatting import shortened, sureness, tick
from tutor.core.replies import SHADES, Facts, Grid, Prose, Reply, Shade
from tutor.core.run import Array, Options, Run
from tutor.models import sums
from tutor.models.characters import decode
from tutor.models.columns.data import column_sums, encode, random_pairs
from tutor.models.examples import Examples
from tutor.models.model import Forward
from tutor.models.options import basics, sequence_batch, whole
from tutor.models.sequences import Adding, Row, choice_rows, gate_rows
from tutor.training import trace
from tutor.training.plan import Recipe

WINDOW = 10


def carry_cell(run: Run) -> tuple[int, float]:
    """The cell whose state goes best with the true carry on some fresh sums, and how well."""
    pairs = random_pairs(20, 30, seed=2, chains=True)
    states = trace.trace(run, encode(pairs, 30))[1]["cell"]
    carries = np.ravel([sums.carries(*pair) for pair in pairs])
    with np.errstate(all="ignore"):
        agreement = np.nan_to_num(np.corrcoef(carries, states.reshape(len(carries), -1).T)[0, 1:])
    best = int(np.abs(agreement).argmax())
    return best, float(agreement[best])


class Columns(Adding):
    name = "columns"
    summary = "one LSTM that adds column by column, up to 1,000 digits"
    rank = 41
    example = "123456789+987654321="
    options = (
        whole("digits", 7, 1, 20, "length of the numbers that it trains on", 2),
        whole("units", 32, 1, 128, "units in the LSTM layer", 4, 8),
        sequence_batch(64),
        *basics(steps=800, rate=0.05),
    )
    network_options = ("units",)
    most_scored = 1000
    next_try = "ask 99999999999999999999+1="

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return column_sums, {"digits": options["digits"]}

    def recipe(self, options: Options) -> Recipe:
        return super().recipe(options)._replace(xla=options["steps"] > 2000)

    def describe(self, options: Options) -> str:
        return f"one LSTM layer of {options['units']}"

    def spell(self, options: Options, output: Array, expression: str) -> str:
        return decode(output)[::-1].lstrip("0") or "0"

    def recognises(self, text: str) -> bool:
        # adder comes first in the lists, and takes the short sums.
        return sums.looks_like_arithmetic(text) and sums.is_addition(sums.read(text))

    def handover(self) -> str:
        return "These numbers are too long for `adder`, so `columns` answers."

    def read(self, text: str) -> tuple[str, str, Array]:
        a, b = sums.read_addition(text, self.name)
        return a, b, encode([(a, b)], max(len(a), len(b)) + 1)

    def ask(self, run: Run, text: str, forward: Forward) -> Reply:
        a, b, x = self.read(text)
        output = forward(x)[0]
        answer, wanted = self.spell(run.options, output, text), str(int(a) + int(b))
        correction = "" if answer == wanted else f"   It should be {shortened(wanted)}."
        asked = f"{shortened(a, 24)}+{shortened(b, 24)}"
        yield Prose(f"{asked}={answer} {tick(answer == wanted)}{correction}", "bold")
        as_trained = encode([(a, b)], max(x.shape[1], run.options["digits"] + 1))
        yield Prose(self.provenance(run, as_trained, "sum"))
        yield Prose(
            f"It read {x.shape[1]:,} columns from the right, and was at least "
            f"{sureness(output.max(axis=1).min())} sure of each digit. {sums.carry_remark(a, b)} "
            "`why` shows the cell that tracks the carry."
        )
        yield Facts({"answer": answer, "right": answer == wanted})

    def why(self, run: Run, text: str) -> Reply:
        a, b, x = self.read(text)
        _, memory, last = trace.trace(run, x)
        output, width = last["output"][0], x.shape[1]
        wanted = str(int(a) + int(b)).zfill(width)[::-1]
        wrong = [i for i, digit in enumerate(decode(output)) if digit != wanted[i]]
        start = max(0, min(wrong[0] - WINDOW // 2, width - WINDOW)) if wrong else 0
        end = min(start + WINDOW, width)
        window = slice(
            end - 1, start - 1 if start else None, -1
        )  # Units on the right, as on paper.
        answer = shortened(self.spell(run.options, output, text), 20)
        yield Prose(f"{shortened(a, 16)}+{shortened(b, 16)}={answer}   in {run.name}", "bold")
        place = ", around the first wrong digit" if wrong else ""
        yield Prose(
            f"Columns {start + 1:,} to {end:,} of {width:,}{place}; it reads from the right. "
            "A column goes in one-hot: 10 slots for each of its two digits."
        )
        unit, agreement = carry_cell(run)
        state = memory["cell"][0, :, unit][window]
        rows: list[Row] = [
            ["reads", *a.zfill(width)[::-1][window]],
            ["+", *b.zfill(width)[::-1][window]],
            *gate_rows("", memory, cells=0, at=window),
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
        yield Prose(f"Gates are averaged over the units. {SHADES}", "dim")
        yield Facts({"correlation": abs(agreement)})

    def report(self, run: Run) -> Reply:
        pairs = [*random_pairs(20, 1000, seed=3, chains=False), ("9" * 1000, "1")]
        outputs = trace.outputs(run, encode(pairs, 1001))
        right = [
            self.spell(run.options, output, "") == str(int(a) + int(b))
            for (a, b), output in zip(pairs, outputs, strict=True)
        ]
        yield from self.glimpse(run)
        yield Prose(
            f"It trained on {run.options['digits']}-digit numbers. With 1,000 digits it gets "
            f"{sum(right[:-1])} of 20 random sums right, and 999…9+1 {tick(right[-1])}."
        )
        yield Facts({"long_right": sum(right)})


MODELS = (Columns(),)

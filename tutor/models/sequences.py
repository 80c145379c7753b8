"""What the LSTM models share: how they train, and how their insides are laid out."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tutor.core.formatting import sureness, tick
from tutor.core.replies import SHADES, Block, Grid, Prose, Reply, Shade
from tutor.core.run import Array, Options, Run
from tutor.models import sums
from tutor.models.characters import ALPHABET
from tutor.models.examples import Examples
from tutor.models.model import Model, View
from tutor.models.scoring import spread
from tutor.training import trace
from tutor.training.plan import Recipe

Row = list[str | Shade]
LEGEND = Prose(f"Gates are averaged over the units; the cells shown vary most. {SHADES}", "dim")


def gate_rows(
    name: str, values: trace.Values, cells: int = 2, at: slice = slice(None)
) -> list[Row]:
    """One LSTM layer, with a column for each position."""
    rows: list[Row] = []
    for gate in ("input", "forget", "output"):
        opened = values[f"{gate}_gate"][0, at].mean(axis=1)
        rows.append([f"{name} {gate} gate".strip(), *map(Shade, opened)])
    state = np.tanh(values["cell"][0, at])  # A cell has no bounds; a shade has.
    for unit in sorted(np.argsort(-state.std(axis=0))[:cells]):
        rows.append([f"{name} cell {unit + 1}".strip(), *map(Shade, state[:, unit])])
    return rows


def choice_rows(chances: Array, blanks: int = 0, ranks: int = 2) -> list[Row]:
    """The likeliest character at each position, and the runner-up."""
    order, rows = np.argsort(-chances, axis=1, kind="stable"), []
    for rank, (chosen, chance) in enumerate(
        (("writes", "sure"), ("runner-up", "its chance"))[:ranks]
    ):
        slots = order[:, rank]
        shares = map(sureness, chances[np.arange(len(slots)), slots][blanks:].tolist())
        rows += [[chosen, *(ALPHABET[slot] for slot in slots)], [chance, *[""] * blanks, *shares]]
    return [[*row] for row in rows]


def one_hot_remark(character: str) -> Prose:
    bits = "".join(str(int(slot == character)) for slot in ALPHABET)
    return Prose(f"Each character goes in one-hot: {character} is {bits}.")


class Adding(Model):
    @abstractmethod
    def spell(self, options: Options, output: Array, expression: str) -> str:
        """The answer in one row of outputs, tidied only if it has an answer's form."""

    def recipe(self, options: Options) -> Recipe:
        return super().recipe(options)._replace(decay=True, xla=options["steps"] > 300)

    def case(self, options: Options, name: str, y: Array, output: Array) -> tuple[str, str, str]:
        return f"{name}=", self.spell(options, y, name), self.spell(options, output, name)

    def groups(self, options: Options, examples: Examples) -> Mapping[str, Sequence[str]]:
        return sums.groups(examples.names.tolist())

    def glimpse(self, run: Run) -> Sequence[Block]:
        x, y, held_out, names = self.examples(run.options)
        held = np.flatnonzero(held_out)
        longest = len(names[held[-1]])
        count = 6 if longest < 10 else 4 if longest < 18 else 2
        rows = held[np.linspace(0, len(held) - 1, count + 2)[1:-1].astype(int)]
        outputs = self.answers(run.options, partial(trace.outputs, run), x[rows])
        guesses = []
        for row, output in zip(rows, outputs, strict=True):
            given, wanted, got = self.case(run.options, names[row], y[row], output)
            guesses.append(f"{given}{got} {tick(got == wanted)}")
        return [Grid([["held-out", *guesses[::2]], ["guesses", *guesses[1::2]]], False, gap=3)]

    def notes(self, options: Options) -> Mapping[str, Any]:
        """A few rows, since making all the sums again is too slow for `show`."""
        _, y, held_out, names = self.examples(options)
        rows = [*spread(~held_out, 10), *spread(held_out, 3)]
        sample = [[*self.case(options, names[r], y[r], y[r])[:2], bool(held_out[r])] for r in rows]
        return {
            "training": int((~held_out).sum()),
            "held_out": int(held_out.sum()),
            "sample": sample,
        }

    def show_data(self, run: Run) -> Reply:
        yield Prose(
            f"{run.name} trains on {run.notes['training']:,} sums, and {run.notes['held_out']:,} "
            "more are held out. Some of each:"
        )
        rows = [[given, wanted, "held out" * held] for given, wanted, held in run.notes["sample"]]
        yield Grid([["sum", "wanted", ""], *rows])

    def views(self, run: Run) -> Mapping[str, View]:
        return {"data": partial(self.show_data, run)}

"""The LSTM adder: it learns two-digit addition from text alone."""

import re
from collections.abc import Callable

from tutor.core.formatting import percent, tick
from tutor.core.replies import Facts, Grid, Prose, Refusal, Reply
from tutor.core.run import Array, Options, Run
from tutor.models import sums
from tutor.models.adder.data import LENGTH, all_sums, question, same_answer
from tutor.models.characters import decode, encode
from tutor.models.examples import Examples
from tutor.models.model import Forward, Marker
from tutor.models.options import basics, choice, sequence_batch, whole
from tutor.models.sequences import LEGEND, Adding, Row, choice_rows, gate_rows, one_hot_remark
from tutor.training import trace
from tutor.training.plan import Blueprint, Recipe

EPOCH = 900_000  # Examples, in the classic recipe.


class Adder(Adding):
    name = "adder"
    summary = "two LSTM layers that add numbers from 0 to 99, as text"
    rank = 40
    example = "57+8="
    options = (
        choice("recipe", "tuned training, or the slow classic one", "fast", "classic"),
        choice("pad", "write 57+8 as 57+08, so that the digits line up", "on", "off"),
        whole("units", 18, 1, 128, "units in each LSTM layer", 8, 32),
        sequence_batch(48),
        *basics(steps=7000, rate=0.02),
    )
    next_try = "ask 57+8="

    def presets(self, given: Options) -> Options:
        classic = {"pad": "off", "batch": 100, "lr": 0.001, "steps": 2 * EPOCH // 100}
        return classic if given.get("recipe") == "classic" else {}

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return all_sums, {"pad": options["pad"]}

    def blueprint(self, options: Options) -> Blueprint:
        arguments = {"units": options["units"], "classic": options["recipe"] == "classic"}
        return super().blueprint(options)._replace(arguments=arguments)

    def recipe(self, options: Options) -> Recipe:
        recipe = super().recipe(options)
        if options["recipe"] == "fast":
            return recipe
        reports = [round(epochs * EPOCH / options["batch"]) for epochs in (0.02, 0.2, 2)]
        return recipe._replace(decay=False, reports=reports)

    def marker(self, options: Options) -> Marker:
        return same_answer

    def describe(self, options: Options) -> str:
        return f"two LSTM layers of {options['units']}"

    def milestone(self, run: Run) -> Reply:
        x, y, held, _ = self.examples(run.options)
        share = same_answer(x[held], y[held], trace.outputs(run, x[held])).mean()
        epochs = run.summary.steps * run.options["batch"] / EPOCH
        yield Prose(f"After {epochs:.2g} epochs: {percent(share)} of the held-out sums right.")

    def recognises(self, text: str) -> bool:
        return sums.looks_like_arithmetic(text) and bool(
            re.fullmatch(r"\d\d?\+\d\d?", sums.read(text))
        )

    def read(self, options: Options, text: str) -> tuple[str, str, str]:
        """The two operands, and the text that the network reads."""
        a, b = sums.read_addition(text, self.name)
        if max(len(a), len(b)) > 2:
            raise Refusal("adder has room for numbers up to 99.", f"ask columns {a}+{b}=")
        return a, b, question(int(a), int(b), options["pad"])

    def spell(self, options: Options, output: Array, expression: str) -> str:
        a, b = map(int, expression.split("+"))
        written = decode(output[len(question(a, b, options["pad"])) :])
        form = r"\d{3}\.*" if options["pad"] == "on" else r"(0|[1-9]\d*)\.*"
        return str(int(written.rstrip("."))) if re.fullmatch(form, written) else written

    def ask(self, run: Run, text: str, forward: Forward) -> Reply:
        a, b, asked = self.read(run.options, text)
        x = encode([asked], LENGTH)
        output = forward(x)[0]
        answer, wanted = self.spell(run.options, output, f"{a}+{b}"), str(int(a) + int(b))
        correction = "" if answer == wanted else f"   It should be {wanted}."
        yield Prose(f"{a}+{b}={answer} {tick(answer == wanted)}{correction}", "bold")
        yield Prose(self.provenance(run, x, "sum"))
        reads: Row = ["reads", *asked.ljust(LENGTH, ".")]
        yield Grid([reads, *choice_rows(output, len(asked), ranks=1)], header=False)
        yield Prose(f"{sums.carry_remark(a, b)} `why` shows the gates.")
        yield Facts({"answer": answer, "right": answer == wanted})

    def why(self, run: Run, text: str) -> Reply:
        a, b, asked = self.read(run.options, text)
        x = encode([asked], LENGTH)
        _, first, second, last = trace.trace(run, x)
        output = last["output"][0]
        yield Prose(
            f"{a}+{b}={self.spell(run.options, output, f'{a}+{b}')}   in {run.name}", "bold"
        )
        yield one_hot_remark(asked[0])
        rows: list[Row] = [
            ["reads", *asked.ljust(LENGTH, ".")],
            ["its 1 is in slot", *(str(slot + 1) for slot in x[0].argmax(axis=1))],
            *gate_rows("lstm_1", first),
            *gate_rows("lstm_2", second),
            *choice_rows(output),
        ]
        yield Grid(rows, gap=1)
        yield LEGEND


MODELS = (Adder(),)

"""FizzBuzz, where the features decide how hard the learning is."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tutor.core import text_input
from tutor.core.formatting import decimal, sureness, tick
from tutor.core.replies import Block, Facts, Grid, Prose, Refusal, Reply
from tutor.core.run import Array, Options, Run
from tutor.models import losses, neurons
from tutor.models.examples import Examples
from tutor.models.fizzbuzz.data import CLASSES, chosen_class, encode, game, same_class, true_class
from tutor.models.model import Forward, Marker, Model, View
from tutor.models.options import basics, batch, choice, number, whole
from tutor.training import trace
from tutor.training.plan import Blueprint, Recipe

LONGEST_RANGE = 10_000
FEATURES = {
    "divisible": ["divisible by 3", "divisible by 5"],
    "raw": ["number / 1000"],
    "bits": [f"{2**place}s" for place in range(9, -1, -1)],
}


def word(number: int, kind: int) -> str:
    return str(number) if CLASSES[kind] == "number" else CLASSES[kind]


def words(numbers: Array, kinds: Array) -> list[str]:
    return [word(n, kind) for n, kind in zip(numbers, kinds, strict=True)]


def is_range(text: str) -> bool:
    return bool(re.search(r"\.\.|-|to", text.casefold()))


def recital(numbers: Array, outputs: Array) -> Prose:
    """The answers in a row, with the wanted one after each that is wrong."""
    kinds = chosen_class(outputs)
    pairs = zip(words(numbers, kinds), words(numbers, true_class(numbers)), strict=True)
    return Prose(" ".join(got if got == wanted else f"{got}✗({wanted})" for got, wanted in pairs))


class FizzBuzz(Model):
    name = "fizzbuzz"
    summary = "fizz for multiples of 3, buzz for 5, fizzbuzz for both"
    rank = 20
    example = "15"
    options = (
        choice("features", "how a number is shown to the network", *FEATURES),
        whole("hidden", 4, 1, 1024, "units in the hidden layer", 100, 512),
        number("decay", 0.1, 0, 1, "weight decay, for features=bits", 0),
        batch(0),
        *basics(steps=30, rate=0.1),
    )
    goal = 0.98

    def presets(self, given: Options) -> Options:
        bits = {"hidden": 512, "batch": 128, "steps": 12_000, "lr": 0.02}
        return bits if given.get("features") == "bits" else {}

    def check(self, options: Options) -> None:
        if options["features"] != "bits" and (options["batch"] or options["decay"] != 0.1):
            raise Refusal(
                "`batch` and `decay` go with `features=bits`. The three filters learn by Rprop, "
                "which takes every example at each step and has no decay."
            )

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return game, {"features": options["features"]}

    def identities(self, examples: Examples) -> Array:
        return examples.names[:, None].astype("<i8")

    def blueprint(self, options: Options) -> Blueprint:
        module, hidden = super().blueprint(options).module, options["hidden"]
        if options["features"] == "bits":
            return Blueprint(module, {"hidden": hidden, "decay": options["decay"]})
        inputs = len(FEATURES[options["features"]])
        return Blueprint(module, {"inputs": inputs, "hidden": hidden}, "filters")

    def recipe(self, options: Options) -> Recipe:
        bits = options["features"] == "bits"
        return super().recipe(options)._replace(decay=bits, xla=bits, stop_at_zero=not bits)

    def marker(self, options: Options) -> Marker:
        return same_class

    def loss(self, options: Options) -> Callable[[Array, Array], float]:
        return losses.choice_loss if options["features"] == "bits" else losses.squared_error

    def describe(self, options: Options) -> str:
        if options["features"] == "bits":
            return f"{options['hidden']} ReLU units on ten bits"
        return f"three {len(FEATURES[options['features']])}-{options['hidden']}-1 filters"

    def input_names(self, run: Run) -> Sequence[str]:
        return FEATURES[run.options["features"]]

    def case(self, options: Options, name: Any, y: Array, output: Array) -> tuple[str, str, str]:
        wanted, got = (word(name, chosen_class(row[None])[0]) for row in (y, output))
        return str(name), wanted, got

    def groups(self, options: Options, examples: Examples) -> Mapping[str, Sequence[str]]:
        return {"class": [CLASSES[kind] for kind in true_class(examples.names)]}

    def remedy(self, run: Run, diagnosis: str) -> str | None:
        if run.options["features"] == "raw":
            return "train fizzbuzz features=bits"
        if diagnosis == "solved":
            bits = run.options["features"] == "bits"
            return "why fizzbuzz 15" if bits else "train fizzbuzz features=raw"
        return "train fizzbuzz features=bits" if diagnosis == "memorised" else None

    def read(self, options: Options, text: str) -> Array:
        largest = 1023 if options["features"] == "bits" else 10**9
        ends = re.split(r" ?(?:\.{2,3}|(?<=[\d ])-|to) ?", text.casefold().rstrip("=? "))
        values = [v for end in ends if (v := text_input.number(end)) and v % 1 == 0 and v > 0]
        if len(values) != len(ends) or len(ends) > 2 or values[0] > values[-1]:
            raise Refusal(
                "fizzbuzz needs a whole number from 1 up, or a rising range. "
                "For example: `ask fizzbuzz 15` or `ask fizzbuzz 1..40`."
            )
        if values[-1] - values[0] >= LONGEST_RANGE:
            raise Refusal(f"A range holds at most {LONGEST_RANGE:,} numbers.", "ask fizzbuzz 1..40")
        if values[-1] > largest:
            raise Refusal(f"With features={options['features']} the largest number is {largest:,}.")
        return np.arange(int(values[0]), int(values[-1]) + 1)

    def votes(self, outputs: Array) -> Reply:
        kind = CLASSES[chosen_class(outputs)[0]]
        names = CLASSES[: outputs.shape[1]]
        if len(names) == 4:
            yield Grid([["class", *names], ["chance", *(f"{v:.3f}" for v in outputs[0])]])
            yield Prose(f"The likeliest class wins: {kind}.")
            return
        yield Grid([["filter", *names], ["vote", *(f"{v:.3f}" for v in outputs[0])]])
        if kind == "number":
            yield Prose("No filter votes above 0.5, so the answer is the number itself.")
        else:
            yield Prose(f"The first filter to vote above 0.5 wins: {kind}.")

    def ask(self, run: Run, text: str, forward: Forward) -> Reply:
        numbers = self.read(run.options, text)
        outputs = forward(encode(numbers, run.options["features"]))
        kinds, wanted = chosen_class(outputs), true_class(numbers)
        said, right = words(numbers, kinds), int((kinds == wanted).sum())
        if is_range(text):
            yield Prose(f"{right:,} of {len(numbers):,} right, by {run.name}.", "bold")
            yield recital(numbers, outputs)
            yield Facts({"answer": said, "right": right == len(numbers)})
            return
        votes, kind = outputs[0], kinds[0]
        sure = votes[kind] if kind < len(votes) else 1 - votes.max()
        yield Prose(f"{numbers[0]} → {said[0]} {tick(bool(right))}   {sureness(sure)} sure", "bold")
        correction = "" if right else f"It should be {word(numbers[0], wanted[0])}. "
        yield Prose(correction + self.provenance(run, numbers[:, None].astype("<i8"), "number"))
        yield from self.votes(outputs)
        yield Facts({"answer": said[0], "right": bool(right)})

    def why(self, run: Run, text: str) -> Reply:
        numbers, features = self.read(run.options, text)[:1], run.options["features"]
        x = encode(numbers, features)
        outputs = trace.outputs(run, x)
        kind = chosen_class(outputs)[0]
        yield Prose(f"{numbers[0]} → {word(numbers[0], kind)}   in {run.name}", "bold")
        yield from [Prose("Of a range, `why` takes the first number.", "dim")] * is_range(text)
        yield Grid([["feature", *FEATURES[features]], ["value", *map(decimal, x[0])]])
        if features == "bits":
            units = trace.trace(run, x)[1]["output"][0]
            yield Prose(f"{(units > 0).sum()} of the {len(units)} units answer above 0.")
            kernel, bias = run.weights[2:]
            names = [f"unit {unit + 1}" for unit in range(len(units))]
            yield neurons.terms(names, units, kernel[:, kind], bias[kind])
        else:
            walk = dict(zip((layer.name for layer in run.layers), trace.trace(run, x), strict=True))
            rows = [["filter", "its hidden units answer", "weighted sum", "sigmoid"]]
            for name in CLASSES[:3]:
                units = " ".join(f"{value:.2f}" for value in walk[name]["input"][0, :6])
                rows.append(
                    [name, units, *(decimal(walk[name][v][0, 0]) for v in ("sum", "output"))]
                )
            yield Grid(rows)
        yield from self.votes(outputs)

    def glimpse(self, run: Run) -> Sequence[Block]:
        numbers = np.arange(1, 41)
        return [recital(numbers, trace.outputs(run, encode(numbers, run.options["features"])))]

    def show_data(self, run: Run) -> Reply:
        features, numbers = run.options["features"], np.arange(9, 19)
        _, _, held_out, known = self.examples(run.options)
        spans = [f"{part.min()} to {part.max()}" for part in (known[~held_out], known[held_out])]
        yield Prose(f"{run.name} trains on {spans[0]} and is tested on {spans[1]}. It sees:")
        rows = zip(numbers, encode(numbers, features), true_class(numbers), strict=True)
        body = [[str(n), *map(decimal, x), CLASSES[kind]] for n, x, kind in rows]
        yield Grid([["number", *FEATURES[features], "wanted"], *body])

    def views(self, run: Run) -> Mapping[str, View]:
        return {"data": partial(self.show_data, run)}


MODELS = (FizzBuzz(),)

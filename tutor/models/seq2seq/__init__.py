"""Sequence to sequence: read a whole expression, then write its value."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np

from tutor.core.formatting import tick
from tutor.core.replies import Facts, Grid, Prose, Refusal, Reply
from tutor.core.run import Array, Options, Run
from tutor.models import sums
from tutor.models.characters import ALPHABET, decode
from tutor.models.examples import Examples
from tutor.models.model import Forward
from tutor.models.options import Option, basics, choice, sequence_batch, whole
from tutor.models.seq2seq.data import (
    OPERATIONS,
    Form,
    every_expression,
    expressions,
    upper_bound,
    write_alone,
)
from tutor.models.sequences import LEGEND, Adding, choice_rows, gate_rows, one_hot_remark
from tutor.training import trace
from tutor.training.plan import Blueprint, Recipe

MOST_DIGITS, DEEPEST, USUAL_SUMS = 9, 3, 50_000


def read_ops(text: str) -> str | None:
    signs = set(text.replace("x", "*")) - set(", ")
    return (
        "".join(s for s in OPERATIONS if s in signs) if signs and signs <= {*OPERATIONS} else None
    )


def form_of(options: Options) -> Form:
    return Form(*(options[name] for name in Form._fields))


@cache
def existing(form: Form) -> int:
    """How many different expressions there are; exact wherever it could be too few."""
    if "/" in form.ops and upper_bound(form) <= 400_000:
        return sum(1 for _ in every_expression(form))
    return upper_bound(form)


def value_of(expression: str) -> int:
    """Python's answer, for marking. Also refuses any shape that the data never has."""
    number, inner = r"(\d+)", r"(\d+|\(.+\))"
    shapes = (rf"{inner}([-+*/]){number}", rf"{number}([-+*/]){inner}")
    parts = next(filter(None, (re.fullmatch(shape, expression) for shape in shapes)), None)
    if not parts or expression.count("(") > DEEPEST:
        raise Refusal(
            "With several signs, brackets must show the order, and each step adds one plain "
            f"number, at most {DEEPEST} brackets deep. For example: `ask (1+2)+3=`."
        )
    left, right = (int(p) if p.isdigit() else value_of(p[1:-1]) for p in (parts[1], parts[3]))
    if parts[2] == "/" and right == 0:
        raise Refusal("That divides by zero, which has no answer. For example: `ask 12/3=`.")
    return int(OPERATIONS[parts[2]](left, right))


class Seq2seq(Adding):
    name = "seq2seq"
    summary = "an encoder and a decoder for longer sums, other signs and brackets"
    rank = 42
    example = "535+61="
    options = (
        whole("digits", 3, 1, MOST_DIGITS, "the longest number in an expression", 2, 5),
        Option("ops", "+", "the signs to learn", "any of +-*/", read_ops, ("+-", "*"), commas=True),
        whole("nest", 0, 0, DEEPEST, "how deep brackets go", 1, 2),
        choice("reverse", "read and write from the last character to the first", "on", "off"),
        choice("pad", "fill numbers with zeros, so that the digits line up", "on", "off"),
        choice("teacher", "in training, show it the previous right character", "off", "on"),
        choice("curriculum", "start on the short expressions", "off", "on"),
        whole("sums", USUAL_SUMS, 20, 100_000, "different expressions; a tenth is held out", 1000),
        whole("units", 48, 1, 256, "units in the encoder, and in the decoder", 16, 128),
        sequence_batch(64),
        *basics(steps=6000, rate=0.02),
    )
    most_scored = 5000
    next_try = "ask seq2seq 535+61="

    def presets(self, given: Options) -> Options:
        return {
            "sums": min(
                USUAL_SUMS,
                existing(form_of({**{o.name: o.default for o in self.options}, **given})),
            )
        }

    def check(self, options: Options) -> None:
        if options["sums"] > (most := existing(form_of(options))):
            raise Refusal(
                f"With these digits, signs and brackets only {most:,} different sums exist, so "
                f"`sums` can be at most {most:,}."
            )

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        return expressions, {"sums": options["sums"], **form_of(options)._asdict()}

    def identities(self, examples: Examples) -> Array:
        return examples.names.astype("S64")[:, None]

    def blueprint(self, options: Options) -> Blueprint:
        form = form_of(options)
        arguments = {
            "question_length": form.question_length,
            "answer_length": form.answer_length,
            "units": options["units"],
            "teacher": form.teacher == "on",
        }
        return super().blueprint(options)._replace(arguments=arguments)

    def recipe(self, options: Options) -> Recipe:
        order = "curriculum" if options["curriculum"] == "on" else "random"
        return super().recipe(options)._replace(order=order)

    def writer(self, options: Options) -> Callable[[Forward, Array], Array] | None:
        return write_alone if options["teacher"] == "on" else None

    def describe(self, options: Options) -> str:
        return f"an encoder and a decoder of {options['units']}"

    def introduce(self, options: Options) -> Reply:
        if options["digits"] > 3 or options["nest"] or set(options["ops"]) & set("*/"):
            yield Prose("This is a hard setting: it may score badly without more steps and units.")

    def remedy(self, run: Run, diagnosis: str) -> str | None:
        if diagnosis == "solved":
            _, _, held_out, names = self.examples(run.options)
            return f"ask seq2seq {names[held_out][-1]}="
        for trick in ("reverse", "pad"):
            if run.options[trick] == "off" and diagnosis in ("stalled", "improving"):
                return self.command(run.options, **{trick: "on"})
        return "mistakes seq2seq" if diagnosis == "stalled" else None

    def spell(self, options: Options, output: Array, expression: str) -> str:
        form, written = form_of(options), decode(output)
        text = form.turned(written.rstrip("."))
        well_formed = re.fullmatch(r"-?\d+", text) and form.answer(int(text)) == written.rstrip(".")
        return str(int(text)) if well_formed else form.turned(written)

    def recognises(self, text: str) -> bool:
        return sums.looks_like_arithmetic(text)

    def needs(self, text: str) -> Options:
        """The least options that cover an expression."""
        expression = sums.read(text)
        value_of(expression)
        digits = max(map(len, sums.operands(expression)))
        if digits > MOST_DIGITS:
            raise Refusal(f"seq2seq takes numbers of up to {MOST_DIGITS} digits.")
        ops = read_ops(re.sub(r"[\d()]", "", expression))
        return {"digits": digits, "ops": ops, "nest": expression.count("(")}

    def covers(self, options: Options, text: str) -> bool:
        needs = self.needs(text)
        fits = all(needs[name] <= options[name] for name in ("digits", "nest"))
        return fits and set(needs["ops"]) <= set(options["ops"])

    def read(self, run: Run, text: str) -> tuple[str, Array]:
        expression, form = sums.read(text), form_of(run.options)
        if not self.covers(run.options, text):
            needs = dict(self.needs(text))
            if not set(needs["ops"]) & set("*/"):  # One digit gives too few sums to learn a rule.
                needs["digits"] = max(2, needs["digits"])
            raise Refusal(
                f"No run of seq2seq has learned expressions like {expression} yet.",
                self.command(self.settle(needs)),
            )
        nothing = np.zeros((1, form.answer_length, len(ALPHABET)), np.uint8)
        return expression, form.inputs([expression], nothing)

    def ask(self, run: Run, text: str, forward: Forward) -> Reply:
        expression, x = self.read(run, text)
        form, output = form_of(run.options), self.answers(run.options, forward, x)[0]
        answer, wanted = self.spell(run.options, output, expression), str(value_of(expression))
        correction = "" if answer == wanted else f"   It should be {wanted}."
        yield Prose(f"{expression}={answer} {tick(answer == wanted)}{correction}", "bold")
        yield Prose(self.provenance(run, np.array([[expression]], "S64"), "sum"))
        yield Grid(choice_rows(output, ranks=1), header=False)
        backwards = ", both backwards" if form.reverse == "on" else ""
        rounding = " Division rounds down." if "/" in expression else ""
        yield Prose(
            f"It read {form.question(expression)} and wrote {decode(output)}{backwards}.{rounding} "
            "`why` shows the gates."
        )
        yield Facts({"answer": answer, "right": answer == wanted})

    def why(self, run: Run, text: str) -> Reply:
        expression, x = self.read(run, text)
        form, walks = form_of(run.options), []

        def forward(x: Array) -> Array:
            walks.append(trace.trace(run, x))
            return walks[-1][-1]["output"]

        output = self.answers(run.options, forward, x)[0]
        values = dict(zip((layer.name for layer in run.layers), walks[-1], strict=True))
        yield Prose(f"{expression}={self.spell(run.options, output, '')}   in {run.name}", "bold")
        asked = form.question(expression)
        yield one_hot_remark(asked[0])
        gap = int(len(asked) < 20)
        yield Grid([["reads", *asked], *gate_rows("encoder", values["encoder"])], gap=gap)
        yield Grid([*gate_rows("decoder", values["decoder"]), *choice_rows(output)], False, gap=1)
        yield LEGEND


MODELS = (Seq2seq(),)

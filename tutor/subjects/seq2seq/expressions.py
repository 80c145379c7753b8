"""Random expressions with their values. Division rounds down."""

import itertools
import operator
import random
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tutor.datasets.characters import encode
from tutor.datasets.dataset import Arrays, hold_out

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}
Expression = tuple[str, int]


class Form(NamedTuple):
    """How expressions are made, and how they are written for the network."""

    digits: int
    ops: str
    nest: int
    pad: str
    reverse: str
    teacher: str

    @property
    def question_length(self) -> int:
        return (self.nest + 2) * self.digits + (self.nest + 1) + 2 * self.nest

    @property
    def answer_length(self) -> int:
        operands, top = self.nest + 2, 10**self.digits - 1
        largest = top**operands if "*" in self.ops else top * operands
        return len(str(largest)) + ("-" in self.ops)

    def turned(self, text: str) -> str:
        return text[::-1] if self.reverse == "on" else text

    def question(self, expression: str) -> str:
        if self.pad == "on":
            expression = re.sub(r"\d+", lambda number: number[0].zfill(self.digits), expression)
        return self.turned(expression.ljust(self.question_length, "."))

    def answer(self, value: int) -> str:
        return self.turned(str(value).zfill(self.answer_length if self.pad == "on" else 1))

    def inputs(self, expressions: list[str], y: np.ndarray) -> np.ndarray:
        x = encode([self.question(each) for each in expressions], self.question_length)
        if self.teacher == "off":
            return x
        # After the question comes the answer, one place late: what the decoder wrote last.
        return np.concatenate([x, np.zeros_like(y[:, :1]), y[:, :-1]], axis=1)


def joined(inner: Expression, sign: str, number: int, inner_first: bool) -> Expression | None:
    text = inner[0] if inner[0].isdigit() else f"({inner[0]})"
    operands = [(text, inner[1]), (str(number), number)]
    (left, a), (right, b) = operands if inner_first else operands[::-1]
    return None if sign == "/" and b == 0 else (left + sign + right, OPERATIONS[sign](a, b))


def upper_bound(form: Form) -> int:
    numbers = int(10**form.digits)
    each = numbers * len(form.ops)
    return sum(numbers * each * (2 * each) ** depth for depth in range(form.nest + 1))


def every_expression(form: Form) -> Iterator[Expression]:
    numbers = range(10**form.digits)
    level = [(str(number), number) for number in numbers]
    for depth in range(form.nest + 1):
        choices = itertools.product(level, form.ops, numbers, [True, False] if depth else [True])
        level = list(filter(None, itertools.starmap(joined, choices)))
        yield from level


def random_expressions(form: Form, count: int) -> list[Expression]:
    dice = random.Random(1)
    if upper_bound(form) <= 400_000:
        every = list(every_expression(form))
        return dice.sample(every, min(count, len(every)))

    def number() -> int:  # The length is drawn first, or short numbers would hardly occur.
        return int(dice.random() * 10 ** (1 + int(dice.random() * form.digits)))

    found: dict[str, int] = {}
    while len(found) < count:
        first = number()
        made: Expression | None = str(first), first
        for _ in range(1 + int(dice.random() * (form.nest + 1))):
            made = made and joined(made, dice.choice(form.ops), number(), dice.random() < 0.5)
        if made:
            found[made[0]] = made[1]
    return list(found.items())


def expressions(
    sums: int, digits: int, ops: str, nest: int, pad: str, reverse: str, teacher: str
) -> Arrays:
    form = Form(digits, ops, nest, pad, reverse, teacher)
    # Short expressions come first, for a curriculum to start on.
    made = sorted(random_expressions(form, sums), key=lambda expression: len(expression[0]))
    texts = [text for text, _ in made]
    y = encode([form.answer(value) for _, value in made], form.answer_length)
    return form.inputs(texts, y), y, hold_out(len(made), 0.1), np.array(texts)

"""Marks typed answers by what they mean. A line without an answer's form isn't marked at all."""

import ast
import codeop
import math
import re
import warnings
from typing import NamedTuple

from tutor.core import text_input
from tutor.course.lesson import Task

LETTERS = "abcdefgh"
PREAMBLE = re.compile(
    r"^((i think|i guess|i'd say|maybe|my answer is|the answer is|answer|it'?s|it is|option|"
    r"about|around|roughly|approx(imately)?\.?)[: ]+|[~≈] ?)+"
)
NUMBER_WORDS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]


class Verdict(NamedTuple):
    right: bool
    reply: str = ""


def plain(text: str) -> str:
    text = text_input.unquoted(text_input.tidy(text).casefold().rstrip(".!。 "))
    return PREAMBLE.sub("", text.replace("`", ""))


def arithmetic(text: str) -> float | None:
    """The value of `2*8*18*18 + 342`, for a learner who shows the working."""

    def value(node: ast.expr) -> float:
        match node:
            case ast.Constant(int(number) | float(number)):
                return float(number)
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
                return value(left) + value(right) * (1 if isinstance(sign, ast.Add) else -1)
            case ast.BinOp(left, ast.Mult(), right):
                return value(left) * value(right)
            case ast.BinOp(left, ast.Div(), right):
                return value(left) / value(right)
            case ast.BinOp(left, ast.Pow(), right):
                return math.pow(value(left), value(right))
        raise ValueError

    if not re.fullmatch(r"[\d .+*/^()x-]{1,100}", text) or re.search(r"[\d.)] ?\(", text):
        return None
    try:
        return value(ast.parse(text.replace("^", "**").replace("x", " * "), mode="eval").body)
    except (SyntaxError, ValueError, ArithmeticError):
        return None


def numbers(text: str) -> list[float]:
    """What a numeric answer can mean, with or without a name in front or a unit behind."""
    text = re.sub(r"^[^\W\d]\w{0,9} ?= ?", "", plain(text))
    text = re.sub(r"(?<=[\d%]) ?cm$|(?<=[\d%]) (?!percent)[^\W\d]{2,}$", "", text)
    if negative := re.fullmatch(r"(?:minus|negative) (\S+)", text):
        return [-value for value in numbers(negative[1])]
    if text in NUMBER_WORDS:
        return [NUMBER_WORDS.index(text)]
    if share := re.fullmatch(r"(\d+) (?:out )?of (\d+)", text):
        return [float(share[1]), *text_input.readings(f"{share[1]}/{share[2]}")]
    return [0.5] if text in ("half", "a half") else text_input.readings(text)


def near(values: list[float], wanted: float, tolerance: float) -> bool:
    return any(abs(value - wanted) <= tolerance + 1e-9 * max(1, abs(wanted)) for value in values)


def grade_number(task: Task, text: str) -> Verdict | None:
    values = numbers(text)
    worked = arithmetic(plain(text))
    for answer in sorted(task.answers, key=lambda answer: not answer.right):
        wanted, as_percent = text_input.readings(answer.text)[0], []
        if answer.text.endswith("%") and "%" not in text:
            as_percent = [value / 100 for value in values]
        # A plain sum that isn't the answer is an `ask`, never a mistake.
        shown = [worked] if worked is not None and answer.right else []
        if near(values + as_percent + shown, wanted, task.tolerance):
            return Verdict(answer.right, answer.reply)
    if worked is not None and not values and re.search(r"[*x^]", text):
        return Verdict(False, f"That comes to {worked:,.6g}.")
    return Verdict(False) if values else None


def picked(task: Task, text: str) -> set[int] | None:
    """The options that a line names: by their words, their letters or their numbers."""
    options = [plain(answer.text) for answer in task.answers]
    values = [text_input.number(option) for option in options]
    letters = LETTERS[: len(options)]

    def one(word: str, in_a_list: bool = False) -> int | None:
        if word in options:
            return options.index(word)
        if f"the {word}" in options and len(word) > 1:
            return options.index(f"the {word}")
        if (value := text_input.number(word)) is not None and value in values:
            return values.index(value)
        if (label := re.fullmatch(r"\(?([a-h])(?:[).:] ?(.*))?", word)) and label[1] in letters:
            return letters.index(label[1])
        starts = [
            i for i, option in enumerate(options) if re.match(rf"{re.escape(word)}\b", option)
        ]
        if len(starts) == 1 and (in_a_list or word in ("yes", "no") or word.isdecimal()):
            return starts[0]
        # Where the options start with numbers, a number can't also mean a place in the list.
        if word in [*"12345678"[: len(options)]] and not any(o[:1].isdigit() for o in options):
            return int(word) - 1
        return None

    text = plain(text)
    if (whole := one(text)) is not None:
        return {whole}
    if task.kind == "choices" and text in ("all", "all of them"):
        return set(range(len(options)))
    words = [word for word in re.split(r" ?[,;&] ?(?:and )?| and | ", text) if word]
    if task.kind == "choices" and len(set(text)) == len(text) and set(text) <= set(letters):
        words = list(text)
    chosen = [one(word, len(words) > 1) for word in words]
    return (
        {index for index in chosen if index is not None} if chosen and None not in chosen else None
    )


def grade_choice(task: Task, text: str) -> Verdict | None:
    chosen = picked(task, text)
    if chosen is None or (task.kind == "choice" and len(chosen) > 1):
        return None
    wrong = [task.answers[i] for i in sorted(chosen) if not task.answers[i].right]
    if wrong:
        return Verdict(False, wrong[0].reply)
    if len(chosen) < len(task.right):
        return Verdict(False, "What you picked is right, but there is more. Give all the letters.")
    return Verdict(True)


def starts_code(line: str) -> bool:
    start = r"def \w+ ?\(|import \w|from [\w.]+ import |\w+ ?= ?lambda\b|#|return (?!seq)[^?]+$"
    return bool(re.match(start, line.lstrip()))


def is_complete(source: str) -> bool:
    """Whether Python's own prompt would run this, or complain, instead of waiting for more."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return codeop.compile_command(source) is not None
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        return True


def word_key(text: str) -> str:
    text = re.sub(r"^(the|an?) ", "", plain(text))
    return re.sub(r"[\W_]+", "", text).removesuffix("s") or text


def grade_word(task: Task, text: str) -> Verdict | None:
    known = {word_key(answer.text): answer for answer in task.answers[::-1]}
    word = word_key(text)
    if word not in known and len(word) > 4:
        word = text_input.closest(word, known) or word
    if word in known:
        return Verdict(known[word].right, known[word].reply)
    return Verdict(False) if re.fullmatch(r"((the|an?) )?[\w-]+", plain(text)) else None


def grade(task: Task, text: str) -> Verdict | None:
    graders = {"choice": grade_choice, "choices": grade_choice, "number": grade_number}
    grader = {**graders, "word": grade_word}.get(task.kind)
    return grader(task, text) if grader else None

"""Reads what a `train` line asks for: a model or a file, and each run's options."""

import itertools
import math
import os
import re
from pathlib import Path

from tutor.conversation.session import Session
from tutor.core import text_input
from tutor.core.replies import Refusal
from tutor.core.run import Options
from tutor.models.model import Model
from tutor.models.options import MOST_RUNS, lookup

FILE = re.compile(
    r"""["“‘']([^"”’']+)["”’']|(.+?\.(?:csv|tsv|tab|txt|dat|data|xlsx?|ods))(?= |$)""", re.I
)


def as_path(text: str) -> Path:
    """A path as typed, or as a terminal pastes it when a file is dropped in."""
    try:
        return Path(text_input.unquoted(text).replace("\\ ", " ").replace("\0", "")).expanduser()
    except RuntimeError:
        raise Refusal(f"There is no home folder for {text[:40]}. Give the full path.") from None


def subject(session: Session, text: str) -> tuple[Model, str]:
    """The model or file that the line starts with, and the rest of the line."""
    word, _, rest = text_input.tidy(text).partition(" ")
    if not word:
        raise Refusal("`train` needs a model, or a CSV file. `models` lists them.", "train xor")
    model = session.lab.find(word)
    if file := FILE.match(text):
        path = as_path(file[1] or file[2])
        if not model or os.path.lexists(path):  # `train iris data.csv` can mean either.
            return session.lab.open_table(path), text_input.tidy(text[file.end() :])
    if re.search(r"[/\\.]\w", word) and "=" not in word:
        return session.lab.open_table(as_path(text.split()[0])), rest
    return model or session.lab.model(word), rest


def plans(model: Model, text: str) -> tuple[list[Options], list[str]]:
    """The options of every run asked for, and the names of those that vary."""
    front, given = text_input.assignments(text)
    if front:
        example = model.options[0].example()
        raise Refusal(f"Options are written as name=value, not as '{front[:40]}'. {example}")
    declared = lookup(model.options, given, model.name)
    lists = {o.name: o.read_several(t) for o, t in zip(declared, given.values(), strict=True)}
    if (count := math.prod(map(len, lists.values()))) > MOST_RUNS:
        raise Refusal(
            f"That makes {count:,} runs, and the limit is {MOST_RUNS}. List fewer values."
        )
    combinations = itertools.product(*lists.values())
    every = [model.settle(dict(zip(lists, values, strict=True))) for values in combinations]
    for options in every:
        model.check(options)
    return every, [name for name, values in lists.items() if len(values) > 1]

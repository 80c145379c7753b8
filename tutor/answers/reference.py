"""The glossary and the FAQ: entries of a heading, other wordings, an answer and a command."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tutor.core.replies import Refusal
from tutor.course.folder import read_text

LONGEST_ANSWER = 650


class Passage(NamedTuple):
    title: str
    text: str
    source: str
    command: str = ""
    wordings: Sequence[str] = ()
    lesson: str = ""
    line: int = 0


def entries(path: Path) -> list[Passage]:
    found, line = [], 1
    for section in re.split(r"^(?=##? )", read_text(path), flags=re.MULTILINE):
        heading, _, body = section.partition("\n")
        if heading.startswith("## "):
            label = r"^(Also asked|Lesson|Try): *(.*)$"
            fields = dict(re.findall(label, body, re.MULTILINE))
            title, text = heading[3:].strip(), re.sub(label, "", body, flags=re.MULTILINE).strip()
            if not 0 < len(text) <= LONGEST_ANSWER:
                raise Refusal(f"{path}:{line}: an answer has 1 to {LONGEST_ANSWER} characters.")
            wordings = [each.strip() for each in fields.get("Also asked", "").split(";")]
            command, lesson = fields.get("Try", "").strip("` "), fields.get("Lesson", "").strip()
            source = f"{path.name}, “{title}”"
            found.append(
                Passage(title, text, source, command, [*filter(None, wordings)], lesson, line)
            )
        line += section.count("\n")
    return found

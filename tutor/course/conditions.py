"""Conditions such as `accuracy >= 0.9`, which goals and claims put on a reply's facts."""

import operator
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from tutor.core import text_input

ORDERS = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt}


def fact_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return " ".join(map(str, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


class Condition(NamedTuple):
    name: str
    relation: str
    value: str
    line: int = 0

    def __str__(self) -> str:
        return f"{self.name} {self.relation} {self.value}"

    def holds(self, facts: Mapping[str, Any]) -> bool:
        if facts.get(self.name) is None:
            return False
        actual, wanted = (
            text_input.tidy(t).casefold() for t in (fact_text(facts[self.name]), self.value)
        )
        if self.relation == "has":
            return wanted in actual
        a, b = text_input.number(actual), text_input.number(wanted)
        if self.relation in ("=", "!="):
            return (actual == wanted or (a is not None and a == b)) == (self.relation == "=")
        if a is None or b is None:
            return False
        if self.relation == "~":  # Equal to as many decimals as are written.
            return abs(a - b) <= 0.5000001 * 0.1 ** len(wanted.partition(".")[2])
        return bool(ORDERS[self.relation](a, b))


def read_condition(text: str, line: int) -> Condition | None:
    match = re.fullmatch(r"(\w+) ?(<=|>=|!=|[<>=~]| has ) ?(.+)", " ".join(text.split()))
    if not match or (match[2] in (*ORDERS, "~") and text_input.number(match[3]) is None):
        return None
    return Condition(match[1], match[2].strip(), match[3], line)

"""An option is declared once; its parsing, limits, help and completion all come from here."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from tutor.core import text_input
from tutor.core.replies import Refusal

MOST_RUNS = 100
# What other tools call these options.
ELSEWHERE = {
    "steps": ("epochs", "epoch", "iterations"),
    "lr": ("learning_rate", "rate", "alpha"),
    "batch": ("batch_size",),
    "hidden": ("units", "neurons", "layers"),
    "units": ("hidden", "neurons"),
    "b": ("bias",),
    "theta": ("threshold",),
    "target": ("label", "y"),
}
SWITCH = {"true": "on", "yes": "on", "1": "on", "false": "off", "no": "off", "0": "off"}


class Option(NamedTuple):
    name: str
    default: Any
    help: str
    takes: str
    parse: Callable[[str], Any]  # Gives None for a text that isn't a valid value.
    examples: Sequence[str]
    show: Callable[[Any], str] = str
    commas: bool = False  # Whether a comma belongs to one value, instead of parting several.

    def read(self, text: str) -> Any:
        value = self.parse(text.casefold())
        if value is None:
            guess = text_input.closest(text.casefold(), [e for e in self.examples if e.isalpha()])
            raise Refusal(
                f"`{self.name}` takes {self.takes}, not '{text[:40]}'. "
                + (f"Did you mean `{self.name}={guess}`?" if guess else self.example())
            )
        return value

    def example(self) -> str:
        return f"For example: `{self.name}={self.examples[0]}`." if self.examples else ""

    def read_several(self, text: str) -> list[Any]:
        """One value, a list (`0.01,1,100`) or a range (`1..20`)."""
        # Nobody lists a number with a leading zero, so 1,000 and 0,05 are single numbers.
        decimal_comma = re.fullmatch(r"0,\d+", text) and self.parse("0") is None
        if self.commas or decimal_comma or re.fullmatch(r"\d+(,\d{3})*,0\d+(,\d{3})*", text):
            return [self.read(text)]
        values = []
        for part in re.split(r" ?[,;] ?", text, maxsplit=MOST_RUNS):
            if span := re.fullmatch(r"(\d{1,12}) ?\.\.\.? ?(\d{1,12})", part):
                low, high = sorted(map(int, span.groups()))
                values += [self.read(str(n)) for n in range(low, min(high, low + MOST_RUNS) + 1)]
            else:
                values.append(self.read(part))
        if len(values) > MOST_RUNS:
            raise Refusal(f"One `train` tries at most {MOST_RUNS} values. Shorten `{self.name}=`.")
        if any(values.count(value) > 1 for value in values):
            raise Refusal(
                f"Commas list values to try in turn, and `{self.name}={text[:40]}` repeats one. "
                f"One value is {self.takes}."
            )
        return values


def whole(name: str, default: int, low: int, high: int, help: str, *examples: int) -> Option:
    def parse(text: str) -> int | None:
        value = text_input.number(text)
        return int(value) if value is not None and value % 1 == 0 and low <= value <= high else None

    takes = f"a whole number from {low:,} to {high:,}"
    return Option(name, default, help, takes, parse, [str(e) for e in (default, *examples)])


def number(
    name: str, default: float, low: float, high: float, help: str, *examples: float
) -> Option:
    def parse(text: str) -> float | None:
        fitting = [value for value in text_input.readings(text) if low <= value <= high]
        return fitting[0] if fitting else None

    def show(value: float) -> str:
        return f"{value:.8g}"

    takes = f"a number from {f'{low:.9f}'.rstrip('0').rstrip('.')} to {high:,.12g}"
    return Option(name, default, help, takes, parse, [*map(show, (default, *examples))], show)


def choice(name: str, help: str, *values: str) -> Option:
    """The first value is the default."""

    def parse(text: str) -> str | None:
        text = SWITCH.get(text, text) if "on" in values else text
        return text if text in values else None

    return Option(name, values[0], help, f"{', '.join(values[:-1])} or {values[-1]}", parse, values)


def hidden(default: Sequence[int], widest: int, deepest: int = 6) -> Option:
    def parse(text: str) -> list[int] | None:
        if text in ("0", "none"):
            return []
        parts = re.split(r" ?[x*] ?", text)
        fits = all(part.isdecimal() and len(part) < 9 and 0 < int(part) <= widest for part in parts)
        return [int(part) for part in parts] if fits and len(parts) <= deepest else None

    def show(sizes: Sequence[int]) -> str:
        return "x".join(map(str, sizes)) or "0"

    takes = f"0, or up to {deepest} layers of 1 to {widest}, like 8x8"
    examples = ("8", "0", "2", "8x8")
    return Option("hidden", list(default), "units in each layer", takes, parse, examples, show)


def batch(default: int) -> Option:
    size = whole("batch", default, 1, 1024, "examples that one step learns from")
    return size._replace(
        takes=size.takes + ", or all",
        parse=lambda text: 0 if text == "all" else size.parse(text),
        examples=("10", "1", "all"),
        show=lambda value: str(value or "all"),
    )


def sequence_batch(default: int) -> Option:
    return whole("batch", default, 1, 512, "sums that one step learns from", 16, 128)


def basics(steps: int, rate: float) -> tuple[Option, ...]:
    return (
        whole("steps", steps, 1, 200_000, "how many updates to make", max(1, steps // 10)),
        number("lr", rate, 1e-9, 1e6, "learning rate: the size of an update", rate / 10, rate * 10),
        whole("seed", 0, 0, 2**31 - 1, "fixes the random start, so a run can be repeated", 1, 2),
    )


ACTIVATION = choice("activation", "the hidden units' bend", "tanh", "relu", "sigmoid", "linear")


def lookup(options: Sequence[Option], given: Mapping[str, str], owner: str) -> list[Option]:
    """The declaration of each given name."""
    known = {text_input.key(option.name): option for option in options}
    for name in given:
        if name not in known:
            names = [option.name for option in options]
            meant = [each for each in names if name in ELSEWHERE.get(each, ())]
            raise Refusal(text_input.unknown(f"option of {owner}", name, names, *meant))
    return [known[name] for name in given]

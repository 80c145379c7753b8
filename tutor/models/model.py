"""What the tutor needs from a model. A subject's folder fills this in and lists it in MODELS."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from tutor.core.formatting import counted
from tutor.core.replies import Block, Reply
from tutor.core.run import Array, Options, Run, Summary
from tutor.models import losses, marking
from tutor.models.examples import Examples
from tutor.models.options import Option
from tutor.training.plan import Blueprint, Recipe

Forward = Callable[[Array], Array]
Marker = Callable[[Array, Array, Array], Array]
View = Callable[[], Reply]


def fingerprints(rows: Array) -> Array:
    digests = b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in rows)
    return np.frombuffer(digests, "<u8")


class Model(ABC):
    name: str
    summary: str
    example: str  # An input for `ask`.
    options: Sequence[Option]
    input_words: Sequence[str] = ()  # Others for Tab to offer there.
    rank = 100  # Its place in lists.
    goal = 0.99  # The share of right answers that counts as solved.
    most_scored = 10_000  # Of the training rows, and again of the held-out rows.
    network_options: Sequence[str] = ()  # The options that its network function takes.
    parts: Sequence[str] = ()  # For a model that is wired from others.
    textbook_weights: Sequence[float] = ()  # Shipped instead of trained ones.
    weight_names: Sequence[str] = ()  # For a model of one neuron.
    makes_its_data = True  # False if its data comes from a file, which a script can't count on.
    next_try = ""  # What to suggest once it is solved.
    _examples: tuple[Options, Examples] | None = None

    # Its options.

    def presets(self, given: Options) -> Options:
        """Defaults that depend on other options."""
        return {}

    def check(self, options: Options) -> None:
        """Refuses options that don't go together."""
        return

    def settle(self, given: Options) -> Options:
        return {**{o.name: o.default for o in self.options}, **self.presets(given), **given}

    def measured(self, options: Options) -> Options:
        """The options, plus any sizes that only the data can give."""
        return options

    def shown(self, options: Options) -> dict[str, str]:
        return {option.name: option.show(options[option.name]) for option in self.options}

    def unusual(self, options: Options) -> str:
        """The fewest name=value words that lead to these options."""
        given = wanted = {option.name: options[option.name] for option in self.options}
        for option in self.options[::-1]:
            fewer = {name: value for name, value in given.items() if name != option.name}
            if self.settle(fewer) == wanted:
                given = fewer
        return " ".join(f"{k}={v}" for k, v in self.shown(options).items() if k in given)

    def command(self, options: Options, **changes: Any) -> str:
        return f"train {self.name} {self.unusual({**options, **changes})}".strip()

    # Its data.

    @abstractmethod
    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        """The function that makes its examples, and that function's arguments."""

    def examples(self, options: Options) -> Examples:
        make, arguments = self.source(options)
        if self._examples is None or self._examples[0] != arguments:
            self._examples = arguments, make(**arguments)
        return self._examples[1]

    def identities(self, examples: Examples) -> Array:
        """What makes two rows the same input."""
        return examples.x

    def notes(self, options: Options) -> Mapping[str, Any]:
        """What a run must keep, beyond its weights, to answer without its data."""
        return {}

    # Its network and training.

    def blueprint(self, options: Options) -> Blueprint:
        arguments = {name: options[name] for name in self.network_options}
        return Blueprint(f"{type(self).__module__}.network", arguments)

    def recipe(self, options: Options) -> Recipe:
        batch = options.get("batch", 0)
        return Recipe(options["steps"], options["lr"], batch, seed=options["seed"])

    def marker(self, options: Options) -> Marker:
        return marking.same_choices

    def loss(self, options: Options) -> Callable[[Array, Array], float]:
        return losses.choice_loss

    def writer(self, options: Options) -> Callable[[Forward, Array], Array] | None:
        """For a network that needs several passes to give one answer."""
        return None

    def answers(self, options: Options, forward: Forward, x: Array) -> Array:
        write = self.writer(options)
        return write(forward, x) if write else forward(x)

    def wire(self, parts: Sequence[Run]) -> Sequence[Array]:
        """Its weights, from the runs of its `parts`."""
        return ()

    # What it says.

    @abstractmethod
    def describe(self, options: Options) -> str:
        """The network in a few words."""

    def recognises(self, text: str) -> bool:
        """Whether an `ask` that names no model is meant for this one."""
        return False

    def handover(self) -> str:
        """What to add when it answers an `ask` that didn't name it."""
        return ""

    def covers(self, options: Options, text: str) -> bool:
        """Whether a run with these options can take this input."""
        return True

    @abstractmethod
    def ask(self, run: Run, text: str, forward: Forward) -> Reply:
        """Answers from `forward`, and includes Facts with the `answer`."""

    @abstractmethod
    def why(self, run: Run, text: str) -> Reply: ...

    @abstractmethod
    def case(self, options: Options, name: Any, y: Array, output: Array) -> tuple[str, str, str]:
        """One row in words: the input, the wanted answer and the network's."""

    @abstractmethod
    def groups(self, options: Options, examples: Examples) -> Mapping[str, Sequence[str]]:
        """For each way of grouping mistakes, each row's group."""

    def input_names(self, run: Run) -> Sequence[str]:
        """For a network of Dense layers, what each of its inputs stands for."""
        return ()

    def as_table(self, options: Options) -> Sequence[Sequence[object]]:
        """Its examples as rows under a header."""
        _, y, _, names = self.examples(options)
        rows = [self.case(options, name, row, row)[:2] for name, row in zip(names, y, strict=True)]
        return [("input", "wanted"), *rows]

    def views(self, run: Run) -> Mapping[str, View]:
        """What `show` can draw, beyond what every model has."""
        return {}

    def glimpse(self, run: Run) -> Sequence[Block]:
        """A look at a run in progress."""
        return ()

    def introduce(self, options: Options) -> Reply:
        """What to say before training."""
        return iter(())

    def milestone(self, run: Run) -> Reply:
        """What to say at each of the recipe's `reports`."""
        return iter(())

    def report(self, run: Run) -> Reply:
        """A look at a finished run."""
        return iter(self.glimpse(run))

    def remedy(self, run: Run, diagnosis: str) -> str | None:
        """A better next command than the diagnosis's usual one."""
        return None

    def best_line(self, run: Run) -> int | None:
        """If the run can only draw a straight line: the most training rows that one gets right."""
        return None

    def named_weights(self, run: Run) -> dict[str, float]:
        if run.parameters != len(self.weight_names):
            return {}
        values = np.concatenate([array.ravel() for array in run.weights])
        # By way of text, so that float32's 0.7 is reported as 0.7.
        return {name: float(str(v)) for name, v in zip(self.weight_names, values, strict=True)}

    def with_weights(self, run: Run, values: Sequence[float]) -> Run:
        """A run of one neuron with these weights, the bias last, and no history."""
        kernel, bias = np.array(values[:-1], np.float32)[:, None], np.array(values[-1:], np.float32)
        # The data stays the same; how the earlier run was trained is forgotten.
        options = self.settle(
            {k: v for k, v in self.source(run.options)[1].items() if k in run.options}
        )
        return Run(self.name, Summary("set", options), run.layers, [kernel, bias])

    def provenance(self, run: Run, identity: Array, noun: str = "input") -> str:
        """Which run answered, and whether it had met the input before."""
        place = np.searchsorted(run.seen, mark := fingerprints(identity)[0])
        if not len(run.seen):
            past = "Its weights were given, not learned."
        elif place < len(run.seen) and run.seen[place] == mark:
            past = f"It saw this {noun} in training."
        else:
            past = f"It never saw this {noun} in training."
        size = counted(run.parameters, "parameter")
        return f"{run.name}: {self.describe(run.options)}, {size}. {past}"

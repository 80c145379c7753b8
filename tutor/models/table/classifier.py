"""The model that a table becomes. It answers from its run's notes, without the file."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tutor.core import text_input
from tutor.core.formatting import sureness
from tutor.core.replies import Facts, Grid, Plane, Prose, Refusal, Reply, Series
from tutor.core.run import Array, Options, Run
from tutor.models import neurons
from tutor.models.examples import Examples
from tutor.models.model import Forward, Model, View
from tutor.models.options import Option, basics, hidden, whole
from tutor.models.scoring import spread
from tutor.models.table.preparing import Prepared, listed, prepare
from tutor.models.table.queries import Query, encode, features_of, read_query
from tutor.models.table.reading import Sheet, read
from tutor.training import trace
from tutor.training.plan import Blueprint, Recipe


def read_names(text: str) -> list[str] | None:
    names = [text_input.key(name) for name in re.split("[,;]", text)]
    return list(dict.fromkeys(names)) if all(names) else None


class TableClassifier(Model):
    summary = "a classifier for your own table"
    goal = 0.95
    makes_its_data = False
    most_scored = 200_000

    def __init__(
        self, name: str, file: str, load: Callable[[str], bytes], last: Run | None
    ) -> None:
        """`file` is the digest under which `load` finds the table's bytes."""
        self.name, self.file, self.load = name, file, load
        self.last_target = last.options["target"] if last else ""
        self.example = last.notes["example"] if last else "column=value"
        self.columns: Sequence[str] = last.notes["columns"] if last else self.peek()
        self.input_words = [f"{feature.name}=" for feature in features_of(last)] if last else ()
        self.options = (
            Option(
                "target",
                "",
                "the column to predict",
                "a column's name",
                text_input.key,
                self.columns,
                commas=True,
            ),
            Option(
                "features",
                [],
                "the columns to learn from; all if not given",
                "names of columns",
                read_names,
                self.columns,
                ",".join,
                commas=True,
            ),
            hidden([], widest=128),
            whole("batch", 256, 1, 1024, "rows that one step learns from", 32),
            *basics(steps=2000, rate=0.05),
        )
        self._prepared: tuple[object, Prepared] | None = None

    def peek(self) -> Sequence[str]:
        """The columns, from the file's start alone, for Tab to offer."""
        try:
            return list(read(self.load(self.file)[:20_000].rpartition(b"\n")[0]).columns)
        except Refusal:
            return ()

    def sheet(self, file: str) -> Sheet:
        return read(self.load(file))

    def prepared(self, file: str, target: str, features: Sequence[str], seed: int) -> Prepared:
        if not self._prepared or self._prepared[0] != (file, target, features, seed):
            made = prepare(self.sheet(file), target, features, seed)
            self._prepared = (file, target, features, seed), made
        return self._prepared[1]

    def table(self, options: Options) -> Prepared:
        return self.prepared(**self.source(options)[1])

    def source(self, options: Options) -> tuple[Callable[..., Examples], Options]:
        arguments = {name: options[name] for name in ("file", "target", "features", "seed")}
        return lambda **settings: self.prepared(**settings).examples, arguments

    def presets(self, given: Options) -> Options:
        return {"lr": 0.01} if given.get("hidden") else {}

    def measured(self, options: Options) -> Options:
        options = {**options, "file": self.file, "target": options["target"] or self.last_target}
        if not options["target"]:
            names = ", ".join(self.sheet(self.file).columns)
            raise Refusal(f"Which column should it predict? Add `target=` with one of: {names}.")
        x, y, held_out, _ = self.table(options).examples
        return {
            **options,
            "inputs": x.shape[1],
            "classes": y.shape[1],
            "rows": int((~held_out).sum()),
        }

    def blueprint(self, options: Options) -> Blueprint:
        arguments = {name: options[name] for name in ("inputs", "hidden", "classes")}
        # The usual penalty in logistic regression: half the squared weights, against the summed
        # loss. Two softmax outputs share what one sigmoid's weights would carry, which halves it.
        l2 = (1 if options["classes"] == 2 else 0.5) / options["rows"]
        return Blueprint("tutor.models.table.network", {**arguments, "l2": l2})

    def recipe(self, options: Options) -> Recipe:
        return super().recipe(options)._replace(decay=True, xla=options["steps"] > 6000)

    def notes(self, options: Options) -> Mapping[str, Any]:
        table = self.table(options)
        (_, y, held_out, _), features = table.examples, table.features
        filled = np.where(np.isnan(table.cells), [f.filling for f in features], table.cells)
        first = filled[np.flatnonzero(~held_out)[0]]
        words = [
            f.values[int(v)] if f.values else f"{v:g}" for f, v in zip(features, first, strict=True)
        ]
        # The plot shows the two columns whose class averages lie furthest apart.
        standard = (filled - filled.mean(axis=0)) / (filled.std(axis=0) + 1e-12)
        apart = (np.square(y.T @ standard) / y.sum(axis=0, dtype=int)[:, None]).sum(axis=0) / len(y)
        axes = np.argsort([bool(f.values) for f in features] - apart)[:2].tolist()
        rows = spread(np.ones(len(y), bool), 400)
        return {
            "features": features,
            "classes": table.classes,
            "columns": table.columns,
            "example": " ".join(f"{features[i].name}={words[i]}" for i in dict.fromkeys(axes)),
            "axes": [axes[0], axes[-1]],
            "sample": np.column_stack(
                [filled[rows][:, [axes[0], axes[-1]]], y[rows].argmax(axis=1)]
            ).tolist(),
        }

    def describe(self, options: Options) -> str:
        layers = neurons.describe(options["hidden"], "relu") if options["hidden"] else "one layer"
        return f"{layers} to predict {options['target']}"

    def introduce(self, options: Options) -> Reply:
        table = self.table(options)
        yield from (Prose(remark, "dim") for remark in table.remarks)
        if table.giveaways:
            yield Prose(
                f"Watch out for {listed(table.giveaways)}: such a column gives the answer away "
                "by itself. If you won't know it in real use, leave it out with `features=`.",
                "bad",
            )

    def remedy(self, run: Run, diagnosis: str) -> str | None:
        if diagnosis == "solved":
            return f"ask {self.name} {run.notes['example']}"
        if diagnosis == "levelled":
            return self.command(run.options, hidden=[16], lr=0.01)
        return f"mistakes {self.name}" if diagnosis == "stalled" else None

    def input_names(self, run: Run) -> Sequence[str]:
        return [name for feature in features_of(run) for name in feature.inputs]

    def case(self, options: Options, name: Any, y: Array, output: Array) -> tuple[str, str, str]:
        classes = self.table(options).classes
        return f"row {name}", classes[int(y.argmax())], classes[int(output.argmax())]

    def groups(self, options: Options, examples: Examples) -> Mapping[str, Sequence[str]]:
        classes = self.table(options).classes
        return {options["target"]: [classes[index] for index in examples.y.argmax(axis=1)]}

    def read_row(self, run: Run, line: int) -> Query:
        x, y, _, lines = self.table(run.options).examples
        if not len(row := np.flatnonzero(lines == line)):
            raise Refusal(f"{run.name} has no row {line}.", f"ask {self.name} row {lines[0]}")
        return Query(x[row], "", run.notes["classes"][y[row].argmax()])

    def read(self, run: Run, text: str) -> Query:
        if row := re.fullmatch(r"row ?(\d{1,9})", text.casefold()):
            return self.read_row(run, int(row[1]))
        return read_query(run, text)

    def chances(self, run: Run, output: Array) -> Grid:
        best = np.argsort(-output)[:4]
        names, shares = [run.notes["classes"][i] for i in best], [f"{output[i]:.3f}" for i in best]
        return Grid([[run.options["target"], *names], ["chance", *shares]])

    def ask(self, run: Run, text: str, forward: Forward) -> Reply:
        x, remarks, wanted = self.read(run, text)
        output = forward(x)[0]
        answer = run.notes["classes"][output.argmax()]
        right = None if wanted is None else answer == wanted
        mark = "" if right is None else " ✓" if right else f" ✗ It should be {wanted}."
        yield Prose(
            f"{run.options['target']}: {answer}{mark}   {sureness(output.max())} sure", "bold"
        )
        yield Prose(f"{self.provenance(run, x, 'row')} {remarks}".strip())
        yield self.chances(run, output)
        yield Prose("`why` shows which columns weighed most.")
        yield Facts({"answer": answer, "right": right})

    def why(self, run: Run, text: str) -> Reply:
        x = self.read(run, text).x
        output = trace.outputs(run, x)[0]
        answer = run.notes["classes"][output.argmax()]
        yield Prose(f"{run.options['target']}: {answer}   in {run.name}", "bold")
        yield Prose(f"The score for {answer}. Numbers count in spreads from their column's mean.")
        yield from neurons.walk_through(run, x, self.input_names(run), int(output.argmax()))
        yield Prose("Softmax turns the classes' scores into chances:")
        yield self.chances(run, output)

    def show_data(self, run: Run) -> Reply:
        features, axes, sample = features_of(run), run.notes["axes"], np.array(run.notes["sample"])
        classes = run.notes["classes"]

        def field(pairs: Array) -> Array:
            cells = np.full((len(pairs), len(features)), np.nan)
            for axis, values in list(zip(axes, pairs.T, strict=True))[::-1]:
                cells[:, axis] = values.round() if features[axis].values else values
            return np.asarray(trace.outputs(run, encode(features, cells)).argmax(axis=1))

        yield Prose(
            f"{run.name}: {len(sample)} rows by two telling columns. The regions are the model's "
            "answers with every other column at a typical value."
        )
        series = [Series(name, *sample[sample[:, 2] == i, :2].T) for i, name in enumerate(classes)]
        regions = [f"says {name}" for name in classes]
        across, up = ((float(axis.min()), float(axis.max())) for axis in sample.T[:2])
        yield Plane(
            features[axes[0]].name, features[axes[1]].name, across, up, series, field, regions
        )

    def views(self, run: Run) -> Mapping[str, View]:
        return {"data": partial(self.show_data, run)}

"""Finds models and their runs, and keeps new runs."""

import hashlib
import re
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from tutor.conversation.experiment import experiment
from tutor.core import text_input
from tutor.core.replies import Refusal, Unparsed
from tutor.core.run import Array, Run, Summary, pack, unpack
from tutor.models import catalog
from tutor.models.model import Model
from tutor.models.scoring import scored
from tutor.storage.store import Store
from tutor.training import trace
from tutor.training.worker import Workers

# How long the shell lets Keras take over an answer before the trace gives it instead.
PATIENCE = 0.02


class Lab:
    def __init__(self, store: Store, workers: Workers, patient: bool) -> None:
        self.store, self.workers = store, workers
        self.experiment = experiment  # The course checker puts one that remembers in its place.
        self.patience = float("inf") if patient else PATIENCE
        self._runs: dict[str, Run] = {}  # The last one read, for each model.
        self._unsaved_file = ("", b"")

    def names(self) -> list[str]:
        return list(dict.fromkeys([*catalog.built_in(), *self.store.models()]))

    def find(self, word: str) -> Model | None:
        name = text_input.key(word.rstrip(":,")).replace("_", "-")
        if name in catalog.built_in():
            return catalog.built_in()[name]
        if not name[:1].isalpha() or not (last := self.run(name, self.store.in_use(name))):
            return None
        return self._table(name, last.options["file"], last)

    def model(self, word: str) -> Model:
        if found := self.find(word):
            return found
        raise Unparsed(text_input.unknown("model", word, self.names()))

    def _table(self, name: str, digest: str, last: Run | None) -> Model:
        from tutor.models.table.classifier import TableClassifier

        def load(wanted: str) -> bytes:
            if wanted == self._unsaved_file[0]:
                return self._unsaved_file[1]
            return zlib.decompress(self.store.file(wanted) or b"")

        return TableClassifier(name, digest, load, last)

    def open_table(self, path: Path) -> Model:
        """A model named after the file, which is stored along with its first finished run."""
        from tutor.models.table.reading import read_file

        content = read_file(path)
        name = "-".join(re.findall(r"[^\W_]+", text_input.key(path.stem))) or "table"
        reserved = (*catalog.built_in(), "notes", "plot", "progress", "lesson")
        if name in reserved or not name[0].isalpha():
            name = f"my-{name}"
        self._unsaved_file = hashlib.sha256(content).hexdigest(), content
        return self._table(name, self._unsaved_file[0], None)

    def run(self, model: str, number: int) -> Run | None:
        if not number:
            return (
                catalog.shipped(catalog.built_in()[model]) if model in catalog.built_in() else None
            )
        if model not in self._runs or self._runs[model].number != number:
            if not (saved := self.store.run(model, number)):
                return None
            try:
                self._runs[model] = unpack(model, number, *saved)
            except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
                self.store.notices.append(
                    f"The saved run {model}-{number} is damaged, and is passed over."
                )
                return None
        return self._runs[model]

    def named_run(self, word: str) -> Run | None:
        """`xor-3`, `xor-shipped`, or a model's name for its run in use."""
        if model := self.find(word):
            return self.current(model)
        name = re.fullmatch(r"(.+)[-#](\d{1,9}|shipped)", word.casefold())
        if not name or not (model := self.find(name[1])) or model.parts:
            return None
        return self.run(model.name, 0 if name[2] == "shipped" else int(name[2]))

    def current(self, model: Model) -> Run:
        run = self.run(model.name, self.store.in_use(model.name)) or self.run(model.name, 0)
        if not run:
            raise Refusal(f"{model.name} has no weights yet.", f"train {model.name}")
        if not model.parts:
            return run
        parts = [self.current(self.model(part)) for part in model.parts]
        summary, seen = Summary("wired", run.options), np.concatenate([p.seen for p in parts])
        return scored(
            model, Run(model.name, summary, run.layers, model.wire(parts), seen=np.sort(seen))
        )

    def run_for(self, model: Model, text: str) -> Run:
        """The run in use, or if that can't take this input, the latest one that can."""
        if model.covers((run := self.current(model)).options, text):
            return run
        for _, number, summary in reversed(self.store.summaries(model.name)):
            if model.covers(Summary.loads(summary).options, text):
                return self.run(model.name, number) or run
        shipped = self.run(model.name, 0)
        return shipped if shipped and model.covers(shipped.options, text) else run

    def keep(self, run: Run) -> Run:
        """Saves a run, and puts it in use."""
        digest, content = self._unsaved_file
        if digest == run.options.get("file") and not self.store.file(digest):
            self.store.add_file(digest, zlib.compress(content, 1))
        self._runs[run.model] = replace(run, number=self.store.add_run(run.model, *pack(run)))
        return self._runs[run.model]


class Engine:
    """Runs a network: in Keras if the worker is up and free, or else by the trace."""

    def __init__(self, lab: Lab, model: Model, run: Run) -> None:
        self.lab, self.model, self.run = lab, model, run
        self.name = "keras"

    def __call__(self, x: Array) -> Array:
        if (worker := self.lab.workers.current) and worker.idle:
            job = "predict", self.model.blueprint(self.run.options), self.run.weights, x
            with suppress(Refusal, ValueError):  # It died, or didn't answer in time.
                [outputs] = worker.do(*job, patience=self.lab.patience)
                return np.asarray(outputs)
        self.name = "trace"
        return trace.outputs(self.run, x)

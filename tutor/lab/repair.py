"""Repairs a run by experiment. It chooses on validation rows, and never sees the held-out ones."""

import time
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from statistics import mean
from typing import NamedTuple

import numpy as np

from tutor.core.experiment import Options
from tutor.core.replies import Block, Progress, Refusal
from tutor.core.run import Run
from tutor.insight.findings import Case, diagnose
from tutor.insight.model import Model
from tutor.insight.scoring import scored
from tutor.insight.suspects import KNOBS, suspects
from tutor.lab.plans import Plan
from tutor.lab.trainer import Trainer, Turn
from tutor.subjects.subject import Subject

MOST_ROUNDS = 3
OTHER_SEEDS = 2
LEAST_GAIN = 0.02
# With these, a clearly lower loss is a repair even where the score stays the same.
UNFINISHED = ("rate-too-high", "improving")


class OutOfTime(Exception):
    pass


class Trial(NamedTuple):
    change: Options
    run: Run

    @property
    def merit(self) -> float:
        return float(np.nan_to_num(self.run.score.fair.merit, nan=-np.inf))

    @property
    def loss(self) -> float:
        return float(np.nan_to_num(self.run.losses[-1], nan=np.inf))

    @property
    def solved(self) -> bool:
        return self.run.summary.outcome == "solved"


class Repair:
    """One search. Afterwards `best` is its result, with no `change` if nothing helped."""

    def __init__(self, subject: Subject, model: Model, trainer: Trainer, seconds: float) -> None:
        self.subject, self.model, self.trainer = subject, model, trainer
        self.started, self.seconds = time.perf_counter(), seconds
        run = model.run
        self.options = {**run.options, "from": ""} if "from" in run.options else dict(run.options)
        if before := run.experiment.recipe.steps_before:
            self.options |= {
                "steps": min(before + run.experiment.recipe.steps, 200_000),
                "epochs": 0,
            }
        self.task = {k: v for k, v in self.options.items() if k not in KNOBS.split()}
        self.usual = subject.options.settle(self.task)
        self.tried: dict[str, Trial] = {}
        self.hurried = False  # Whether time ran out.
        self.start = self.best = self._as_it_stands()

    def plan(self, change: Options, rehearsal: bool = True, seed: int = 0) -> Plan:
        """In a rehearsal, a fifth of the training rows stands in for the held-out ones."""
        length = {"epochs": 0} if "steps" in change and "epochs" not in change else {}
        options = self.subject.options.settle({**self.options, **length, **change})
        design = self.subject.design(options)
        if self.model.run.experiment.table:  # The very rows of that run, however it read them.
            design = design._replace(data=self.model.data)
        design = design._replace(data=replace(design.data, rehearsal=rehearsal), remarks=())
        experiment = self.subject.experiment(options, design)
        recipe = experiment.recipe._replace(seed=experiment.recipe.seed + seed)
        return Plan(self.subject, design, experiment._replace(recipe=recipe))

    def _as_it_stands(self) -> Trial:
        """The run itself on the validation rows. It has learned from them, so this flatters it."""
        plan = self.plan({})
        data = plan.design.data
        run = scored(self.model.run._replace(notes=data.notes()), data, self.model.outputs)
        finding = diagnose(
            Case(Model(run, data, self.model.workers), self.subject.goal, plan.usual)
        )
        return Trial({}, run.summed_up(finding=finding))

    def trial(self, change: Options, seed: int = 0) -> Generator[Block, None, Trial]:
        name = repr((sorted(change.items()), seed))
        if name in self.tried:
            return self.tried[name]
        shown = self.subject.options.shown({**self.options, **change})
        words = " ".join(f"{k}={shown[k]}" for k in change) or "as it is"
        # Training the repaired run takes about as long again as its trial did.
        limit = self.seconds - (self.best.run.summary.seconds if self.best.change else 0)
        with closing(self.trainer.train(self.plan(change, seed=seed), Turn())) as training:
            try:
                while (spent := time.perf_counter() - self.started) < limit:
                    yield Progress(spent / self.seconds, f"trial {len(self.tried) + 1}: {words}")
                    next(training)
            except StopIteration as finished:
                self.tried[name] = Trial(change, finished.value)
                return self.tried[name]
        raise OutOfTime

    @property
    def margin(self) -> float:
        """A smaller gain could be luck in the choice of the validation rows."""
        rows = self.start.run.score.held_out.rows
        return max(
            LEAST_GAIN, 2 / rows if rows else 1.5 / max(self.start.run.score.training.rows, 10)
        )

    def repairs(self, new: Trial, old: Trial) -> bool:
        if new.merit > old.merit + self.margin or (
            new.solved and not old.solved and new.merit > old.merit + 0.005
        ):
            return True
        unfinished = (
            old.run.summary.outcome in UNFINISHED and not new.merit < old.merit - self.margin
        )
        return (
            unfinished and new.loss < 0.7 * old.loss and new.run.summary.outcome not in UNFINISHED
        )

    def _round(self, current: Trial) -> Generator[Block, None, Trial]:
        """Tries each suspect on top of the current changes, and gives the most promising."""
        model = Model(current.run, self.plan(current.change).design.data, self.model.workers)
        advice = self.subject.voice.advice(model, current.run.summary.finding)
        found = [current]
        for suspect in suspects(
            current.run, self.usual, advice if isinstance(advice, dict) else {}
        ):
            # One option can bring other defaults with it, as hidden layers bring Adam to iris.
            brought = self.subject.options.settle({**self.task, **suspect})
            brought = {k: v for k, v in brought.items() if v != self.usual[k] == self.options[k]}
            merged = {**current.change, **brought, **suspect}
            change = {k: v for k, v in merged.items() if k in self.options and v != self.options[k]}
            if not change or change == current.change:
                continue
            try:
                found.append((yield from self.trial(change)))
            except Refusal:  # It has no meaning for this network.
                continue
            if self.repairs(found[-1], self.best):
                self.best = found[-1]
            if found[-1].solved:
                return found[-1]
        # Short of a better score, a much lower loss shows that one of the faults is gone.
        lowest = min(found, key=lambda each: each.loss)
        unfit = current.run.score.training.merit < 0.8
        if self.best is not current and self.best in found:
            return self.best
        return lowest if unfit and lowest.loss < 0.7 * current.loss else current

    def _prune(self) -> Generator[Block, None, None]:
        """Leaves out each change that the result can do without."""
        whole = self.best
        for name in whole.change:
            if fewer := {k: v for k, v in self.best.change.items() if k != name}:
                try:
                    without = yield from self.trial(fewer)
                except Refusal:
                    continue
                as_good = without.solved if whole.solved else not self.repairs(whole, without)
                if as_good and self.repairs(without, self.start):
                    self.best = without

    def _confirm(self) -> Generator[Block, None, None]:
        """A gain that other seeds don't share is no repair. Half the way to 100% needs no proof."""
        if self.best.merit - self.start.merit > max(0.25, (1 - self.start.merit) / 2):
            return
        pairs = [(self.best, self.start)]
        for seed in range(1, OTHER_SEEDS + 1):
            pairs.append(
                ((yield from self.trial(self.best.change, seed)), (yield from self.trial({}, seed)))
            )
        gain = mean(new.merit - old.merit for new, old in pairs)
        if gain <= self.margin and not all(self.repairs(new, old) for new, old in pairs):
            self.best = self.start

    def search(self) -> Generator[Block, None, None]:
        try:
            data, validated = self.model.data, self.start.run.score.held_out.rows
            if validated and (data.noisy or self.start.merit >= 0.8):
                fair = yield from self.trial({})
                self.start = self.best = (
                    fair if fair.merit <= self.start.merit + self.margin else self.start
                )
            current = self.start
            for _ in range(MOST_ROUNDS):
                if current.solved or (following := (yield from self._round(current))) is current:
                    break
                current = following
            if self.best.change:
                yield from self._prune()
                yield from self._confirm()
        except OutOfTime:
            self.hurried = True

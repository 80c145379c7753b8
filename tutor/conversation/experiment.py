"""One training from start to finish: Keras updates in the worker while this side watches."""

import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np

from tutor.core.formatting import sparkline
from tutor.core.replies import Block, Progress, Prose
from tutor.core.run import Array, Options, Run, Summary
from tutor.models.model import Model, fingerprints
from tutor.models.scoring import both_losses, sample, scored
from tutor.training.worker import Worker, Workers

CURVE_ROWS = 256
LONG_RUN_SECONDS = 30
Turn = tuple[int, int]  # Which run this is, and of how many.


def ready_worker(workers: Workers) -> Generator[Block, None, Worker]:
    started, worker = time.perf_counter(), workers.get()
    if not worker.ready.is_set():
        yield Progress(0, "Keras is loading…")
        worker.wait_until_ready()
        workers.waited += time.perf_counter() - started
    return worker


def loss_line(losses: Sequence[float] | Array) -> str:
    shown = np.asarray(losses)[np.linspace(0, len(losses) - 1, min(10, len(losses))).astype(int)]
    return f"loss {sparkline(shown)} {losses[-1]:.3g}"


def experiment(
    workers: Workers, model: Model, options: Options, turn: Turn
) -> Generator[Block, None, Run]:
    """Gives the finished run, scored but not yet saved."""
    started, waited = time.perf_counter(), workers.waited
    workers.get()  # Keras can load while the data is made.
    examples, recipe = model.examples(options), model.recipe(options)
    training, watched = ~examples.held_out, sample(examples, CURVE_ROWS)
    worker = yield from ready_worker(workers)
    started += workers.waited - waited

    run = Run(model.name, Summary("trained", options), (), ())
    nth, total = turn
    curve, path, warned = [], [], nth > 1
    job = "train", model.blueprint(options), recipe, examples.x[training], examples.y[training]
    with closing(worker.do(*job)) as messages:
        for kind, content in messages:
            if kind == "layers":
                run = replace(run, layers=content)
            elif kind == "drawn":
                drawn = model.identities(examples)[np.flatnonzero(training)[content]]
                run = replace(run, seen=np.sort(fingerprints(drawn)))
            elif kind == "pace" and not warned:
                step, seconds_a_step = content
                steps_left = recipe.steps * (total - nth + 1) - step
                expected = time.perf_counter() - started + steps_left * seconds_a_step
                if warned := expected > LONG_RUN_SECONDS and not recipe.stop_at_zero:
                    yield Prose(f"This should take about {expected:,.0f} s. Ctrl-C stops it.")
            elif kind == "checkpoint":
                step, weights = content
                run = replace(run, weights=weights, summary=run.summary._replace(steps=step))
                curve.append((step, *both_losses(model, run, watched)))
                path.append(list(model.named_weights(run).values()))
                if step in recipe.reports:
                    yield from model.milestone(run)
                text = f"{step:,}/{recipe.steps:,}  {loss_line([row[1] for row in curve])}"
                share = (nth - 1 + step / recipe.steps) / total
                if total > 1:
                    yield Progress(share, f"run {nth}/{total}  {text}")
                else:
                    yield Progress(share, text, partial(model.glimpse, run))
    run = replace(run, curve=np.array(curve), path=np.array(path if path[0] else []))
    run = scored(model, replace(run, notes=model.notes(options)))
    return replace(run, summary=run.summary._replace(seconds=time.perf_counter() - started))

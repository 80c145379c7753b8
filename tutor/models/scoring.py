"""Marks a run on its examples, by whole answers, and keeps what it got wrong."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from tutor.core.run import Array, Mistake, Run, Score
from tutor.models.examples import Examples
from tutor.models.model import Model
from tutor.training import trace

KEPT_MISTAKES = 500


def spread(mask: Array, most: int) -> Array:
    """The rows where the mask is true, thinned evenly to at most `most`."""
    rows = np.flatnonzero(mask)
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]


def sample(examples: Examples, most: int) -> Examples:
    """Held-out rows first, then training rows, at most `most` of each."""
    rows = np.concatenate([spread(examples.held_out, most), spread(~examples.held_out, most)])
    return Examples(*(column[rows] for column in examples))


def both_losses(model: Model, run: Run, examples: Examples) -> tuple[float, float]:
    """On the training rows and on the held-out rows; NaN where there are none."""
    loss, outputs, held = model.loss(run.options), trace.outputs(run, examples.x), examples.held_out
    with np.errstate(all="ignore"):
        held_loss = loss(examples.y[held], outputs[held]) if held.any() else np.nan
        return loss(examples.y[~held], outputs[~held]), held_loss


def scored(model: Model, run: Run) -> Run:
    options = run.options
    examples = x, y, held, names = sample(model.examples(options), model.most_scored)
    outputs = model.answers(options, partial(trace.outputs, run), x)
    mark = model.marker(options)
    right = mark(x, y, outputs)

    [(commonest, _)] = Counter(row.tobytes() for row in y[~held]).most_common(1)
    always = np.broadcast_to(np.frombuffer(commonest, y.dtype).reshape(y.shape[1:]), y.shape)
    baseline = mark(x, y, always)[held if held.any() else ~held].mean()
    counts = (right & ~held, ~held, right & held, held)
    score = Score(*(int(mask.sum()) for mask in counts))._replace(baseline=float(baseline))

    groups = {}
    for title, labels in model.groups(options, examples).items():
        rows, wrong = Counter(labels), Counter(labels[i] for i in np.flatnonzero(~right).tolist())
        if len(rows) > 1:
            groups[title] = [(label, rows[label], wrong[label]) for label in sorted(rows)]
    mistakes = [
        Mistake(*model.case(options, names[i], y[i], outputs[i]), bool(held[i]))
        for i in spread(~right, KEPT_MISTAKES)
    ]
    return replace(run, summary=run.summary._replace(score=score), mistakes=mistakes, groups=groups)

"""A run's result, in words and as facts."""

from typing import Any

from tutor.core.formatting import percent
from tutor.core.replies import Facts
from tutor.core.run import Run, Score
from tutor.models.model import Model


def score_text(score: Score) -> str:
    text = f"{score.right:,} of {score.total:,} right ({percent(score.accuracy)})"
    if score.held_out is None:
        return text
    held = f"{score.held_right:,} of {score.held_total:,} ({percent(score.held_out)})"
    return f"{held} right held out; {percent(score.accuracy)} in training"


def run_facts(model: Model, run: Run) -> Facts:
    fields: dict[str, Any] = {
        "model": model.name,
        "run": run.name,
        "accuracy": run.score.accuracy,
        "held_out": run.score.held_out,
        "parameters": run.parameters,
        "options": model.shown(run.options),
    }
    if weights := model.named_weights(run):
        fields["weights"] = weights
    if len(run.curve):
        fields |= {"final_loss": float(run.curve[-1, 1]), "steps_made": run.summary.steps}
        fields["diagnosis"] = run.summary.diagnosis
    return Facts(fields)

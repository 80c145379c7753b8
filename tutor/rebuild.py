"""`python -m tutor.rebuild [MODEL …]` trains the shipped weights again, with default options."""

import sys
from dataclasses import replace

from tutor.conversation.experiment import experiment, ready_worker
from tutor.conversation.results import score_text
from tutor.core.replies import Prose, Reply
from tutor.core.run import Run, Summary, pack
from tutor.models import catalog
from tutor.models.diagnosis import diagnose
from tutor.models.model import Model
from tutor.models.scoring import scored
from tutor.terminal.screen import Screen
from tutor.training.worker import Workers


def rebuild(workers: Workers, model: Model) -> Reply:
    options = model.settle({})
    if model.textbook_weights or model.parts:
        worker = yield from ready_worker(workers)
        [(layers, weights)] = worker.do("describe", model.blueprint(options))
        run = Run(model.name, Summary("wired", options), layers, weights)
        if model.parts:
            parts = [catalog.shipped(catalog.built_in()[part]) for part in model.parts]
            run = replace(run, weights=model.wire([part for part in parts if part]))
        else:
            run = model.with_weights(run, model.textbook_weights)
        run = scored(model, run)
    else:
        run = yield from experiment(workers, model, options, (1, 1))
        summary = run.summary._replace(seconds=0.0, diagnosis=diagnose(model, run).kind)
        run = replace(run, summary=summary)
    summary_text, details, arrays = pack(run)
    text_path, arrays_path = catalog.shipped_paths(model)
    text_path.parent.mkdir(exist_ok=True)
    text_path.write_text(f"{summary_text}\n{details}\n", encoding="utf-8")
    arrays_path.write_bytes(arrays)
    yield Prose(f"{model.name}: {score_text(run.score)}")


def main() -> None:
    workers = Workers()
    try:
        for name in sys.argv[1:] or catalog.built_in():
            Screen(sys.stdout).show(rebuild(workers, catalog.built_in()[name]))
    finally:
        workers.close()


if __name__ == "__main__":
    main()

import numpy as np
import pytest

from tutor.core.experiment import Recipe
from tutor.datasets.dataset import fingerprints
from tutor.training.plan import batches
from tutor.training.worker import Workers


def test_a_seed_gives_one_run_whatever_ran_between(learner):
    runs = []
    for line in ("seed=3", "seed=4 lr=0.2 steps=77", "seed=3"):
        learner.does(f"train playground {line}")
        runs.append(np.concatenate([w.ravel() for w in learner.run("playground").weights]))
    assert np.array_equal(runs[0], runs[2])
    assert not np.array_equal(runs[0], runs[1])


@pytest.mark.parametrize("name", ["adder", "columns", "seq2seq", "playground", "fizzbuzz"])
def test_no_held_out_input_was_trained_on(learner, name):
    data, run = learner.model(name).data, learner.run(name)
    examples = data.examples
    seen = np.isin(fingerprints(data.identities(examples.x, examples.names)), run.seen)
    assert seen[~examples.held_out].all()
    assert not seen[examples.held_out].any()


def test_a_short_run_saw_only_what_it_drew(learner):
    learner.does("train adder steps=5")
    assert len(learner.run("adder").seen) == 5 * 48


def test_a_curriculum_opens_the_rows_in_order():
    plan = list(batches(1000, Recipe(steps=100, batch=50, order="curriculum")))
    assert plan[0].max() < 50
    assert max(rows.max() for rows in plan[50:]) > 990


def test_rprop_moves_every_weight_by_its_stride_alone(learner):
    weights = []
    for steps in (1, 2):
        learner.does(f"train fizzbuzz steps={steps}")
        weights.append(np.concatenate([w.ravel() for w in learner.run("fizzbuzz").weights]))
    moves = np.abs(weights[1] - weights[0]).astype(float).round(5)
    assert set(moves) - {0} == {0.12}  # 0.1 × 1.2 where the sign held; nothing where it flipped.


def test_a_worker_that_has_grown_is_replaced():
    own = Workers()
    first = own.get()
    first.wait_until_ready()
    for _ in range(10):
        own.after_training()
    assert own.current is first
    list(first.do("python", "ballast = b'x' * 300_000_000"))
    own.after_training()
    assert own.current is not first
    assert first.process.poll() is not None
    own.close()

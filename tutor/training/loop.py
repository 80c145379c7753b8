"""The one training loop. Runs in the worker only."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import tensorflow as tf

from tutor.core.run import Array
from tutor.training.plan import Recipe, batches, rates, split_inputs

LONGEST_BURST = 250  # Steps in one call of the compiled graph.
BURST_SECONDS = 0.1  # Between bursts the worker notices a cancelled job.


def feed(model: Any, x: Any) -> Any:
    parts = split_inputs(x, [tensor.shape[1] for tensor in model.inputs])
    return parts if len(parts) > 1 else parts[0]


def compiled(
    function: Callable[..., Any], xla: bool = False, signature: Any = None
) -> Callable[..., Any]:
    graph = tf.function(function, input_signature=signature, jit_compile=xla, autograph=False)

    def call(*arguments: Any) -> Any:
        # The usual executor spends longer on scheduling such small operations than on doing them.
        with tf.experimental.function_executor_type("" if xla else "SINGLE_THREADED_EXECUTOR"):
            return graph(*arguments)

    return call


def compile_burst(model: Any, xla: bool) -> Any:
    """Many updates in one graph. Data, rates and length are arguments, so runs can share it."""
    optimizer, variables = model.optimizer, model.trainable_variables

    def burst(x: Any, y: Any, rows: Any, step_rates: Any, steps: Any, floor: Any) -> Any:
        def update(step: Any, _: Any) -> tuple[Any, Any]:
            inputs = feed(model, tf.cast(tf.gather(x, rows[step]), tf.float32))
            wanted = tf.cast(tf.gather(y, rows[step]), tf.float32)
            with tf.GradientTape() as tape:
                loss = model.compute_loss(inputs, wanted, model(inputs, training=True))
            optimizer.learning_rate = step_rates[step]
            optimizer.apply(tape.gradient(loss, variables), variables)
            return step + 1, loss

        # A NaN loss is not above the floor either, so it ends the run.
        return tf.while_loop(
            lambda step, loss: (step < steps) & (loss > floor), update, (0, np.inf)
        )

    return compiled(burst, xla)


def train(
    burst: Any, recipe: Recipe, x: Array, y: Array, drawn: Array
) -> Iterator[tuple[int, bool]]:
    """After each burst: the steps made, and whether this is a checkpoint. Marks `drawn` rows."""
    plan = batches(len(x), recipe.steps, recipe.batch, recipe.order, recipe.seed)
    schedule = np.pad(rates(recipe), (0, LONGEST_BURST))
    # A checkpoint costs as much as twenty small steps, so a short run gets fewer.
    count = 40 if recipe.steps > 500 else 15
    evenly = np.ceil(np.linspace(0, recipe.steps, count + 1)).astype(int).tolist()
    checkpoints = sorted({*evenly, *(s for s in recipe.reports if s < recipe.steps)})
    data = tf.constant(x), tf.constant(y)
    floor = tf.constant(0.0 if recipe.stop_at_zero else -np.inf)
    # The arguments keep one shape, whatever the burst's length: XLA compiles once for a shape.
    rows = np.zeros((LONGEST_BURST, recipe.batch or len(x)), np.int32)
    step, affordable = 0, 20
    for checkpoint in checkpoints[1:]:
        while step < checkpoint:
            length = min(checkpoint - step, affordable, LONGEST_BURST)
            rows[:length] = list(islice(plan, length))
            started = time.perf_counter()
            made, loss = burst(
                *data, rows, schedule[step : step + LONGEST_BURST], tf.constant(length), floor
            )
            made, ended = int(made), not loss.numpy() > floor.numpy()
            affordable = max(2, int(made * BURST_SECONDS / (time.perf_counter() - started)))
            drawn[rows[:made]] = True
            step += made
            yield step, ended or step == checkpoint
            if ended:
                return

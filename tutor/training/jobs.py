"""What the worker can be asked to do. Each job yields its messages to the tutor."""

import importlib
import random
import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tutor.core.run import Array, Layer
from tutor.training import loop
from tutor.training.console import Console
from tutor.training.plan import Blueprint, Recipe

KEPT_NETWORKS = 12


def first_use() -> None:
    """Keras and TensorFlow finish loading only when first used; nothing made here is kept."""
    neuron = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    neuron.compile("adam", "mean_squared_error")
    row = np.zeros((1, 1), np.float32)
    list(loop.train(Network(neuron).start_training(False), Recipe(1, 0.1), row, row, np.zeros(1)))


def build(blueprint: Blueprint, seed: int = 0) -> Any:
    # Keras draws its initializers' seeds from here. Its own set_random_seed does the same, but
    # also makes TensorFlow throw away every compiled kernel.
    random.seed(seed)
    network = getattr(importlib.import_module(blueprint.module), blueprint.function)
    return network(**blueprint.arguments)


def describe(model: Any) -> list[Layer]:
    """The model as the trace reads it: inputs first, and each layer after those that feed it."""
    layers = [Layer("InputLayer", t.name, [], t.shape[1:], 0) for t in model.inputs]
    position = {id(tensor): index for index, tensor in enumerate(model.inputs)}
    for layer in model.layers:
        if isinstance(layer, keras.layers.InputLayer):
            continue
        config = layer.get_config()
        if isinstance(model, keras.Sequential):
            sources = [len(layers) - 1]
        else:
            sources = [position[id(tensor)] for tensor in keras.tree.flatten(layer.input)]
            position[id(layer.output)] = len(layers)
        layers.append(
            Layer(
                type(layer).__name__,
                layer.name,
                sources,
                layer.output.shape[1:],
                len(layer.weights),
                config.get("activation", "linear"),
                config.get("bin_boundaries", [0.0])[0],
            )
        )
    return layers


class Network:
    """A Keras model with its compiled graphs, which outlive any one run's weights."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.weights: Sequence[Array] = ()
        self.bursts: dict[bool, Any] = {}
        self.fresh_optimizer: list[Array] = []

    def load(self, weights: Sequence[Array]) -> None:
        if not self.weights or not all(map(np.array_equal, weights, self.weights)):
            self.model.set_weights(weights)
            self.weights = weights

    def start_training(self, xla: bool) -> Any:
        optimizer, self.weights = self.model.optimizer, ()
        if self.bursts:
            optimizer.set_weights(self.fresh_optimizer)
        else:
            optimizer.build(self.model.trainable_variables)
            self.fresh_optimizer = [variable.numpy() for variable in optimizer.variables]
        if xla not in self.bursts:
            self.bursts[xla] = loop.compile_burst(self.model, xla)
        return self.bursts[xla]

    @cached_property
    def predict(self) -> Any:
        model = self.model
        shapes = [tensor.shape for tensor in model.inputs]
        shape = shapes[0] if len(shapes) == 1 else (None, None, *shapes[0][2:])
        return loop.compiled(lambda x: model(loop.feed(model, x)), signature=[tf.TensorSpec(shape)])


class Jobs:
    def __init__(self) -> None:
        self.networks: dict[str, Network] = {}
        self.console = Console()

    def _network(self, blueprint: Blueprint, model: Any = None) -> Network:
        name = repr(blueprint)
        network = self.networks.pop(name, None) or Network(model or build(blueprint))
        self.networks[name] = network  # Most recently used last.
        if len(self.networks) > KEPT_NETWORKS:
            del self.networks[next(iter(self.networks))]
        return network

    def describe(self, blueprint: Blueprint) -> Iterator[Any]:
        model = self._network(blueprint).model
        yield describe(model), model.get_weights()

    def train(
        self, blueprint: Blueprint, recipe: Recipe, x: Array, y: Array, start: Sequence[Array] = ()
    ) -> Iterator[Any]:
        fresh = build(blueprint, recipe.seed)
        start = start or fresh.get_weights()
        yield "layers", describe(fresh)
        yield "checkpoint", (0, start)
        network = self._network(blueprint, fresh)
        network.model.set_weights(start)
        drawn = np.zeros(len(x), bool)
        bursts = loop.train(network.start_training(recipe.xla), recipe, x, y, drawn)
        compiled, first = 0.0, 0
        for step, checkpoint in bursts:
            if not first:  # The first burst's time is mostly compiling.
                compiled, first = time.perf_counter(), step
            elif step - first >= 10 or time.perf_counter() - compiled > 0.5:
                yield "pace", (step, (time.perf_counter() - compiled) / (step - first))
            if checkpoint:
                yield "checkpoint", (step, network.model.get_weights())
        yield "drawn", drawn

    def predict(self, blueprint: Blueprint, weights: Sequence[Array], x: Array) -> Iterator[Array]:
        network = self._network(blueprint)
        network.load(weights)
        yield network.predict(tf.constant(x, tf.float32)).numpy()

    def save(self, blueprint: Blueprint, weights: Sequence[Array], path: str) -> Iterator[str]:
        network = self._network(blueprint)
        network.load(weights)
        # The same layers without the optimizer and loss, which might need the tutor's code to load.
        inputs, [output] = network.model.inputs, network.model.outputs
        keras.Model(inputs if len(inputs) > 1 else inputs[0], output).save(path)
        yield path

    def open_console(
        self, blueprint: Blueprint, weights: Sequence[Array], data: dict[str, Array]
    ) -> Iterator[None]:
        model = build(blueprint)
        model.set_weights(weights)
        arrays = {k: loop.feed(model, v) if k.startswith("x") else v for k, v in data.items()}
        self.console = Console(np=np, keras=keras, model=model, **arrays)
        yield None

    def python(self, source: str) -> Iterator[tuple[str, bool]]:
        yield self.console.run(source)

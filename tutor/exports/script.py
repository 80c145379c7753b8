"""A run as a script that needs only Keras and NumPy."""

import base64
import io
import pprint
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tutor.core.formatting import percent
from tutor.core.run import Array, Run
from tutor.exports.excerpts import Excerpts
from tutor.models.model import Model
from tutor.training import plan


def call(function: str, arguments: Mapping[str, Any]) -> str:
    return f"{function}({', '.join(f'{name}={value!r}' for name, value in arguments.items())})"


def literal(array: Array) -> str:
    rounded = array.astype(str).astype(float).tolist()
    return f"np.array({pprint.pformat(rounded, compact=True, width=88)}, 'float32')"


def data_lines(model: Model, run: Run, excerpts: Excerpts) -> tuple[list[str], str]:
    """The lines that make x, y and held_out, and any bulk to put out of the reader's way."""
    x, y, held_out, _ = model.examples(run.options)
    if model.makes_its_data:
        make, arguments = model.source(run.options)
        excerpts.add(make.__module__, make.__name__)
        return [f"x, y, held_out, _ = {call(make.__name__, arguments)}"], ""
    if not run.notes:
        return [f"x = {literal(x)}", f"y = {literal(y)}", "held_out = np.zeros(len(x), bool)"], ""
    excerpts.imports |= {"import base64", "import io"}
    packed = io.BytesIO()
    np.savez_compressed(packed, x=x, y=y, held_out=held_out)
    text = base64.encodebytes(packed.getvalue()).decode()
    # As Python literals, a table's names can only ever be text.
    features = pprint.pformat([tuple(each) for each in run.notes["features"]], compact=True)
    bulk = (
        "# For each column: name, filling for a gap, mean, scale, and values for one-hot.\n"
        f"COLUMNS = {features}\nCLASSES = {pprint.pformat(run.notes['classes'], compact=True)}\n"
        f'# The table, encoded as above.\nDATA = """\n{text}"""\n\n'
    )
    return [
        "table = np.load(io.BytesIO(base64.b64decode(DATA)))",
        'x, y, held_out = table["x"], table["y"], table["held_out"]',
    ], bulk


def training_lines(model: Model, run: Run, excerpts: Excerpts) -> list[str]:
    if run.summary.origin != "trained" and (run.number or model.parts):
        weights = "".join(f"    {literal(array)},\n" for array in run.weights)
        return ["# These weights were given, not trained.", f"model.set_weights([\n{weights}])"]
    recipe, rate = model.recipe(run.options), repr(run.options["lr"])
    if recipe.decay:
        warm_up = max(1, round(plan.WARM_UP * recipe.steps))
        rate = (
            "keras.optimizers.schedules.CosineDecay(\n"
            f"    0.0, {max(1, recipe.steps - warm_up)}, warmup_target={rate}, "
            f"warmup_steps={warm_up}\n)"
        )
    excerpts.add(plan.__name__, "batches")
    order = f"{recipe.steps}, {recipe.batch}, {recipe.order!r}, {recipe.seed}"
    return [
        f"model.optimizer.learning_rate = {rate}",
        "model.steps_per_execution = 50",
        f"model.jit_compile = {recipe.xla}",
        "training = np.flatnonzero(~held_out)",
        f"plan = (training[rows] for rows in batches(len(training), {order}))",
        'pairs = ((inputs(x[rows]), y[rows].astype("float32")) for rows in plan)',
        f"model.fit(pairs, steps_per_epoch={recipe.steps}, shuffle=False, verbose=2)",
    ]


def script(model: Model, run: Run) -> str:
    excerpts, blueprint = Excerpts(), model.blueprint(run.options)

    def copied(function: Callable[..., Any]) -> str:
        excerpts.add(function.__module__, function.__name__)
        return function.__name__

    excerpts.add(blueprint.module, blueprint.function)
    data, bulk = data_lines(model, run, excerpts)
    width, *second = (layer.shape[0] for layer in run.layers if layer.kind == "InputLayer")
    parts = (
        f'tuple(np.split(x.astype("float32"), [{width}], axis=1))'
        if second
        else 'x.astype("float32")'
    )
    write = model.writer(run.options)
    answers = f"{copied(write)}(predict, x[rows])" if write else "predict(x[rows])"
    body = [
        *data,
        "",
        f"keras.utils.set_random_seed({run.options['seed']})",
        f"model = {call(blueprint.function, blueprint.arguments)}",
        *training_lines(model, run, excerpts),
        "",
        "def predict(x):",
        "    return model.predict(inputs(x), batch_size=1024, verbose=0)",
        "",
        'for name, rows in (("training", ~held_out), ("held-out", held_out)):',
        "    if rows.any():",
        f"        right = {copied(model.marker(run.options))}(x[rows], y[rows], {answers})",
        '        print(f"{name} accuracy: {right.mean():.2%}")',
    ]
    held = "" if run.score.held_out is None else f", and {percent(run.score.held_out)} held out"
    return (
        f'"""The run {run.name}. In the tutor it got {percent(run.score.accuracy)} of its training '
        f'examples right{held}."""\n\n{excerpts}\n\n\ndef inputs(x):\n    return {parts}\n\n\n'
        f"def main():\n{textwrap.indent(chr(10).join(body), '    ')}\n\n\n"
        f'{bulk}if __name__ == "__main__":\n    main()\n'
    )

"""Brings the runs of format 1 up to date. They held their options, but not their experiment.

What those options meant is written out here, so that no later change to a subject can alter it.
Rows that are already up to date, or damaged, are left as they are.
"""

import json
import sqlite3
import zlib
from contextlib import suppress
from typing import Any

Fields = dict[str, Any]
LOG, CHOICE, SQUARED = "binary_crossentropy", "categorical_crossentropy", "mean_squared_error"
TUNED = {"optimizer": "adam", "cosine": True, "beta_2": 0.99}
GATES = ("and", "nand", "or", "xor-wired")
ADDERS = {"adder": (0.05, 301), "columns": (0.08, 2001), "seq2seq": (0.03, 301)}


def picked(options: Fields, names: str) -> Fields:
    return {name: options[name] for name in names.split()}


def layer_settings(layer: Fields) -> Fields:
    kind, shape, activation = layer["kind"], layer["shape"], layer["activation"]
    settings = {"units": shape[-1]} if layer["arrays"] else {}
    if activation != ("tanh" if kind == "LSTM" else "linear"):
        settings["activation"] = activation
    if kind == "LSTM" and layer["arrays"] == 2:
        settings["use_bias"] = False
    if kind == "LSTM" and len(shape) > 1:
        settings["return_sequences"] = True
    if kind == "RepeatVector":
        settings["n"] = shape[0]
    if kind == "Discretization":
        settings["bin_boundaries"] = [layer["boundary"]]
    if layer["name"] == "line":
        normal = {"class": "keras.initializers.RandomNormal", "settings": {"stddev": 1}}
        settings |= {"kernel_initializer": normal, "bias_initializer": normal}
    return settings


def network(model: str, options: Fields, layers: list[Fields]) -> tuple[str, Fields]:
    first, *hidden, last = layers
    if model in GATES:
        return "gates.wired" if model == "xor-wired" else "gates.network", {}
    if model == "logistic" or (model == "iris" and not options["hidden"]):
        return "iris.line" if model == "iris" else "logistic.network", {}
    if model == "fizzbuzz" and options["features"] != "bits":
        return "fizzbuzz.filters", {"inputs": first["shape"][0], "hidden": options["hidden"]}
    if model in ADDERS:
        settings = {"units": options["units"]}
        if model == "seq2seq":
            lengths = {"asked": first["shape"][0], "written": last["shape"][0]}
            settings = {**lengths, **settings, "teacher": options["teacher"] == "on"}
        return f"{model}.network", {**settings, "cell": "LSTM"}
    return "dense", {
        "inputs": first["shape"][0],
        "hidden": [layer["shape"][0] for layer in hidden],
        "activation": options.get("activation", "tanh" if model == "iris" else "relu"),
        "outputs": last["shape"][0],
        "last": last["activation"],
    }


def recipe(model: str, options: Fields) -> Fields:
    """Beyond the steps, rate, batch and seed. `measure` is the loss too, unless that is given."""
    if model in GATES:
        rule = {"loss": "gates.perceptron_loss", "measure": "gates.share_wrong"}
        return {**rule, "batch": 1, "order": "cycle"}
    if model == "adder" and options["recipe"] == "classic":
        epochs = {"epoch_rows": 900_000, "reports": [0.02, 0.2, 2]}
        return {"optimizer": "adam", "measure": CHOICE, "xla_from": 301, **epochs}
    if model in ADDERS:
        decay, xla_from = ADDERS[model]
        order = "curriculum" if options.get("curriculum") == "on" else "random"
        own = {"weight_decay": decay, "clip": 1.0, "xla_from": xla_from, "order": order}
        return {**TUNED, "measure": CHOICE, **own}
    match model:
        case "xor":
            return {"optimizer": "adam", "measure": LOG}
        case "logistic":
            squared = options["loss"] == "squared"
            return {"order": "cycle", "measure": "logistic.half_squared_error" if squared else LOG}
        case "iris" if options["hidden"]:
            return {"optimizer": "adam", "cosine": True, "measure": LOG}
        case "iris":
            return {"loss": "iris.summed", "measure": LOG}
        case "fizzbuzz" if options["features"] == "bits":
            return {**TUNED, "measure": CHOICE, "weight_decay": options["decay"], "xla_from": 1}
        case "fizzbuzz":
            losses = {"loss": "fizzbuzz.unfinished_error", "measure": SQUARED}
            return {"optimizer": "rprop", "stop_at_zero": True, **losses}
        case "playground":
            measure = SQUARED if options["data"] in ("plane", "bumps") else LOG
            return {**TUNED, "measure": measure, "xla_from": 6001, **picked(options, "l1 l2")}
    l2 = (1 if options["classes"] == 2 else 0.5) / options["rows"]
    return {**TUNED, "measure": CHOICE, "xla_from": 6001, "l2": l2}


def data(model: str, options: Fields, notes: Fields, encodings: dict[str, str]) -> Fields:
    if "file" in options:
        return {
            **picked(options, "file seed"),
            **picked(notes, "columns features"),
            "path": "",
            "encoding": encodings.get(options["file"], "auto"),
            "header": "on",
            "predicted": [options["target"], 0.0, 0.0, 1.0, notes["classes"]],
            "split": "rows",
        }
    if model in (*GATES, "xor"):
        return {"gate": model.removesuffix("-wired")}
    if model == "iris":
        return {"species": options["target"], "features": "petals"}
    names = {
        "logistic": "",
        "fizzbuzz": "features",
        "playground": "data points noise held_out features",
        "adder": "pad",
        "columns": "digits",
        "seq2seq": "sums digits ops nest pad reverse teacher",
    }
    return picked(options, names[model])


def upgraded(model: str, summary: Fields, details: Fields, encodings: dict[str, str]) -> None:
    options, old = summary.pop("options"), summary["score"]
    preset, settings = network(model, options, details["layers"])
    basics = {"steps": options["steps"], "rate": options["lr"], "seed": options["seed"]}
    fields = {**basics, "batch": options.get("batch", 0), **recipe(model, options)}
    summary["experiment"] = {
        "options": options,
        "data": data(model, options, details["notes"], encodings),
        "network": {"preset": preset, "settings": settings},
        "recipe": {"loss": fields["measure"], **fields},
    }
    if options.pop("file", None):
        usual = {"batch": 256, "steps": 2000, "lr": 0.01 if options["hidden"] else 0.05}
        for name in ("inputs", "classes", "rows", *(n for n in usual if options[n] == usual[n])):
            del options[name]
    fair = old["held_total"] or old["total"]
    summary["score"] = {
        "training": {"rows": old["total"], "right": old["right"]},
        "held_out": {"rows": old["held_total"], "right": old["held_right"]},
        "baseline": {"rows": fair, "right": round(old["baseline"] * fair)},
    }
    summary["finding"] = {"kind": summary.pop("diagnosis")}
    for layer in details["layers"]:
        layer["settings"] = layer_settings(layer)
        del layer["boundary"]


def unpack_files(connection: sqlite3.Connection) -> dict[str, str]:
    """Tables were compressed. Returns the encoding that each was read in."""
    encodings = {}
    for (digest,) in connection.execute("SELECT digest FROM files").fetchall():
        [(packed,)] = connection.execute("SELECT content FROM files WHERE digest = ?", (digest,))
        with suppress(zlib.error, TypeError):
            content = zlib.decompress(packed)
            connection.execute("UPDATE files SET content = ? WHERE digest = ?", (content, digest))
            import chardet  # It takes longer to import than the prompt takes to appear.

            guess = chardet.detect(content, max_bytes=len(content), prefer_superset=True)
            encodings[digest] = "utf-8" if content.isascii() else guess["encoding"] or "utf-8"
    return encodings


def uncover_runs(connection: sqlite3.Connection) -> list[str]:
    """A model such as data-1 could hide the run of that name, which now gets a free number."""
    models = {model for (model,) in connection.execute("SELECT DISTINCT model FROM runs")}
    notices = []
    for model, number in connection.execute("SELECT model, number FROM runs").fetchall():
        if f"{model}-{number}" not in models:
            continue
        [(free,)] = connection.execute("SELECT max(number) + 1 FROM runs WHERE model = ?", (model,))
        while f"{model}-{free}" in models:
            free += 1
        for table in ("runs", "in_use"):
            change = f"UPDATE {table} SET number = ? WHERE model = ? AND number = ?"
            connection.execute(change, (free, model, number))
        notices.append(
            f"The run {model}-{number} is now {model}-{free}, since a model has its name."
        )
    return notices


def upgrade(connection: sqlite3.Connection) -> list[str]:
    """Returns what the learner should be told."""
    encodings = unpack_files(connection)
    for (row,) in connection.execute("SELECT id FROM runs").fetchall():
        query = "SELECT model, CAST(summary AS BLOB), CAST(details AS BLOB) FROM runs WHERE id = ?"
        [(model, *texts)] = connection.execute(query, (row,))
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            summary, details = map(json.loads, texts)
            upgraded(model, summary, details, encodings)
            change = "UPDATE runs SET summary = ?, details = ? WHERE id = ?"
            connection.execute(change, (json.dumps(summary), json.dumps(details), row))
    return uncover_runs(connection)

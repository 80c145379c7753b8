"""A table's run as a plain Keras script. It reads the learner's file, and holds none of its rows."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tutor.core.run import Run
from tutor.datasets.table.features import Feature
from tutor.datasets.table.files import WORKBOOKS
from tutor.datasets.table.sheet import Sheet, unique_names
from tutor.datasets.table.table import Table
from tutor.exports.keras_code import WIDTH, fit_lines, kernel_arguments, penalty_code
from tutor.exports.script import opening, saving
from tutor.exports.spreadsheet import separator_for
from tutor.insight.code import literal

MOST_EPOCHS = 200  # Each takes `fit` some hundredths of a second, however few the rows.


def reading_lines(table: Table, path: str, original: bool) -> list[str]:
    """They make `rows`, from the original file or from the one that `export` writes."""
    sheet, layout = table.sheet, table.sheet.layout
    first, end = (layout.first_line, sheet.total_line) if original else (2, 0)
    span = f"[{first - 1 or ''}:{end - 1 if end else ''}]" if first > 1 or end else ""
    if original and Path(path).suffix.lower() in WORKBOOKS:
        return [
            f"book = openpyxl.load_workbook({literal(path)}, data_only=True)",
            "sheet = next(sheet for sheet in book if sheet.max_row > 1)",
            f'rows = [["" if cell is None else str(cell) for cell in row] for row in sheet.values]{span}',
        ]
    encoding = table.encoding.replace("auto", sheet.encoding) if original else "utf-8"
    separator = layout.separator if original else separator_for(sheet)
    lines = f"file.readlines(){span}"
    lines = f'[" ".join(line.split()) for line in {lines}]' if separator == " " else lines
    delimiter = "" if separator == "," else f", delimiter={literal(separator)}"
    encoding = "utf-8-sig" if encoding.lower() == "utf-8" else encoding
    return [
        f'with open({literal(path)}, encoding={literal(encoding)}, newline="") as file:',
        f"    rows = list(csv.reader({lines}{delimiter}, skipinitialspace=True))",
    ]


def number_lines(sheet: Sheet, columns: Sequence[Feature]) -> list[str]:
    try:
        for column in columns:
            np.array([cell.strip() or "nan" for cell in sheet.cells(column.name)], float)
        if "," not in sheet.marks:
            return ["def number(cell):", '    return float(cell.strip() or "nan")']
    except ValueError:
        pass
    comma = '.replace(",", ".")' if sheet.marks == {","} else ""
    groups = "." if comma else ","
    return [
        "def number(cell):  # Without any unit or thousands marks; NaN for a gap.",
        f"""    found = re.search(r"\\.?\\d[\\d.]*([eE][-+]?\\d+)?", re.sub("[{groups}'\\\\s]", "", cell){comma})""",
        '    return float(found[0]) * (-1 if re.match(r"\\D*[-−(]", cell) else 1) if found else np.nan',
    ]


def places_line(title: str, places: dict[str, int]) -> list[str]:
    pairs = [f"{literal(name)}: {place}" for name, place in places.items()]
    line = f"{title} = {{{', '.join(pairs)}}}"
    if len(line) <= WIDTH or len(line) > 2 * WIDTH:  # A very wide table isn't worth many lines.
        return [line]
    half = (len(pairs) + 1) // 2
    return [
        f"{title} = {{{', '.join(pairs[:half])},",
        f"{' ' * len(title)}    {', '.join(pairs[half:])}}}",
    ]


def data_lines(table: Table, places: dict[str, int]) -> list[str]:
    """They make x, y and held_out."""
    sheet, target = table.sheet, table.predicted
    cell = f"row[{places[target.name]}]"
    if target.values:
        gaps = np.isnan(target.read(sheet))
        blank = {
            "",
            *(
                text.strip()
                for text, gap in zip(sheet.cells(target.name), gaps, strict=True)
                if gap
            ),
        }
        known = (
            f"{cell}.strip() not in {literal(sorted(blank))}"
            if len(blank) > 1
            else f"{cell}.strip()"
        )
        y = f"classes, y = np.unique([word({cell}) for row in rows], return_inverse=True)"
    else:
        known, y = (
            f"not np.isnan(number({cell}))",
            f"y = np.array([number({cell}) for row in rows])",
        )
    lines = [f"rows = [row for row in rows if any(map(str.strip, row)) and {known}]", y]
    kinds = {bool(feature.values) for feature in table.features}
    if False in kinds:
        lines.append(
            "x = {name: np.array([number(row[i]) for row in rows]) for name, i in NUMBERS.items()}"
        )
    if True in kinds:
        sign = "|=" if False in kinds else "="
        lines.append(
            f"x {sign} {{name: np.array([word(row[i]) for row in rows], object) for name, i in WORDS.items()}}"
        )
    if table.split == "none":
        return [*lines, "training = test = np.arange(len(y))  # Too few rows to hold any out."]
    lines.append(f"random, held_out = np.random.default_rng({table.seed}), np.zeros(len(y), bool)")
    if target.values:
        lines += [
            "for group in (np.flatnonzero(y == label) for label in range(len(classes))):",
            "    held_out[random.permutation(group)[: round(len(group) / 5)]] = True",
        ]
    else:
        lines.append("held_out[random.permutation(len(y))[: round(len(y) / 5)]] = True")
    if table.split == "copies":
        lines += [
            "first = {}  # A repeated row goes where its first copy went.",
            "held_out = held_out[[first.setdefault(str(r), i) for i, r in enumerate(zip(*x.values(), y))]]",
        ]
    return [
        *lines,
        "training, test = random.permutation(np.flatnonzero(~held_out)), np.flatnonzero(held_out)",
    ]


def preparing_lines(table: Table) -> list[str]:
    """The preparation goes inside the model, so the saved one takes raw values."""
    scale = [
        "column[np.isnan(column)] = np.nanmedian(column[training])",
        "prepare = layers.Normalization(None, column[training].mean(), column[training].var() or 1)",
    ]
    encode = [
        'prepare = layers.StringLookup(vocabulary=sorted(set(column[training])), output_mode="one_hot")'
    ]
    kinds = {bool(feature.values) for feature in table.features}
    if len(kinds) == 2:
        body = [
            "if name in NUMBERS:",
            *(f"    {line}" for line in scale),
            "else:",
            f"    {encode[0]}",
        ]
        kind = ', dtype="float32" if name in NUMBERS else "string"'
    else:
        body, kind = (encode, ', dtype="string"') if True in kinds else (scale, "")
    body += [
        f"inputs[name] = keras.Input((1,), name=name{kind})",
        'parts.append(keras.ops.cast(prepare(inputs[name]), "float32"))',
    ]
    loop = "for name, column in x.items():  # Scales and values come from the training rows alone."
    return ["inputs, parts = {}, []", loop, *(f"    {line}" for line in body)]


def network_lines(run: Run, table: Table) -> list[str]:
    (_, settings, dropout), recipe = run.experiment.network, run.experiment.recipe
    kernel = "".join(f", {argument}" for argument in kernel_arguments(recipe))
    lines = [f"penalty = {penalty_code(recipe)}"] if recipe.l2 else []
    lines.append("values = layers.Concatenate()(parts)")
    if settings["hidden"]:
        dense = f"layers.Dense(units, {literal(settings['activation'])}{kernel})(values)"
        lines.append(f"for units in {literal(settings['hidden'])}:")
        lines.append(
            f"    values = {f'layers.Dropout({dropout:g})({dense})' if dropout else dense}"
        )
    if table.predicted.values:
        output = f'layers.Dense(len(classes), "softmax"{kernel})(values)'
        compiling = ['"sparse_categorical_crossentropy"', 'metrics=["accuracy"]']
    else:
        lines.append("mean, spread = y[training].mean().item(), y[training].std().item()")
        output = f"layers.Rescaling(spread, mean)(layers.Dense(1{kernel})(values))"
        compiling = ['"mean_squared_error"', "loss_weights=[spread**-2]", 'metrics=["mae"]']
    lines.append(f"model = keras.Model(inputs, {output})")
    steps, rows = recipe.steps_before + recipe.steps, int((~table.examples.held_out).sum())
    batch = min(recipe.batch or rows, max(8, MOST_EPOCHS * rows // steps))
    data = ["{name: x[name][training] for name in x}", "y[training]"]
    steps = min(steps, 2 * MOST_EPOCHS * -(-rows // batch))
    return [*lines, *fit_lines(recipe._replace(batch=batch), steps, rows, compiling, data)]


def testing_lines(table: Table) -> list[str]:
    name = "training" if table.split == "none" else "held-out"
    lines = ["x_test = {name: x[name][test] for name in x}"]
    if table.predicted.values:
        return [
            *lines,
            f'print(f"{name} accuracy: {{model.evaluate(x_test, y[test], verbose=0)[1]:.2%}}")',
            'print("first answers:", classes[model.predict(x_test, verbose=0).argmax(axis=1)[:5]])',
        ]
    return [
        *lines,
        "error, guesses = model.evaluate(x_test, y[test], verbose=0)[1], model.predict(x_test, verbose=0)",
        f'print(f"{name} error: {{error:.6g}}, R2: {{1 - np.mean((guesses[:, 0] - y[test]) ** 2) / y[test].var():.3f}}")',
    ]


def script(run: Run, table: Table, path: Path) -> tuple[str, str]:
    """The script, and a remark on the file that it reads."""
    sheet, original = table.sheet, bool(table.path) and Path(table.path).is_file()
    source = table.path if original else str(path.with_name(f"{run.model}.csv").resolve())
    places = sheet.places if original else {name: place for place, name in enumerate(sheet.names)}
    names = unique_names([re.sub(r"[^a-z0-9_]+", "_", f.name).strip("_") for f in table.features])
    columns = list(zip(names, table.features, strict=True))
    numbers = {name: places[f.name] for name, f in columns if not f.values}
    words = {name: places[f.name] for name, f in columns if f.values}
    every = [table.predicted, *table.features]

    head = ["# The columns that it learns from, each with its place in a row."]
    head += [
        line
        for title, each in (("NUMBERS", numbers), ("WORDS", words))
        if each
        for line in places_line(title, each)
    ]
    if any(not column.values for column in every):
        head += ["", *number_lines(sheet, [column for column in every if not column.values])]
    if any(column.values for column in every):
        cased = any(len({v.casefold() for v in c.values}) < len(c.values) for c in every)
        head += [
            "",
            "def word(cell):",
            f"""    return cell.strip().strip("'."){"" if cased else ".lower()"}""",
        ]
    parts = [
        head,
        [
            f"keras.utils.set_random_seed({table.seed})",
            *reading_lines(table, source, original),
            *data_lines(table, places),
        ],
        [*preparing_lines(table), *network_lines(run, table)],
        [*testing_lines(table), saving(path)],
    ]
    body = "\n\n".join(map("\n".join, parts))
    imports = [
        f"import {name}"
        for name in ("csv", "re", "openpyxl")
        if re.search(rf"[ (]{name}\.(re|se|lo)", body)
    ]
    imports += ["import keras", "import numpy as np", "from keras import layers"]
    remark = f"It reads {source} each time it runs."
    if not original:
        remark = f"Your table's file isn't where it was, so first write it by `export {run.name} {source}`."
    return "\n".join([opening(run), *imports, "", body, ""]), remark

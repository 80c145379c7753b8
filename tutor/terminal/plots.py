"""Plots drawn in characters. Classes differ by shape, so colour is never needed."""

from collections.abc import Sequence

import numpy as np

from tutor.core.replies import SHADES, Curves, Plane, Series, Shade, Tiles
from tutor.core.run import Array
from tutor.terminal.text import CLASS_COLOURS, Line, Span, line_width, printable

MARKS = "○●▲■◆◇"
CURVE_MARKS = "•+×○"
REGIONS = "·░-'/,"
DEPTHS = " ·░▒▓"
MIXED: Span = ("bold", "×")
MARGIN = 7


def style(kind: str, index: int) -> str:
    return f"{kind}{index % len(CLASS_COLOURS)}"


def shade(cell: Shade) -> Span:
    return "dim" if cell.glyph == "·" else style("class", cell.value > 0), cell.glyph


def tick_label(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e5 else f"{value + 0.0:.3g}".replace("e+0", "e")


class Canvas:
    def __init__(
        self, width: int, height: int, across: Sequence[float], up: Sequence[float]
    ) -> None:
        self.width, self.height = width, height
        self.across, self.up = ((a, b) if a < b else (a - 1, a + 1) for a, b in (across, up))
        self.cells: list[list[Span]] = [[("", " ")] * width for _ in range(height)]

    def centres(self) -> Array:
        """The point in the middle of each cell, row by row from the top."""
        xs = np.interp(np.arange(self.width) + 0.5, (0, self.width), self.across)
        ys = np.interp(np.arange(self.height) + 0.5, (0, self.height), self.up[::-1])
        return np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2)

    def places(self, x: Array, y: Array) -> set[tuple[int, int]]:
        finite = np.isfinite(x) & np.isfinite(y)
        columns = np.interp(x[finite], self.across, (0, self.width - 1e-6)).astype(int)
        rows = self.height - 1 - np.interp(y[finite], self.up, (0, self.height - 1e-6)).astype(int)
        return set(zip(rows.tolist(), columns.tolist(), strict=True))

    def framed(self, x_label: str, y_label: str) -> list[Line]:
        labels = {0: tick_label(self.up[1]), self.height - 1: tick_label(self.up[0])}
        y_label, lines = printable(y_label), list[Line]()
        if len(y_label) < MARGIN:
            labels[self.height // 2] = y_label
        else:
            lines.append([("dim", y_label[: self.width])])
        for row, cells in enumerate(self.cells):
            lines.append([("dim", f"{labels.get(row, '')[: MARGIN - 1]:>{MARGIN - 1}}│"), *cells])
        low, high = map(tick_label, self.across)
        room = max(0, self.width - len(low) - len(high) - 2)
        middle = f" {printable(x_label)} "[:room].center(room, "─")
        return [*lines, [("dim", f"{'└':>{MARGIN}}{low} {middle} {high}")]]


def legend(items: Sequence[tuple[Sequence[Span], str]], width: int) -> list[Line]:
    lines: list[list[Span]] = [[]]
    for marks, name in items:
        entry = [*marks, ("", f" {printable(name)[:24]}  ")]
        if lines[-1] and line_width([*lines[-1], *entry]) > width + 2:
            lines.append([])
        lines[-1] += entry
    return [[("", " " * MARGIN), *line] for line in lines[:3]]


def mark(index: int) -> Span:
    return style("mark", index), MARKS[index] if index < len(MARKS) else chr(65 + index % 26)


def region(index: int) -> Span:
    return style("class", index), REGIONS[index % len(REGIONS)]


def plane(block: Plane, width: int) -> list[Line]:
    size = (min(width - MARGIN, 36), 9) if block.small else (min(width - MARGIN, 60), 15)
    canvas = Canvas(size[0], block.height or size[1], block.x_range, block.y_range)
    field = np.nan_to_num(block.field(canvas.centres())).reshape(canvas.height, canvas.width)
    if block.regions:
        canvas.cells = [[region(index) for index in row] for row in field.tolist()]
    else:
        depths = (field * len(DEPTHS)).clip(0, len(DEPTHS) - 1).astype(int)
        canvas.cells = [[("dim", DEPTHS[depth]) for depth in row] for row in depths.tolist()]
    taken: set[tuple[int, int]] = set()
    items: list[tuple[Sequence[Span], str]] = []
    mixed = False
    for index, series in enumerate(block.series):
        is_class = index < len(block.regions)
        for row, column in (places := canvas.places(series.x, series.y)):
            clash = is_class and (row, column) in taken
            canvas.cells[row][column], mixed = MIXED if clash else mark(index), mixed or clash
        taken |= places
        items.append(([mark(index)], series.name))
    if not block.regions:
        items.append(([("dim", DEPTHS[1:])], "low to high"))
    if mixed:
        items.append(([MIXED], "both"))
    items += [([region(i)] * 2, name) for i, name in enumerate(block.regions)]
    return [*canvas.framed(block.x_label, block.y_label), *legend(items, width - MARGIN)]


def finite_range(arrays: Sequence[Array]) -> tuple[float, float]:
    values = np.concatenate(arrays)
    values = values[np.isfinite(values)]
    return (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)


def filled_in(series: Series, width: int) -> tuple[Array, Array]:
    if len(series.x) < 2:
        return series.x, series.y
    x = np.linspace(series.x[0], series.x[-1], 30 * width)
    return x, np.interp(x, series.x, series.y)


def curves(block: Curves, width: int) -> list[Line]:
    low, high = finite_range([series.y for series in block.series])
    across = finite_range([series.x for series in block.series])
    canvas = Canvas(min(width - MARGIN, 66), 6 if block.small else 10, across, (min(low, 0), high))
    items, taken = [], set[tuple[int, int]]()
    for index, series in enumerate(block.series):
        dot = style("mark", index), CURVE_MARKS[index % 4] if len(series.x) > 1 else "●"
        for row, column in (places := canvas.places(*filled_in(series, canvas.width))):
            # Where curves run together they take turns, so that neither is hidden.
            if (row, column) not in taken or column % (index + 1) == 0 or len(series.x) == 1:
                canvas.cells[row][column] = dot
        taken |= places
        items.append(([dot], series.name))
    return [*canvas.framed(block.x_label, block.y_label), *legend(items, canvas.width)]


def tiles(block: Tiles, width: int) -> list[Line]:
    height, size = block.maps[0][1].shape
    across, lines = max(1, (width + 1) // (size + 1)), list[Line]()
    for start in range(0, len(block.maps), across):
        band = block.maps[start : start + across]
        lines.append([("", name.ljust(size + 1)) for name, _ in band])
        for row in range(height):
            strips = [
                [*(shade(Shade(v)) for v in values[row].tolist()), ("", " ")] for _, values in band
            ]
            lines.append([span for strip in strips for span in strip])
    return [*lines, [("dim", SHADES[:width])]]

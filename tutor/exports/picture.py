"""A plot block as a PNG or SVG file, drawn by matplotlib."""

import warnings
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np

from tutor.core.replies import Curves, Plane, Plot, Refusal, Tiles


def draw_plane(axes: Any, plane: Plane) -> None:
    across, up = np.meshgrid(np.linspace(*plane.x_range, 300), np.linspace(*plane.y_range, 300))
    field = plane.field(np.column_stack([across.ravel(), up.ravel()])).reshape(across.shape)
    shading = {"cmap": "tab10", "vmin": 0, "vmax": 10} if plane.regions else {"cmap": "Greys"}
    extent = (*plane.x_range, *plane.y_range)
    values = field % 10 if plane.regions else field
    axes.imshow(values, extent=extent, origin="lower", aspect="auto", alpha=0.25, **shading)
    for series, marker in zip(plane.series, cycle("os^Dv*"), strict=False):
        axes.scatter(series.x, series.y, s=18, marker=marker, label=series.name, clip_on=False)


def draw_tiles(figure: Any, tiles: Tiles) -> None:
    columns = min(8, len(tiles.maps))
    for index, (name, values) in enumerate(tiles.maps, start=1):
        axes = figure.add_subplot(-(-len(tiles.maps) // columns), columns, index)
        axes.imshow(values, cmap="coolwarm", vmin=-1, vmax=1, aspect=2, interpolation="bicubic")
        axes.set(title=name, xticks=[], yticks=[])


def draw(plot: Plot, path: Path) -> None:
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        raise Refusal(
            "Pictures need matplotlib, an optional extra. In the tutor's folder, run "
            '`.venv/bin/pip install ".[plot]"`, or `pip install matplotlib` '
            "wherever the tutor is installed."
        ) from None
    # Without parse_math, a dollar sign in a column's name stays a dollar sign.
    with (
        matplotlib.rc_context({"text.parse_math": False}),
        warnings.catch_warnings(action="ignore"),
    ):
        figure = Figure(figsize=(7, 5), layout="constrained")
        if isinstance(plot, Tiles):
            draw_tiles(figure, plot)
        else:
            axes = figure.add_subplot(xlabel=plot.x_label, ylabel=plot.y_label)
            if isinstance(plot, Curves):
                for series, line in zip(plot.series, cycle(("-", "--", ":", "-.")), strict=False):
                    axes.plot(
                        series.x, series.y, line if len(series.x) > 1 else "o", label=series.name
                    )
            else:
                draw_plane(axes, plot)
            axes.legend()
        figure.savefig(path, dpi=150)

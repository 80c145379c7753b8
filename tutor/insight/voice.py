"""What a subject has to say. Each part has a default that suits any network and any data."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from tutor.core.experiment import Options
from tutor.core.formatting import decimal
from tutor.core.replies import Grid, Prose, Reply
from tutor.core.run import Array, Finding, Run
from tutor.datasets.dataset import Query
from tutor.insight.model import Model


class View(NamedTuple):
    """Something that `show` can draw."""

    help: str
    draw: Callable[[Model], Reply]
    suits: Callable[[Model], bool] = lambda model: True


def layer_kinds(run: Run) -> str:
    return " → ".join(layer.kind for layer in run.layers if layer.arrays)


def each_layer(model: Model, query: Query, outputs: Array) -> Reply:
    rows = [["layer", "kind", "its first outputs"]]
    for layer, values in zip(model.run.layers, model.walk(query.x).values(), strict=True):
        first = " ".join(decimal(value, 2) for value in values["output"][0].ravel()[:8])
        rows.append([layer.name, layer.kind.removesuffix("Layer"), first])
    yield Grid(rows)


def point_to_why(model: Model, query: Query, outputs: Array) -> Reply:
    yield Prose("`why` shows each layer's outputs.")


def nothing(model: Model) -> Reply:
    return iter(())


class Voice(NamedTuple):
    describe: Callable[[Run], str] = layer_kinds  # The network, in a few words.
    explain: Callable[[Model, Query, Array], Reply] = point_to_why  # Below an answer.
    why: Callable[[Model, Query, Array], Reply] = each_layer
    views: Mapping[str, View] = {}  # Beyond, or instead of, those that every model has.
    glimpse: Callable[[Model], Reply] = nothing  # While it trains.
    report: Callable[[Model], Reply] | None = None  # Once it has, if not another glimpse.
    # A better next step than the finding's own: a line to type, or options to change.
    advice: Callable[[Model, Finding], str | Options | None] = lambda model, finding: None

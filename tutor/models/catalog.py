"""Finds the models: each subject's folder lists its own in MODELS."""

import importlib
from functools import cache
from pathlib import Path

from tutor.core.run import Run, unpack
from tutor.models.model import Model

FOLDER = Path(__file__).parent


@cache
def built_in() -> dict[str, Model]:
    folders = [path.parent.name for path in FOLDER.glob("*/__init__.py")]
    modules = [importlib.import_module(f"tutor.models.{folder}") for folder in folders]
    models = [model for module in modules for model in getattr(module, "MODELS", ())]
    return {model.name: model for model in sorted(models, key=lambda m: (m.rank, m.name))}


def shipped_paths(model: Model) -> tuple[Path, Path]:
    """A line of summary and a line of details in the first; the arrays in the second."""
    stem = FOLDER / type(model).__module__.rpartition(".")[2] / "shipped" / model.name
    return stem.with_suffix(".jsonl"), stem.with_suffix(".npz")


@cache
def shipped(model: Model) -> Run | None:
    text, arrays = shipped_paths(model)
    if not text.exists():
        return None
    summary, details = text.read_text(encoding="utf-8").splitlines()
    return unpack(model.name, 0, summary, details, arrays.read_bytes())

"""Finds the subjects: each folder lists its own in SUBJECTS."""

import importlib
from functools import cache
from pathlib import Path

from tutor.core.run import Run, unpack
from tutor.subjects.subject import Subject

FOLDER = Path(__file__).parent


@cache
def by_folder() -> dict[str, tuple[Subject, ...]]:
    folders = [path.parent.name for path in FOLDER.glob("*/__init__.py")]
    modules = {folder: importlib.import_module(f"tutor.subjects.{folder}") for folder in folders}
    return {folder: getattr(module, "SUBJECTS", ()) for folder, module in modules.items()}


@cache
def built_in() -> dict[str, Subject]:
    subjects = [subject for each in by_folder().values() for subject in each]
    return {subject.name: subject for subject in sorted(subjects, key=lambda s: (s.rank, s.name))}


def recognise(text: str) -> tuple[Subject, str] | None:
    """The subject that an input with no model in front is for, and a remark on that choice."""
    for subject in built_in().values():
        if (remark := subject.recognises(text)) is not None:
            return subject, remark
    return None


def shipped_paths(name: str) -> tuple[Path, Path]:
    """A line of summary and a line of details in the first; the arrays in the second."""
    [folder] = (f for f, subjects in by_folder().items() if name in [s.name for s in subjects])
    stem = FOLDER / folder / "shipped" / name
    return stem.with_suffix(".jsonl"), stem.with_suffix(".npz")


@cache
def shipped(name: str) -> Run | None:
    if name not in built_in() or not (paths := shipped_paths(name))[0].exists():
        return None
    summary, details = paths[0].read_text(encoding="utf-8").splitlines()
    return unpack(name, 0, summary, details, paths[1].read_bytes())

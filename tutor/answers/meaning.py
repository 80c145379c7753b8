"""How near in meaning a question is to each glossary entry.

Encoding the entries takes seconds, so installing does it, and stores the vectors by their text.
"""

import zlib
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from tutor.answers import encoder
from tutor.answers.reference import Passage
from tutor.core.run import Array

VECTORS = encoder.FOLDER / "entries.npz"
SCALE = 400  # No part of such a vector passes 127 / 400.
# The parts of the score: the closest wording, the wordings' average, and the answer itself.
CLOSEST, AVERAGE, ANSWER = 0.4, 0.35, 0.25


def texts(entries: Sequence[Passage]) -> list[str]:
    """Every entry's wordings, and then every entry's answer."""
    wordings = [wording for entry in entries for wording in (entry.title, *entry.wordings)]
    return [*wordings, *(f"{entry.title} {entry.text}" for entry in entries)]


def keys(entries: Sequence[Passage]) -> Array:
    return np.array([zlib.crc32(text.encode()) for text in texts(entries)])


def store(entries: Sequence[Passage]) -> None:
    if VECTORS.exists():
        with np.load(VECTORS) as saved:
            if np.array_equal(saved["keys"], keys(entries)):
                return
    vectors = (encoder.encode(texts(entries)) * SCALE).round().clip(-127, 127).astype(np.int8)
    np.savez(VECTORS, keys=keys(entries), vectors=vectors)


class Meanings:
    def __init__(self, entries: Sequence[Passage], vectors: Array) -> None:
        self.wordings, self.answers = vectors[: -len(entries)], vectors[-len(entries) :]
        self.starts = [0, *accumulate(1 + len(entry.wordings) for entry in entries[:-1])]
        groups = np.split(self.wordings, self.starts[1:])
        sums = np.array([group.sum(axis=0) for group in groups], np.float32)
        self.averages = sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1)

    def nearness(self, question: str) -> list[float]:
        [vector] = encoder.encode([question])
        closest = np.maximum.reduceat(np.einsum("ij,j", self.wordings, vector), self.starts) / SCALE
        answers = self.answers @ vector / SCALE
        return list(
            (CLOSEST * closest + AVERAGE * self.averages @ vector + ANSWER * answers).tolist()
        )


def meanings(entries: Sequence[Passage]) -> Meanings | None:
    """None for another course's entries, or if the install couldn't fetch the encoder."""
    if not entries or not VECTORS.exists():
        return None
    with np.load(VECTORS) as saved:
        place = {key: index for index, key in enumerate(saved["keys"].tolist())}
        rows = np.array([place.get(key, -1) for key in keys(entries).tolist()])
        if (rows < 0).mean() > 0.1:
            return None
        # A text edited since the install has no vector, and is found by its words alone.
        return Meanings(entries, saved["vectors"][rows] * (rows >= 0)[:, None])

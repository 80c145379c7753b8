"""Text as one-hot rows, and back. A full stop ends a text and fills it to its length."""

import numpy as np

from tutor.datasets.dataset import one_hot

ALPHABET = "0123456789+-*/()=."
SLOTS = np.array([ALPHABET.find(chr(code)) for code in range(128)])


def encode(texts: list[str], length: int) -> np.ndarray:
    codes = np.frombuffer("".join(text.ljust(length, ".") for text in texts).encode(), np.uint8)
    return one_hot(SLOTS[codes].reshape(len(texts), length), len(ALPHABET))


def decode(chances: np.ndarray) -> str:
    return "".join(ALPHABET[slot] for slot in chances.argmax(axis=-1).tolist())

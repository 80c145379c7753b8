"""The classic recipe stops each filter once it is good enough."""

from typing import Any

from keras import ops


def unfinished_error(wanted: Any, votes: Any) -> Any:
    # A filter whose error is under 0.01 adds nothing, and stops learning.
    errors = ops.mean((wanted - votes) ** 2, axis=0)
    return ops.sum(ops.where(errors < 0.01, 0.0, errors))

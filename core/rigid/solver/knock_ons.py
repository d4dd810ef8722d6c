"""Finds the bodies that a tick's solution flings off the path for which their contacts were made."""

import numpy as np

from ...compute.jit import kernel
from ...compute.vec import length, like, load3, store3
from ...geometry.closest import closest_on_segment
from .batches import MOVER_ROWS
from .constraints import SHIFT

_ASTRAY = 0.4  # of the body's radius,
_LEAST = 0.02  # plus these metres


@kernel
def find_struck(
    motion: np.ndarray, mover_of: np.ndarray, radius: np.ndarray, expected: np.ndarray, dt: float, velocity: np.ndarray
) -> int:
    """Returns their number. `velocity` gets their mean one, and for the others the `expected`; it may be that array."""
    count = 0
    for body in range(len(radius)):
        path = load3(expected, body) * dt
        if mover_of[body, 0]:
            shift = like(path, load3(motion, mover_of[body, 0] * MOVER_ROWS + SHIFT))
            if length(shift - path * closest_on_segment(shift, path * 0, path)) > _ASTRAY * radius[body] + _LEAST:
                path, count = shift, count + 1
        store3(velocity, body, path / dt)
    return count

"""The box around moving particles."""

import numpy as np

from ..compute.jit import kernel
from ..compute.lanes import load_rows, splat
from ..compute.numbers import LANES
from ..compute.reductions import greatest, least
from ..compute.vec import load3, maximum, minimum, store3, vec3
from .particles import Particles


@kernel
def widen_box(
    particles: Particles, first: int, end: int, lookahead: float, margin: float, origin: np.ndarray, box: np.ndarray
) -> None:
    """Widens a (2, 3) box in world space by where these particles are, and where their velocities take them."""
    low = high = splat(load3(particles.rows, first))
    row = first
    while row < end:
        if row % LANES == 0 and row + LANES <= end:
            position, velocity = load_rows(particles.rows, row)[0], load_rows(particles.velocity, row)[0]
            row += LANES
        else:
            position, velocity = splat(load3(particles.rows, row)), splat(load3(particles.velocity, row))
            row += 1
        ahead = position + velocity * lookahead
        low, high = minimum(low, minimum(position, ahead)), maximum(high, maximum(position, ahead))
    zero, room = load3(origin, ()), vec3(margin, margin, margin)
    store3(box, 0, minimum(load3(box, 0), zero - room + vec3(least(low.x), least(low.y), least(low.z))))
    store3(box, 1, maximum(load3(box, 1), zero + room + vec3(greatest(high.x), greatest(high.y), greatest(high.z))))

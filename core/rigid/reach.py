"""A box around all that the bodies may have touched during a frame."""

import numpy as np

from ..compute.jit import kernel
from ..compute.vec import length, load3, maximum, minimum
from ..geometry.bvh import load_box, store_box
from ..ports.bodies import Bodies

_MARGIN = 0.1  # m, beyond any distance at which a contact is looked for


class Reach:
    def __init__(self, bodies: Bodies, gravity: np.ndarray, tick: float) -> None:
        self._bodies, self._gravity, self._box = bodies, gravity, np.empty((1, 2, 3))
        self.restart(tick)

    def restart(self, tick: float) -> None:
        self._box[0, 0], self._box[0, 1] = np.inf, -np.inf
        self.widen(tick)

    def widen(self, tick: float) -> None:
        """By where the bodies are, and where they can get in two ticks."""
        _widen(self._bodies, self._gravity, 2 * float(tick), self._box)

    def boxes(self) -> np.ndarray:
        return self._box.copy()


@kernel
def _widen(bodies: Bodies, gravity: np.ndarray, duration: float, box: np.ndarray) -> None:
    low, high = load_box(box, 0)
    fall = length(load3(gravity, ())) * duration**2
    for body in range(len(bodies.mass)):
        if bodies.mass[body] > 0:
            speed = length(load3(bodies.velocity, body)) + length(load3(bodies.spin, body)) * bodies.radius[body]
            centre, radius = load3(bodies.centre, body), bodies.radius[body] + speed * duration + fall + _MARGIN
            low, high = minimum(low, centre - radius), maximum(high, centre + radius)
    store_box(box, 0, low, high)

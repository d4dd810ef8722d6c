"""Lifts bodies that begin sunk in a floor.

Contact pushes each hull to whichever side of a triangle its centre is on. That would drop a deeply sunk body through
the floor, and clamp a concave one around it.
"""

import numpy as np
from numba import int64

from ..compute.jit import kernel
from ..compute.rotation import rotate, unrotate
from ..compute.vec import dot, load3
from ..ports.bodies import FREE, HELD, Bodies, set_mode
from ..scene.colliders import Interval
from .collision.continuous import first_crossing
from .collision.placement import Shapes, convex_of, narrow, orientation_of
from .collision.terrain import Terrain
from .shapes.convex import lowest_vertex
from .tolerances import DEPENETRATION_RATE, FASTEST_DEPENETRATION

_DEEPEST = 0.8  # of its height: a body that is sunk deeper is taken to be under the surface on purpose
_BOTTOM, _LOWEST_CENTRE, _TOP, _FLOOR = range(4)


class Lifting:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self.rise = np.zeros((len(bodies.mode), 2, 3))  # the way that is left to go; the speed that it had before
        self.is_busy = False

    def begin(self, shapes: Shapes, terrain: Terrain, gravity: np.ndarray) -> None:
        up = -gravity / np.linalg.norm(gravity) if gravity.any() else np.array([0.0, 0.0, 1.0])
        heights = np.tile([np.inf, np.inf, -np.inf, -np.inf], (len(self.rise), 1))
        _measure(shapes, terrain, up, heights)
        bottom, centre, top, floor = heights.T
        sunk = np.flatnonzero((centre < floor) & (self._bodies.mode == FREE))
        sunk = sunk[(floor[sunk] - bottom[sunk]) < _DEEPEST * (top[sunk] - bottom[sunk])]
        self.rise[sunk, 0], self.rise[sunk, 1] = np.outer(floor[sunk] - bottom[sunk], up), self._bodies.velocity[sunk]
        for body in sunk:
            set_mode(self._bodies, int(body), HELD)
        self.is_busy = len(sunk) > 0

    def step(self, dt: float) -> None:
        """Sets the rising bodies' velocities for a tick, and frees those that have arrived."""
        bodies, rising = self._bodies, np.flatnonzero(self.rise[:, 0].any(axis=1))
        for body in rising:
            way, velocity = self.rise[body]
            left, speed = (
                float(np.linalg.norm(way)),
                min(DEPENETRATION_RATE * bodies.radius[body], FASTEST_DEPENETRATION),
            )
            if bodies.mode[body] != HELD:  # it has broken up
                way[:] = 0.0
            elif left < 1e-4 * bodies.radius[body]:
                way[:], bodies.velocity[body] = 0.0, velocity
                set_mode(bodies, int(body), FREE)
            else:
                lift = way * min(speed * dt / left, 0.5)  # slowing at the end, so as not to toss what it carries
                way -= lift
                bodies.velocity[body] = velocity + lift / dt
        self.is_busy = len(rising) > 0


@kernel
def _measure(shapes: Shapes, terrain: Terrain, upward: np.ndarray, heights: np.ndarray) -> None:
    up = load3(upward, ())
    for number in range(len(shapes.hulls)):
        hull = shapes.hulls[number]
        shape, turn, centre = convex_of(shapes, hull), orientation_of(hull), load3(hull.position, ())
        bottom, top, own = centre - up * hull.ball, centre + up * hull.ball, heights[int64(hull.body)]
        if not hull.ball:
            bottom = centre + rotate(turn, lowest_vertex(shape, unrotate(turn, narrow(up))))
            top = centre + rotate(turn, lowest_vertex(shape, unrotate(turn, narrow(-up))))
        own[_BOTTOM], own[_TOP] = min(own[_BOTTOM], dot(bottom, up)), max(own[_TOP], dot(top, up))
        own[_LOWEST_CENTRE] = min(own[_LOWEST_CENTRE], dot(centre, up))
        share, _, normal, _ = first_crossing(terrain, shapes.ignored, hull, top, bottom, Interval(0.0, 0.0, 1.0))
        if share <= 1 and dot(normal, up) > 0.7:
            own[_FLOOR] = max(own[_FLOOR], dot(top + (bottom - top) * share, up))

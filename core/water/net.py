"""Model NET: every vertex is a free particle, tied softly to an anchor of its own and stiffly to its neighbours."""

import math

import numpy as np
from scipy.spatial import cKDTree

from ..compute.jit import kernel
from ..compute.vec import vec3
from ..deformable.constraints.distance import Distances, make_distances, project_distances, set_rest_lengths
from ..deformable.particles import Particles, derive_velocity, drift, make_particles
from ..domain import Arrays
from ..geometry.edges import half_edges
from ..geometry.surface import norms
from .grid import Fields, f32
from .setup import Pond
from .tuning import NET_BORDER_CELLS, NET_BORDER_DAMPING, SOAKING_TIME
from .vertices import Vertices

REFERENCE_STEP = 1 / 60  # s, for which the stiffnesses are given


def compliance(stiffness: float, inverse_mass: float) -> float:
    """One pass of XPBD removes the fraction w / (w + α / h²) of an error."""
    return inverse_mass * REFERENCE_STEP**2 * (1 - stiffness) / stiffness


class Net:
    """The particles have unit mass and come first; their anchors follow. Neither feels gravity."""

    def __init__(self, pond: Pond, vertices: Vertices, clearance: np.ndarray) -> None:
        settings, count = pond.settings, len(pond.positions)
        self.vertices, self.count = vertices, count
        grid, rest = vertices.grid, vertices.rest
        self.origin = rest.mean(axis=0, dtype=float).astype(f32)  # rows are from here, to spare float32
        local = rest - self.origin
        self.particles = make_particles(np.concatenate([local, local]), np.repeat([1.0, 0.0], count))
        self.free, self.anchors = self.particles.rows[:count, :3], self.particles.rows[count : 2 * count, :3]

        self.edges = pond.edges if len(pond.edges) else np.unique(np.sort(half_edges(pond.triangles), axis=1), axis=0)
        self.ends = np.concatenate([np.arange(count)[:, None] + [0, count], self.edges]).astype(np.int32)
        self._tether = min(settings.buoyancy_length, pond.typical_edge() / 4)
        softness = compliance(settings.buoyancy, 1), compliance(settings.tension, 2)
        compliances = np.repeat(softness, [count, len(self.edges)])
        self.distances = make_distances(self.ends, self._rest_lengths(), compliances, self.particles.rows[:, :3])
        self._spring = settings.buoyancy / REFERENCE_STEP**2  # 1/s²: acceleration for each metre from the anchor

        at_border = np.maximum(1 - vertices.sample(clearance) / NET_BORDER_CELLS, 0) ** 2 * (settings.border == "OPEN")
        self._damping = (2 * settings.decay_rate + NET_BORDER_DAMPING * at_border).astype(f32)

        self.potential, self.rise, self._soaked = (np.zeros_like(grid.wet) for _ in range(3))
        self._cells = np.nonzero(grid.covered)
        centres = np.stack(self._cells[::-1], axis=1) * grid.cell + [grid.x, grid.y]
        self._nearest = cKDTree(rest[:, :2]).query(centres)[1]

    def longest_substep(self, gravity: float) -> float:
        return REFERENCE_STEP

    def settle(self, fields: Fields) -> None:
        self._soaked[:] = fields.displaced
        np.negative(fields.displaced, out=fields.height)
        self.drive(fields)
        self.free[:] = self.anchors

    def make_room(self, fields: Fields, change: np.ndarray) -> None:
        self._soaked += change

    def drive(self, fields: Fields) -> None:
        """Moves the anchors with the vortices. The tension takes their spacing as its own, or it would buckle."""
        self.anchors[:] = self.vertices.place(fields.dip, fields.foam)[0] - self.origin
        set_rest_lengths(self.distances, self._rest_lengths())

    def advance(self, fields: Fields, gravity: float, duration: float) -> None:
        """A body presses the particles down by its thickness, and a splash kicks them, as both would push on waves."""
        self._soaked += (fields.displaced - self._soaked) * f32(-math.expm1(-duration / SOAKING_TIME))
        self.potential -= f32(gravity * duration) * (fields.displaced - self._soaked)
        kicks = self.vertices.sample(self.potential)
        self.potential.fill(0)
        velocity = self.particles.velocity[: self.count]
        velocity[:, 2] += kicks * f32(self._spring / gravity if gravity > 0 else 0)
        # An implicit step damps a spring at the rate ω² h. Subtracting that makes the damping independent of h.
        velocity /= 1 + np.maximum(self._damping - f32(self._spring * duration), 0)[:, None] * f32(duration)
        _substep(self.particles, self.distances, duration)

        # A body that felt the dent it makes would bounce on it for ever, as on a trampoline.
        pressed = np.abs(fields.displaced[self._cells]) + np.abs(self._soaked[self._cells])
        felt = 1 / (1 + np.square(pressed * f32(20 / self.vertices.grid.cell)))
        np.negative(self._soaked, out=fields.height)
        fields.height[self._cells] += felt * (self.free[:, 2] - self.anchors[:, 2])[self._nearest]
        self.rise[self._cells] = felt * velocity[self._nearest, 2]

    def positions(self) -> np.ndarray:
        return self.free + self.origin

    def save(self) -> Arrays:
        return {"rows": self.particles.rows, "velocity": self.particles.velocity, "soaked": self._soaked}

    def load(self, state: Arrays) -> None:
        self.particles.rows[:], self.particles.velocity[:] = state["rows"], state["velocity"]
        self._soaked[:] = state["soaked"]
        set_rest_lengths(self.distances, self._rest_lengths())

    def _rest_lengths(self) -> np.ndarray:
        spacing = norms(self.anchors[self.edges[:, 0]] - self.anchors[self.edges[:, 1]])
        return np.concatenate([np.full(self.count, self._tether, f32), spacing])


@kernel
def _substep(particles: Particles, distances: Distances, h: float) -> None:
    drift(particles, h, vec3(0.0, 0.0, 0.0), 0.0)
    project_distances(particles.rows, distances, h)
    derive_velocity(particles, h)

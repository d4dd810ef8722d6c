"""Compiles the kernels of contact, those for rare events included."""

import numpy as np

from ...domain import Inputs, Span
from ...particles.state import make_particles
from ...scene.collider import Collider
from ...scene.colliders import Colliders
from .constraints import Constraints
from .recoil import Recoil
from .scene import Sheet
from .stepper import ContactStepper


def run() -> None:
    """One triangle starts across a moving floor, and another jumps through it."""
    corners = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0.02]])
    points = np.concatenate([corners - (0, 0, 0.01), corners + (0.2, 0, 0.001)])
    floor = Collider("floor", np.array([[-1.0, -1, 0], [2, -1, 0], [-1, 2, 0]]), np.array([[0, 1, 2]]), moves=True)
    sheet = Sheet("cloth", np.arange(6).reshape(2, 3), np.empty((0, 2), int), 0.0, 0.5, False)
    particles = make_particles(points, np.ones(6))

    def jump(first: int, count: int, constraints: Constraints, recoil: Recoil) -> None:
        particles.rows[3:6, 2] -= 0.1

    stepper = ContactStepper(particles, points, np.arange(6), [sheet], Colliders([floor]))
    stepper.advance(Span(0.0, 0.01, 0.0, 1.0, Inputs(), Inputs()), 1, 1, np.zeros(3), jump)

"""Compiles the kernels of contact, those for rare events included."""

import numpy as np

from ...domain import Inputs, Span
from ...scene.collider import Collider
from ...scene.colliders import Colliders
from ...scene.trajectory import Trajectory
from ..particles import make_particles
from . import trail
from .constraints import Constraints
from .reaction import Reaction
from .scene import Sheet, Sheets
from .snags import nearest_rows
from .stepper import ContactStepper
from .tracker import NO_CONSTRAINTS


def run() -> None:
    """One triangle starts across a moving floor, and another jumps through it."""
    corners = np.array([[0, 0, 0], [0.1, 0, 0], [0, 0.1, 0.02]])
    points = np.concatenate([corners - (0, 0, 0.01), corners + (0.2, 0, 0.001)])
    floor = Collider("floor", np.array([[-1.0, -1, 0], [2, -1, 0], [-1, 2, 0]]), np.array([[0, 1, 2]]), moves=True)
    sheet = Sheet("cloth", np.arange(6).reshape(2, 3), np.empty((0, 2), int), 0.0, False)
    particles = make_particles(points, np.ones(6))

    def jump(first: int, count: int, constraints: Constraints, reaction: Reaction) -> None:
        particles.rows[3:6, 2] -= 0.1

    sheets = Sheets([sheet], points, np.arange(6), np.full(6, -1), np.full(6, 0.5), np.zeros(6, bool))
    colliders, span = Colliders([floor]), Span(0.0, 0.01, 0.0, 1.0, Inputs(), Inputs())
    bob = Trajectory(floor.vertices + np.array([1e-3, 0])[:, None, None])
    colliders.advance([bob], [bob], span.duration)
    stepper = ContactStepper(particles, sheets, colliders)
    stepper.advance(span, stepper.begin(span, 1, np.zeros(3), None), 1, jump, lambda _: np.empty(0, np.int64))
    stepper.cache.keep(NO_CONSTRAINTS, particles.rows, np.zeros(1))
    stepper.cache.find(particles.rows, np.zeros(1))
    nearest_rows(particles.rows, np.zeros(1, np.int64), np.zeros(1, np.int64), 1.0)
    trail.warm_up()

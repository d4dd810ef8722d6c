"""Pins that ride on a rigid body. Their targets are given in the world as it was at time zero."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .body_courses import Courses, place_points

if TYPE_CHECKING:
    from ..cloth.domain import ClothDomain

_HEAVIEST = 300.0  # times its own mass: a heavier particle would not move enough for float32 to tell the pull


class CarriedPins:
    def __init__(self, cloth: ClothDomain) -> None:
        self._cloth = cloth
        pins = cloth.model.pins
        carriers = np.array([each.carrier for each in cloth.cloths])
        carriers = carriers[cloth.net.owner[pins.particles]]
        self._pins = np.flatnonzero(carriers >= 0)
        self.particles, self.pieces = pins.particles[self._pins], carriers[self._pins]
        self.ties = np.empty((0, 2), np.int64)  # a particle, and the row of its body's course
        self._targets, self._runs = np.empty((0, 3)), np.empty((0, 3), np.int64)

    def tie(
        self, courses: Courses, piece_row: np.ndarray, inverse_mass: np.ndarray, inverse_inertia: np.ndarray
    ) -> None:
        """For one tick. A pin of full weight stands in for its share of the body; a weaker one only follows it."""
        if not len(self._pins):
            return
        cloth, pins, row = self._cloth, self._cloth.model.pins, piece_row[self.pieces]
        self._targets = pins.end[self._pins] + cloth.origin
        runs = np.stack([np.arange(len(row)), np.arange(len(row)) + 1, row], axis=1).astype(np.int64)
        ends = np.empty((2, len(row), 4), np.float32)
        for end in range(2):
            place_points(courses, end * courses.duration, 0.0, cloth.origin, runs, self._targets, ends[end])
        pins.start[self._pins], pins.end[self._pins] = ends[..., :3]

        held = cloth.particles.rows[self.particles, 3] == 0
        particles, row, self._runs = self.particles[held], row[held], runs[held]
        arms = np.square(self._targets[held] - courses.rest_centre[row]).sum(axis=1)
        yielding = np.bincount(row, inverse_mass[row] + np.trace(inverse_inertia[row], axis1=1, axis2=2) * arms)[row]
        cloth.particles.rows[particles, 3] = np.maximum(yielding, 1 / (_HEAVIEST * cloth.net.mass[particles]))
        self.ties = np.stack([particles, row], axis=1).astype(np.int64)

    def holds(self, courses: Courses, time: float, substep: float, horizon: int, origin: np.ndarray) -> np.ndarray:
        """As `Recoil` has them."""
        holds = np.zeros((len(self.ties), 3, 3))
        if len(holds):
            points = np.empty((2, len(self._targets), 4), np.float32)
            for end in range(2):
                place_points(courses, time, end * substep * horizon, origin, self._runs, self._targets, points[end])
            now, ahead = points[:, self._runs[:, 0], :3]
            holds[:, 0], holds[:, 1] = now, (ahead - now) / max(horizon, 1)
        return holds

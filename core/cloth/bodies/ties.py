"""Pins that ride on a rigid body. Their targets are given in the world as it was at time zero."""

from collections.abc import Sequence

import numpy as np

from ..model import Model
from ..net import Net
from ..setup import Cloth
from ..tuning import HEAVIEST_TIE
from .paths import BodyPaths, place_points


class Ties:
    def __init__(self, cloths: Sequence[Cloth], net: Net, model: Model) -> None:
        self._net, self._model = net, model
        carriers = np.concatenate([each.pin_carriers() for each in cloths]).astype(np.int64)[model.pins.targets]
        self._pins = np.flatnonzero(carriers >= 0)
        self._particles, self._pieces = model.pins.particles[self._pins], carriers[self._pins]
        self.carriers = np.unique(self._pieces)
        self.ties = np.empty((0, 2), np.int64)  # a particle, and the row of its body's path
        self._targets, self._runs = np.empty((0, 3)), np.empty((0, 3), np.int64)

    def rides_on(self, first_bodies: np.ndarray) -> np.ndarray:
        found = np.full(self._net.count, -1)
        is_pinned = self._model.pins.weights[self._pins] > 0
        found[self._particles[is_pinned]] = first_bodies[self._pieces[is_pinned]]
        return found

    def tie(
        self,
        paths: BodyPaths,
        piece_body: np.ndarray,
        inverse_mass: np.ndarray,
        inverse_inertia: np.ndarray,
        origin: np.ndarray,
    ) -> None:
        """For one tick. A pin of full weight stands in for its part of the body; a weaker one only follows it."""
        if not len(self._pins):
            return
        pins, rows, body = self._model.pins, self._model.particles.rows, piece_body[self._pieces]
        steps, points = int(pins.steps[0]), np.empty((len(body), 4), np.float32)
        self._targets = pins.path[steps, self._pins] + origin
        runs = np.stack([np.arange(len(body)), np.arange(len(body)) + 1, body], axis=1).astype(np.int64)
        for step in range(steps + 1):
            place_points(paths, paths.duration * step / steps, 0.0, origin, runs, self._targets, points)
            pins.path[step, self._pins] = points[:, :3]

        held = rows[self._particles, 3] == 0
        particles, row, self._runs = self._particles[held], paths.rows[body[held]], runs[held]
        arms = np.square(self._targets[held] - paths.rest_centre[row]).sum(axis=1)
        effective = np.bincount(row, inverse_mass[row] + np.trace(inverse_inertia[row], axis1=1, axis2=2) * arms)[row]
        rows[particles, 3] = np.maximum(effective, 1 / (HEAVIEST_TIE * self._net.mass[particles]))
        self.ties = np.stack([particles, row], axis=1).astype(np.int64)

    def holds(self, paths: BodyPaths, time: float, substep: float, horizon: int, origin: np.ndarray) -> np.ndarray:
        """As `Reaction` has them."""
        holds = np.zeros((len(self.ties), 3, 3))
        if len(holds):
            points = np.empty((2, len(self._targets), 4), np.float32)
            for end in range(2):
                place_points(paths, time, end * substep * horizon, origin, self._runs, self._targets, points[end])
            now, ahead = points[:, self._runs[:, 0], :3]
            holds[:, 0], holds[:, 1] = now, (ahead - now) / max(horizon, 1)
        return holds

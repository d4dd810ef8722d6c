"""Pins that ride on rigid bodies. Their targets are given in the world as it was at time zero."""

from collections.abc import Sequence

import numpy as np

from ..model import Model
from ..net import Net
from ..setup import HELD, Cloth
from ..tuning import HEAVIEST_TIE
from .paths import BodyPaths, carry_points, place_points


class Ties:
    def __init__(self, cloths: Sequence[Cloth], net: Net, model: Model, is_leader: np.ndarray) -> None:
        """`is_leader` marks the pieces that the cloths cannot move."""
        self._net, self._model = net, model
        pieces, shares = _carriers_of_targets(cloths)
        self._riding = np.flatnonzero((pieces >= 0).any(axis=1))  # among the targets
        self._blended_pieces, self._shares = pieces[self._riding], shares[self._riding]
        self.carriers = np.unique(pieces[pieces >= 0])
        self._pins = np.flatnonzero(pieces[model.pins.targets, 0] >= 0)
        self._own_targets = model.pins.targets[self._pins]
        self._particles, self._pieces = model.pins.particles[self._pins], pieces[self._own_targets, 0]
        self._pulls = (shares[self._own_targets, 0] == 1) & ~is_leader[self._pieces]
        self.ties = np.empty((0, 2), np.int64)  # a particle, and the row of its body's path
        self._targets, self._runs = np.empty((0, 3)), np.empty((0, 3), np.int64)

    def rides_on(self, first_bodies: np.ndarray) -> np.ndarray:
        found, weights = np.full(self._net.count, -1), self._model.pins.weights[self._pins]
        is_pinned = np.where(self._pulls, weights > 0, weights >= HELD)
        found[self._particles[is_pinned]] = first_bodies[self._pieces[is_pinned]]
        return found

    def carry(self, paths: BodyPaths, piece_body: np.ndarray, path: np.ndarray) -> np.ndarray:
        """Takes the (knots, targets, 3) path of all targets through a tick to where their bodies have it."""
        self._targets, carried = path[-1, self._own_targets], np.array(path, float, order="C")
        rows = np.append(paths.rows[piece_body], -1)[self._blended_pieces].astype(np.int64)
        carry_points(paths, self._riding, rows, self._shares, np.empty((len(paths.body), 4, 3)), carried)
        return carried

    def tie(
        self, paths: BodyPaths, piece_body: np.ndarray, inverse_mass: np.ndarray, inverse_inertia: np.ndarray
    ) -> None:
        """For one tick. A pin of full weight on one body stands in for its part of that; others only follow."""
        if not len(self._pins):
            return
        rows, body = self._model.particles.rows, piece_body[self._pieces]
        held = np.flatnonzero(self._pulls & (rows[self._particles, 3] == 0))
        particles, row = self._particles[held], paths.rows[body[held]]
        self._runs = np.stack([held, held + 1, body[held]], axis=1).astype(np.int64)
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


def _carriers_of_targets(cloths: Sequence[Cloth]) -> tuple[np.ndarray, np.ndarray]:
    """The pieces and the shares of all cloths' pin targets, in one (targets, k) table each."""
    tables = [each.pin_carriers() for each in cloths]
    width = max(pieces.shape[1] for pieces, _ in tables)
    spare = [((0, 0), (0, width - pieces.shape[1])) for pieces, _ in tables]
    return (
        np.concatenate([np.pad(pieces, pad, "edge") for (pieces, _), pad in zip(tables, spare, strict=True)]),
        np.concatenate([np.pad(shares, pad) for (_, shares), pad in zip(tables, spare, strict=True)]),
    )

"""The exchange between one island of cloth and the rigid bodies.

In a tick the bodies move first. The cloth then takes its substeps against their paths, and each push moves both
sides by their masses. What that adds to a path is handed back, so momentum is kept. The steady part of the pushes
is also lent to the rigid solver for the next tick, and taken off again here: then the ground's friction can answer
it, and a body that cloth holds up stands still for the rigid solver too, and can fall asleep.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...deformable.contact.obstacles import RigidPiece
from ...deformable.contact.reaction import NO_REACTION, Reaction
from ...domain import Span
from ...geometry.surface import norms, sum_by
from ...ports.medium import meet
from ...ports.solids import Solids
from ..model import Model
from ..net import Net
from ..setup import Cloth
from ..tuning import LENT_FRACTION, MOST_LENT_TURN, STEADY_GROWTH, WAKING_PUSH
from .paths import ACCELERATION, OFFSET, VELOCITY, BodyPaths, begin_step, end_step, hand_back, place_points
from .proxies import Proxies
from .ties import Ties

_NONE = np.empty(0, np.int64)


class SteadyLoads(NamedTuple):
    bodies: np.ndarray  # (n,) int64
    wrenches: np.ndarray  # (n, 2, 3): N and N m

    def lend(self, solids: Solids) -> None:
        solids.loads.force[self.bodies] += self.wrenches[:, 0]
        solids.loads.torque[self.bodies] += self.wrenches[:, 1]


NO_LOADS = SteadyLoads(_NONE, np.empty((0, 2, 3)))


class Coupling:
    """Belongs to one net. It is contact's `RigidBodies`, and changes no body before `commit`."""

    def __init__(self, proxies: Proxies, cloths: Sequence[Cloth], net: Net, model: Model, steady: SteadyLoads) -> None:
        self._proxies, self._solids, self._cloths, self.steady = proxies, proxies.solids, cloths, steady
        self._particle_mass, self._is_anchored = float(net.mass.mean()), len(model.pins.particles) > 0
        leaders = [uid for cloth in cloths for uid in cloth.leaders]
        is_leader = np.isin([each.uid for each in self._solids.solids], leaders)
        self._ties, self._leaders = Ties(cloths, net, model, is_leader), np.flatnonzero(is_leader)
        self._meets: dict[int, bool] = {}
        self._paths: BodyPaths | None = None
        self._time = 0.0  # s into the tick
        self._particles, self._pushes = model.particles, np.zeros((net.count if self._solids.on_push else 0, 4))
        self._origin, self._substep = np.zeros(3), 1.0

    def rides_on(self) -> np.ndarray:
        """For each particle, the first body that it is pinned to, or -1."""
        return self._ties.rides_on(self._solids.first_bodies)

    def pieces_in(self, box: np.ndarray) -> np.ndarray:
        found, meets = self._proxies.pieces_in(box), self._meets
        if not len(found):
            return found
        for number in set(found.tolist()) - meets.keys():
            meets[number] = any(meet(cloth, self._solids.solids[number]) for cloth in self._cloths)
        return found[[meets[number] for number in found.tolist()]]

    def is_needed(self, box: np.ndarray) -> bool:
        return bool(len(self._ties.carriers) or len(self.steady.bodies) or len(self.pieces_in(box)))

    def stirs(self, box: np.ndarray) -> bool:
        """Whether a piece in the box moves, or one that carries pins."""
        is_moving = self._proxies.is_moving
        return self._proxies.any_moves and bool(
            is_moving[self._ties.carriers].any() or is_moving[self.pieces_in(box)].any()
        )

    def piece(self, number: int) -> RigidPiece:
        return self._proxies.piece(number)

    def carry(self, path: np.ndarray) -> np.ndarray:
        """Before `begin`: takes the path of the pins' targets through the tick to where their carriers have it."""
        if not len(self._ties.carriers):
            return path
        piece_body = self._solids.pieces.body
        return self._ties.carry(self._paths_of(self._ties.carriers, 1.0), piece_body, path)

    def begin(self, span: Span, pieces: np.ndarray, origin: np.ndarray) -> np.ndarray:
        bodies, piece_body = self._solids.bodies, self._solids.pieces.body
        chosen = np.concatenate([pieces, self._ties.carriers])
        if len(left := set(self.steady.bodies.tolist()) - set(piece_body[chosen].tolist())):
            chosen = np.concatenate([chosen, np.flatnonzero(np.isin(piece_body, list(left)))])
        self._paths, self._time, self._origin = None, 0.0, origin
        self._pushes.fill(0.0)
        if not len(chosen):
            return _NONE
        self._paths = paths = self._paths_of(chosen, span.duration)
        body, gives_way = paths.body, np.full(len(paths.body), span.time >= 0)
        led = paths.rows[piece_body[self._leaders]]
        gives_way[led[led >= 0]] = False
        self._inverse_mass = bodies.inverse_mass[body] * gives_way
        self._inverse_inertia = bodies.inverse_inertia[body] * gives_way[:, None, None]
        self._lent, rows = np.zeros((len(body), 2, 3)), paths.rows[self.steady.bodies]
        self._lent[rows[rows >= 0]] = self.steady.wrenches[rows >= 0]
        paths.departure[:, ACCELERATION] = -self._lent[:, 0] * self._inverse_mass[:, None]
        paths.departure[:, ACCELERATION + 1] = -np.einsum("nij,nj->ni", self._inverse_inertia, self._lent[:, 1])
        self._ties.tie(paths, piece_body, self._inverse_mass, self._inverse_inertia)
        return np.asarray(piece_body[pieces])

    def predict(self, origin: np.ndarray, substep: float, horizon: int) -> Reaction:
        paths = self._paths
        if paths is None:
            return NO_REACTION
        count, holds = len(paths.body), self._ties.holds(paths, self._time, substep, horizon, origin)
        motion, centres = np.zeros((count, 6, 3)), np.empty((count, 2, 3))
        reaction = Reaction(
            paths.rows, motion, centres, self._inverse_mass, self._inverse_inertia, self._ties.ties, holds, self._pushes
        )
        begin_step(paths, reaction, self._time, substep, origin)
        return reaction

    def place(self, lookahead: float, origin: np.ndarray, runs: np.ndarray, rest: np.ndarray, out: np.ndarray) -> None:
        assert self._paths
        self._proxies.pose_wheels((self._time + lookahead) / self._paths.duration, runs, rest)
        place_points(self._paths, self._time, lookahead, origin, runs, rest, out)

    def absorb(self, reaction: Reaction, substep: float, count: int) -> None:
        if self._paths:
            end_step(self._paths, reaction, substep, count)
        self._time, self._substep = self._time + substep * count, substep

    def burden(self, bodies: np.ndarray) -> float:
        """Cloth without pins gives way. A sleeping body counts as far as the cloth holds it up."""
        state = self._solids.bodies
        if not (len(bodies) and self._is_anchored and self._paths):
            return 0.0
        body = np.setdiff1d(bodies, self._solids.pieces.body[np.r_[self._ties.carriers, self._leaders]])
        held = norms(self._lent[self._paths.rows[body], 0]) / max(float(norms(self._solids.gravity)), 1e-9)
        mass = np.where(state.awake[body], state.mass[body], np.minimum(held, state.mass[body]))
        return float((mass * (state.inverse_mass[body] > 0)).max(initial=0) / self._particle_mass)

    def push(self, bodies: np.ndarray, places: np.ndarray, impulses: np.ndarray) -> None:
        if paths := self._paths:
            row, count = paths.rows[bodies], len(paths.body)
            (start, end), fraction = paths.centres, self._time / paths.duration
            centres = start + (end - start) * fraction + paths.departure[:, OFFSET]
            moment = sum_by(row, np.cross(places - centres[row], impulses), count)
            paths.departure[:, VELOCITY] += sum_by(row, impulses, count) * self._inverse_mass[:, None]
            paths.departure[:, VELOCITY + 1] += np.einsum("nij,nj->ni", self._inverse_inertia, moment)

    def discard(self) -> None:
        self._paths = None

    def pushed(self) -> set[int]:
        """The dynamic bodies that it leans on, or has pushed in the tick under way."""
        found = set(self.steady.bodies.tolist())
        return found | set(self._paths.body[self._paths.departure.any(axis=(1, 2))].tolist()) if self._paths else found

    def commit(self) -> None:
        """Gives the bodies what the tick did to them. One that was not touched keeps its bits."""
        paths, solids, self._paths, self.steady = self._paths, self._solids, None, NO_LOADS
        if paths and len(pushers := np.flatnonzero(self._pushes[:, :3].any(axis=1))):
            points, pushes = self._particles.rows[pushers, :3] + self._origin, self._pushes[pushers]
            for listener in solids.on_push:
                listener(paths.body[pushes[:, 3].astype(int)], points, pushes[:, :3] / self._substep)
        if paths is None or not len(rows := np.flatnonzero(paths.departure.any(axis=(1, 2)))):
            return
        bodies, body, lent = solids.bodies, paths.body[rows], self._lent[rows]
        unforeseen = paths.departure[rows, VELOCITY : VELOCITY + 2] / paths.duration
        foreseen = -paths.departure[rows, ACCELERATION:]
        gained = unforeseen + foreseen
        change, lent_strength, strength = (
            norms(each[:, 0]) + norms(each[:, 1]) * bodies.radius[body] for each in (unforeseen, foreseen, gained)
        )
        is_awake = bodies.awake[body]
        moves = is_awake | (change > max(WAKING_PUSH * norms(solids.gravity), 1e-9))
        hand_back(paths, rows[moves], bodies)
        if (moves & ~is_awake).any():
            solids.wake(body[moves & ~is_awake])

        torque = np.linalg.solve(self._inverse_inertia[rows], gained[:, 1, :, None])[..., 0]
        wrench = np.stack([gained[:, 0] * bodies.mass[body, None], torque], axis=1)
        wrench *= np.minimum((lent_strength + STEADY_GROWTH) / np.maximum(strength, 1e-9), 1)[:, None, None]
        steady, is_kept = lent + LENT_FRACTION * (wrench - lent) * moves[:, None, None], strength > 1e-9
        steady *= self._lendable(rows, body, steady[:, 1], paths.duration)[:, None, None]
        self.steady = SteadyLoads(body[is_kept], steady[is_kept])

    def _lendable(self, rows: np.ndarray, body: np.ndarray, torque: np.ndarray, duration: float) -> np.ndarray:
        """The fraction of each load. Taking more off could turn a light link out of its contact, and then fling it.

        A body that spins brings its easiest axis under the torque. One that holds pins cannot slip off them.
        """
        inverse, swept = self._inverse_inertia[rows], norms(self._solids.bodies.spin[body]) * duration
        acceleration = norms(np.einsum("nij,nj->ni", inverse, torque))
        acceleration += np.trace(inverse, axis1=1, axis2=2) * norms(torque) * np.minimum(swept / MOST_LENT_TURN, 1)
        turn = 0.5 * acceleration * duration**2 * ~np.isin(rows, self._ties.ties[:, 1])
        return np.asarray(MOST_LENT_TURN / np.maximum(turn, MOST_LENT_TURN))

    def _paths_of(self, pieces: np.ndarray, duration: float) -> BodyPaths:
        """Of their bodies."""
        bodies, (body, first) = self._solids.bodies, np.unique(self._solids.pieces.body[pieces], return_index=True)
        rows = np.full(len(bodies.mass), -1, np.int32)
        rows[body] = np.arange(len(body))
        rest_centre, centre, orientation = np.split(self._proxies.before.of(pieces[first]), [3, 6], axis=1)
        centres = np.stack([centre, bodies.centre[body]])
        orientations = np.stack([orientation, bodies.orientation[body]])
        orientations[0, (orientations[0] * orientations[1]).sum(axis=1) < 0] *= -1
        moved = bodies.rest_centre[body] - rest_centre
        if moved.any():
            centres[0] += Rotation.from_quat(orientation, scalar_first=True).apply(moved)
        departure, numbers = np.zeros((len(body), 6, 3)), body.astype(np.int64)
        return BodyPaths(numbers, rows, bodies.rest_centre[body], centres, orientations, departure, duration)

"""Where rigid bodies are within a tick, as cloth sees them: the path that their solver gave, plus cloth's pushes."""

from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline, kernel
from ...compute.rotation import (
    Quat,
    apply,
    compose,
    inverse,
    load_mat,
    load_quat,
    mat_from_quat,
    quat_from_turn,
    rotate,
    store_mat,
    store_quat,
    unit_quat,
)
from ...compute.vec import Vec3, add3, lerp, load3, store3
from ...deformable.contact.reaction import DELTA_GROWTH, DELTA_POSITION, DELTA_VELOCITY, Reaction
from ...ports.bodies import Bodies, update_inverses

# The rows of a body's departure from its path. Each is followed by its like for rotation.
OFFSET, VELOCITY, ACCELERATION = 0, 2, 4


class BodyPaths(NamedTuple):
    """One row for each body near cloth."""

    body: np.ndarray  # (n,) int64
    rows: np.ndarray  # int32, by a body's number among all solids: its row here
    rest_centre: np.ndarray  # (n, 3) m
    centres: np.ndarray  # (2, n, 3) m, at the beginning of the tick and at its end
    orientations: np.ndarray  # (2, n, 4)
    departure: np.ndarray  # (n, 6, 3): in m, m/s and m/s², and in rad alike
    duration: float  # s


@inline
def _pose(paths: BodyPaths, row: int, time: float, lookahead: float) -> tuple[Vec3, Quat]:
    fraction, departure = (time + lookahead) / paths.duration, paths.departure
    offset = load3(departure, (row, OFFSET)) + load3(departure, (row, VELOCITY)) * lookahead
    turn = load3(departure, (row, OFFSET + 1)) + load3(departure, (row, VELOCITY + 1)) * lookahead
    (a, u), (b, v) = load_quat(paths.orientations[0], row), load_quat(paths.orientations[1], row)
    on_path = unit_quat((a + (b - a) * fraction, lerp(u, v, fraction)))
    centre = lerp(load3(paths.centres, (0, row)), load3(paths.centres, (1, row)), fraction)
    return centre + offset, compose(quat_from_turn(turn), on_path)


@kernel
def place_points(
    paths: BodyPaths,
    time: float,
    lookahead: float,
    origin: np.ndarray,
    runs: np.ndarray,
    rest: np.ndarray,
    out: np.ndarray,
) -> None:
    """Poses the points `rest[first:end]` of each run (first, end, body), as expected `lookahead` after `time`."""
    for run in range(len(runs)):
        row = int64(paths.rows[runs[run, 2]])
        centre, orientation = _pose(paths, row, time, lookahead)
        centre -= load3(origin, ())
        for point in range(runs[run, 0], runs[run, 1]):
            store3(out, point, centre + rotate(orientation, load3(rest, point) - load3(paths.rest_centre, row)))


@kernel
def carry_points(
    paths: BodyPaths, chosen: np.ndarray, rows: np.ndarray, shares: np.ndarray, scratch: np.ndarray, path: np.ndarray
) -> None:
    """Linear blend skinning of the chosen points of a (knots, n, 3) path through the tick, in place.

    `rows` and `shares` are (chosen, k), and the row -1 stands still. `scratch` is (bodies, 4, 3).
    """
    for knot in range(len(path)):
        for row in range(len(paths.body)):
            centre, orientation = _pose(paths, row, paths.duration * knot / (len(path) - 1), 0.0)
            store_mat(scratch, row, mat_from_quat(orientation))
            store3(scratch, (row, 3), centre - rotate(orientation, load3(paths.rest_centre, row)))
        for place, point in enumerate(chosen):
            rest = moved = load3(path, (knot, point))
            for which in range(rows.shape[1]):
                row, share = rows[place, which], shares[place, which]
                if row >= 0 and share > 0:
                    moved += (apply(load_mat(scratch, row), rest) + load3(scratch, (row, 3)) - rest) * share
            store3(path, (knot, point), moved)


@kernel
def begin_step(paths: BodyPaths, reaction: Reaction, time: float, substep: float, origin: np.ndarray) -> None:
    for row in range(len(paths.body)):
        centre = _pose(paths, row, time, 0.0)[0]
        store3(reaction.centres, (row, 0), centre - load3(origin, ()))
        store3(reaction.centres, (row, 1), _pose(paths, row, time, substep)[0] - centre)
        for kind in range(2):
            store3(
                reaction.motion,
                (row, DELTA_GROWTH + kind),
                load3(paths.departure, (row, ACCELERATION + kind)) * substep**2,
            )


@kernel
def end_step(paths: BodyPaths, reaction: Reaction, substep: float, count: int) -> None:
    departure = paths.departure
    for row in range(len(paths.body)):
        for kind in range(2):
            coasted = load3(departure, (row, VELOCITY + kind)) * (substep * count)
            add3(departure, (row, OFFSET + kind), coasted + load3(reaction.motion, (row, DELTA_POSITION + kind)))
            add3(departure, (row, VELOCITY + kind), load3(reaction.motion, (row, DELTA_VELOCITY + kind)) / substep)


@kernel
def hand_back(paths: BodyPaths, chosen: np.ndarray, bodies: Bodies) -> None:
    """Gives the chosen rows' bodies the pose and velocity that they ended the tick with."""
    for row in chosen:
        body = paths.body[row]
        centre, orientation = _pose(paths, row, paths.duration, 0.0)
        spin = load3(bodies.spin, body) + load3(paths.departure, (row, VELOCITY + 1))
        momentum = apply(inverse(load_mat(bodies.inverse_inertia, body)), spin)
        store3(bodies.centre, body, centre)
        store_quat(bodies.orientation, body, orientation)
        add3(bodies.velocity, body, load3(paths.departure, (row, VELOCITY)))
        update_inverses(bodies, body)  # its inertia has turned with it, so the same momentum is another spin
        store3(bodies.spin, body, apply(load_mat(bodies.inverse_inertia, body), momentum))

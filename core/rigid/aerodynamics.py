"""What the air and the force fields do to bodies. Nothing is sheltered by anything else."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import apply, apply_transposed, load_mat, load_quat, rotate, unrotate
from ..compute.threads import parallel_for
from ..compute.vec import Vec3, add3, cross, dot, length, load3, minimum, store3, vec3
from ..domain import Span
from ..ports.bodies import DYNAMIC, Bodies, Pieces, keep_awake
from ..scene.air import air_velocity
from ..scene.effectors import Effectors, make_effectors
from ..scene.pull import field_pull
from .dynamics.integration import Forces
from .dynamics.solver import Solver
from .setup import Piece
from .shapes.airframes import axes_of, box_airframes, piece_airframes
from .shapes.hulls import Hulls
from .tuning import MOST_DRAG, WAKING_FORCE

_BODIES_AN_ITEM = 128


class Aerodynamics:
    def __init__(self, bodies: Bodies, pieces: Pieces, hulls: Hulls, given: Sequence[Piece], solver: Solver) -> None:
        self._bodies, self._pieces, self._solver = bodies, pieces, solver
        self._of_pieces = piece_airframes(pieces, hulls)
        self._piece_factors = np.array([max(piece.air_drag, 0.0) for piece in given], float)
        self._frames, self._factors = np.zeros_like(self._of_pieces), np.zeros(len(given))  # by body
        self.is_stale = np.ones(len(given), bool)  # its pieces have changed
        self.felt = np.zeros((len(given), 3))  # m/s² from air and fields, when it was last awake

    def add_loads(self, tick: Span) -> None:
        fields = make_effectors(tick.after.fields)
        if np.count_nonzero(self.is_stale):
            self._fit_airframes()
        time, dt = float(tick.time + tick.duration / 2), float(tick.duration)
        # The substeps move a body as if the tick's whole impulse came at this time. Sampling the fields there lets a
        # spring-like field conserve energy.
        lag = 0.5 * dt * (1 - 1 / self._solver.substeps(dt))
        _add_loads(self._bodies, self._frames, self._factors, self._solver.forces, fields, self.felt, time, dt, lag)

    def _fit_airframes(self) -> None:
        body = self._pieces.body
        counts = np.bincount(body, minlength=len(body))
        alone, several = np.flatnonzero(self.is_stale[body] & (counts[body] == 1)), self.is_stale & (counts > 1)
        self._frames[body[alone]] = self._of_pieces[alone]
        self._frames[several] = box_airframes(self._bodies, np.flatnonzero(several))
        self._factors[body], self.is_stale[:] = self._piece_factors, False


@kernel
def _add_loads(
    bodies: Bodies, frames: np.ndarray, factors: np.ndarray, forces: Forces, fields: Effectors, felt: np.ndarray,
    time: float, dt: float, lag: float,
) -> None:  # fmt: skip
    items = (len(frames) + _BODIES_AN_ITEM - 1) // _BODIES_AN_ITEM
    parallel_for(_load_some, items, (bodies, frames, factors, forces, fields, felt, time, dt, lag))


@routine
def _load_some(
    item: int, bodies: Bodies, frames: np.ndarray, factors: np.ndarray, forces: Forces, fields: Effectors,
    felt: np.ndarray, time: float, dt: float, lag: float,
) -> None:  # fmt: skip
    loads, gravity = forces.loads, length(load3(forces.gravity, ()))
    for body in range(item * _BODIES_AN_ITEM, min((item + 1) * _BODIES_AN_ITEM, len(frames))):
        is_asleep = not bodies.awake[body] and bodies.still_time[body] > 0
        if bodies.mode[body] != DYNAMIC or (is_asleep and not len(fields.rows) and not length(load3(felt, body))):
            continue
        velocity, mass = load3(bodies.velocity, body), bodies.mass[body]
        place = load3(bodies.centre, body) + velocity * lag
        pull, rate = field_pull(fields, place, velocity, time, dt)
        factor, relative = factors[body] * (1 - loads.immersed[body]), velocity - air_velocity(fields, place, time)
        force, torque = _through_air(bodies, body, frames[body], factor, relative, dt)
        force += (pull - velocity * rate) * (mass / (1 + rate * dt))
        if not is_asleep:
            store3(felt, body, force / mass)
        elif length(force / mass - load3(felt, body)) > WAKING_FORCE * gravity * abs(forces.gravity_scale[body]):
            keep_awake(bodies, body)
        add3(loads.force, body, force)
        add3(loads.torque, body, torque)


@inline
def _through_air(bodies: Bodies, body: int, frame: Any, factor: float, velocity: Vec3, dt: float) -> tuple[Vec3, Vec3]:
    """The force and the torque. Drag differs from axis to axis, and its part across the flow is lift.

    The pressure on a slanting face centres towards its leading edge, by up to a quarter of its chord. That turns a
    card or a rod broadside, and makes it flutter; on a cube or a ball the moments cancel.
    """
    rotation, axes, centre = load_quat(bodies.orientation, body), axes_of(frame), load3(frame.centre, ())
    spin = apply(axes, unrotate(rotation, load3(bodies.spin, body)))
    flow = apply(axes, unrotate(rotation, velocity)) + cross(spin, centre)
    speed, inertia = length(flow), load_mat(bodies.inertia, body)
    moments = vec3(
        dot(axes[0], apply(inertia, axes[0])),
        dot(axes[1], apply(inertia, axes[1])),
        dot(axes[2], apply(inertia, axes[2])),
    )
    drag = minimum(load3(frame.drag, ()) * (factor * speed), MOST_DRAG * bodies.mass[body] / dt)
    force, lead = -drag * flow, load3(frame.half_size, ()) * flow / (2 * speed + 1e-30)
    torque = cross(centre + lead, force)
    # This torque is a spring, which is softened where it is too stiff for the tick.
    stiffness = speed * max(drag.x, drag.y, drag.z) * (length(centre) + 0.5 * length(load3(frame.half_size, ())))
    torque *= moments / (moments + stiffness * dt * dt)
    damping = (load3(frame.spin_drag, ()) * length(spin) + load3(frame.flow_drag, ()) * speed) * factor
    torque -= spin * minimum(damping, moments * (MOST_DRAG / dt))
    return rotate(rotation, apply_transposed(axes, force)), rotate(rotation, apply_transposed(axes, torque))

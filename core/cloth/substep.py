"""One substep, in three parts. Contact goes between `solve` and `finish`."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import routine
from ..compute.vec import load3
from ..deformable.constraints.bending import solve_bends
from ..deformable.constraints.distance import project_distances
from ..deformable.constraints.embedding import solve_embedding
from ..deformable.constraints.springs import apply_springs
from ..deformable.constraints.strands import solve_strands
from ..deformable.constraints.tethers import pull_tethers
from ..deformable.constraints.tetrahedra import solve_tetrahedra
from ..deformable.constraints.trellis import skew_trellis
from ..deformable.constraints.volume import keep_volumes
from ..deformable.constraints.wobble import damp_wobbles
from ..deformable.particles import derive_velocity
from ..scene.effectors import Effectors
from .air import drift_in_air, face_the_air, sample_fields
from .leashes import pull_leashes
from .model import Model
from .pins import pull_pins

_GRAVITY, _ORIGIN = 0, 1


class Clock(NamedTuple):
    """How a span is cut into substeps, and what acts on the cloth meanwhile."""

    h: float  # s
    count: int  # type: ignore[assignment]
    first: float  # the share of the frame at which the span begins
    last: float  # and at which it ends
    time: float  # s at its beginning
    vectors: np.ndarray  # (2, 3): gravity in m/s², and the origin of the rows in m
    wind: Effectors
    wind_every: int  # substeps between two looks at the wind
    facing_every: int  # and at which way the cloth faces
    immersed: bool


@routine
def predict(model: Model, clock: Clock, substep: int) -> None:
    """Moves the particles as if nothing joined them."""
    particles = model.particles
    if substep % clock.facing_every == 0:
        face_the_air(particles.rows, model.air)
    if substep % clock.wind_every == 0:
        time, step = clock.time + substep * clock.h, min(clock.wind_every, clock.count - substep) * clock.h
        damp_wobbles(particles, model.solid.wobbles, load3(clock.vectors, _GRAVITY), step)
        sample_fields(particles, model.air, clock.wind, load3(clock.vectors, _ORIGIN), time, step)
    gravity = load3(clock.vectors, _GRAVITY)
    drift_in_air(particles, model.air, model.medium, clock.immersed, clock.wind.pulls, gravity, clock.h)
    pull_pins(particles, model.pins, substep / clock.count, (substep + 1) / clock.count, clock.h)


@routine
def solve(model: Model, clock: Clock, substep: int) -> None:
    rows = model.particles.rows
    if len(model.volumes.rest):
        face_the_air(rows, model.air)
        keep_volumes(rows, model.air.facing, model.volumes)
    apply_springs(model.particles, model.springs, clock.h)
    pull_tethers(rows, model.tethers, clock.h)
    solve_bends(rows, model.hinges, model.joints, clock.h)
    skew_trellis(model.strands, model.trellis, clock.h)
    solve_strands(rows, model.strands, clock.h)
    project_distances(rows, model.seams, clock.h)
    solve_tetrahedra(model.particles, model.solid.tetrahedra, clock.h)
    solve_embedding(rows, model.solid.embedding)
    pull_leashes(rows, model.pins, model.leashes, (substep + 1) / clock.count)


@routine
def finish(model: Model, clock: Clock) -> None:
    derive_velocity(model.particles, clock.h)

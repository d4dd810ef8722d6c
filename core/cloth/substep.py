"""One substep, in three parts. Contact goes between `solve` and `finish`."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import inline, routine
from ..compute.vec import load3
from ..deformable.constraints.bending import solve_hinges, solve_joints
from ..deformable.constraints.distance import project_distances
from ..deformable.constraints.embedding import solve_embedding
from ..deformable.constraints.hexahedra import solve_hexahedra
from ..deformable.constraints.slow_bending import bend_slowly
from ..deformable.constraints.springs import apply_springs
from ..deformable.constraints.strands import solve_strands
from ..deformable.constraints.tethers import pull_tethers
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


class Substepping(NamedTuple):
    """How a span is cut into substeps, and what acts on the cloth meanwhile."""

    h: float  # s
    count: int  # type: ignore[assignment]
    first: float  # the fraction of the frame at which the span begins
    last: float  # and at which it ends
    time: float  # s at its beginning
    vectors: np.ndarray  # (2, 3): gravity in m/s², and the origin of the rows in m
    wind: Effectors
    wind_every: int  # substeps between two looks at the wind
    facing_every: int  # and at which way the cloth faces
    bending_time: float  # s: the longest step in which the hinges are right
    immersed: bool


@routine
def predict(model: Model, steps: Substepping, substep: int) -> None:
    """Moves the particles as if nothing joined them."""
    particles = model.particles
    if substep % steps.facing_every == 0:
        face_the_air(particles.rows, model.air)
    if substep % steps.wind_every == 0:
        time, step = steps.time + substep * steps.h, min(steps.wind_every, steps.count - substep) * steps.h
        damp_wobbles(particles, model.solid.wobbles, load3(steps.vectors, _GRAVITY), step)
        sample_fields(particles, model.air, steps.wind, load3(steps.vectors, _ORIGIN), time, step)
    gravity = load3(steps.vectors, _GRAVITY)
    drift_in_air(particles, model.air, model.medium, steps.immersed, steps.wind.pulls, gravity, steps.h)
    pull_pins(particles, model.pins, substep / steps.count, (substep + 1) / steps.count, steps.h)


@routine
def solve(model: Model, steps: Substepping, substep: int) -> None:
    rows = model.particles.rows
    bending_steps = int(np.ceil(steps.count * steps.h / steps.bending_time - 0.2))
    bends_slowly = 0 < 3 * bending_steps <= 2 * steps.count and len(model.hinges.values) > 0
    if bends_slowly:
        substeps = _run_from(substep, steps.count, bending_steps)
        bend_slowly(model.particles, model.hinges, model.slow_bending, steps.h, substeps)
    if len(model.volumes.rest):
        face_the_air(rows, model.air)
        keep_volumes(rows, model.air.facing, model.volumes)
    apply_springs(model.particles, model.springs, steps.h)
    pull_tethers(rows, model.tethers, steps.h)
    if not bends_slowly:
        solve_hinges(rows, model.hinges, steps.h)
    solve_joints(rows, model.joints, steps.h)
    skew_trellis(model.strands, model.trellis, steps.h)
    solve_strands(rows, model.strands, steps.h)
    project_distances(rows, model.seams, steps.h)
    solve_hexahedra(model.particles, model.solid.hexahedra, steps.h)
    solve_embedding(rows, model.solid.embedding)
    pull_leashes(rows, model.pins, model.leashes, (substep + 1) / steps.count)


@inline
def _run_from(substep: int, count: int, runs: int) -> int:
    """With `count` substeps cut into even runs: the length of the one that begins at this substep, or 0."""
    run = -(-substep * runs // count)
    return (run + 1) * count // runs - substep if run * count // runs == substep else 0


@routine
def finish(model: Model, steps: Substepping) -> None:
    derive_velocity(model.particles, steps.h)

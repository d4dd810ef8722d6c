"""Contact and friction within one substep."""

import numpy as np

from ...compute.jit import inline, routine
from ...compute.lanes import (
    gather_rows,
    lane_bits,
    load_lanes,
    load_lanes3,
    scatter_rows,
    splat,
    store_lanes,
    store_lanes3,
)
from ...compute.threads import parallel_for
from ...compute.vec import Real, Vec3, add3, dot, length, like, load3, maximum, minimum, normalized, select, vec3
from ..tuning import LEAST_LEVERAGE
from .constraints import ANCHOR, CORE, DRIFT, FRICTION, LEVEL, PUSH, RISE, SPRING, SURFACE, Constraints
from .pairs import NORMAL
from .reaction import DELTA_POSITION, Reaction, displacement, expected_centre, inverse_mass_of, push_body
from .schedule import BODY_GROUP, MOST_GROUPS, PHASES


@routine
def solve_contacts(positions: np.ndarray, constraints: Constraints, reaction: Reaction, substep: int) -> None:
    """`substep` counts from 1 within the contact step."""
    if len(constraints.bodies):
        _solve_on_bodies(positions, constraints, reaction, substep)
    for phase in range(PHASES - 1, -1, -1):  # the first has most contacts with obstacles, which should come last
        if constraints.widths[phase]:
            parallel_for(
                _solve_group, constraints.widths[phase], (phase * MOST_GROUPS, positions, constraints, substep)
            )


@inline
def _respond(moved: Vec3, normal: Vec3, law: tuple[Real, ...], substep: Real) -> tuple[Real, Vec3, Vec3]:
    """For a pair that has moved this far from its anchor: the push, the whole correction, and the anchor's slip."""
    friction, surface, core, spring, level, rise = law
    height = dot(moved, normal)
    push = minimum(maximum((surface - height) * spring, core - height), level + rise * substep - height)
    push = maximum(push, like(height, 0))
    slide = moved - normal * height
    held = slide * minimum(friction * push / maximum(length(slide), like(height, 1e-30)), like(height, 1))  # Coulomb
    return push, normal * push - held, slide - held


@inline
def _respond_in_lanes(values: np.ndarray, batch: int, watched: Vec3, substep: Real) -> tuple[bool, Vec3]:
    anchor = load_lanes3(values, batch, ANCHOR)
    push, correction, slip = _respond(
        watched - anchor - load_lanes3(values, batch, DRIFT) * substep,
        load_lanes3(values, batch, NORMAL),
        (
            load_lanes(values, (batch, FRICTION)),
            load_lanes(values, (batch, SURFACE)),
            load_lanes(values, (batch, CORE)),
            load_lanes(values, (batch, SPRING)),
            load_lanes(values, (batch, LEVEL)),
            load_lanes(values, (batch, RISE)),
        ),
        substep,
    )
    store_lanes3(values, batch, ANCHOR, anchor + slip)
    store_lanes(values, (batch, PUSH), push)
    return lane_bits(push > 0) != 0, correction


@routine
def _solve_group(item: int, base: int, positions: np.ndarray, constraints: Constraints, substep: int) -> None:
    rows, values, batches, count = (
        constraints.rows,
        constraints.values,
        constraints.batches[base + item],
        splat(substep),
    )
    for batch in range(batches[0], batches[1]):
        a, ma = gather_rows(positions, rows, (batch, 0))
        b, mb = gather_rows(positions, rows, (batch, 1))
        c, mc = gather_rows(positions, rows, (batch, 2))
        d, md = gather_rows(positions, rows, (batch, 3))
        wa, wb = load_lanes(values, (batch, 0)), load_lanes(values, (batch, 1))
        wc, wd = load_lanes(values, (batch, 2)), load_lanes(values, (batch, 3))
        origin = select(wa + wb + wc + wd > 0.5, a, a * 0.0)
        pushes, correction = _respond_in_lanes(
            values, batch, (b - a) * wb + (c - a) * wc + (d - a) * wd + origin, count
        )
        if pushes:
            inverse_mass = ma * wa * wa + mb * wb * wb + mc * wc * wc + md * wd * wd
            least = LEAST_LEVERAGE * maximum(maximum(ma, mb), maximum(mc, md)) + 1e-20
            impulse = correction * (1.0 / maximum(inverse_mass, least))
            scatter_rows(positions, rows, (batch, 3), d + impulse * (md * wd), md)
            scatter_rows(positions, rows, (batch, 2), c + impulse * (mc * wc), mc)
            scatter_rows(positions, rows, (batch, 1), b + impulse * (mb * wb), mb)
            scatter_rows(positions, rows, (batch, 0), a + impulse * (ma * wa), ma)  # last: unused slots repeat it
    for batch in range(batches[1], batches[2]):
        a, ma = gather_rows(positions, rows, (batch, 0))
        pushes, correction = _respond_in_lanes(values, batch, a, count)
        if pushes:
            scatter_rows(positions, rows, (batch, 0), select(ma > 0, a + correction, a), ma)


@routine
def _solve_on_bodies(positions: np.ndarray, constraints: Constraints, reaction: Reaction, substep: int) -> None:
    for index in range(len(constraints.bodies)):
        body = reaction.rows[constraints.bodies[index]]
        batch, lane = constraints.batches[BODY_GROUP, 0] + (index >> 3), index & 7
        rows, values = constraints.rows[batch, :, lane], constraints.values[batch, :, lane]
        origin = load3(positions, rows[0])
        watched, inverse_mass, lightest = origin, 0.0, 0.0
        for slot in range(4):
            watched += (load3(positions, rows[slot]) - origin) * values[slot]
            inverse_mass += positions[rows[slot], 3] * values[slot] * values[slot]
            lightest = max(lightest, positions[rows[slot], 3])
        arm = watched - expected_centre(reaction, body, substep) - load3(reaction.motion, (body, DELTA_POSITION))
        moved = watched - _vector(values, ANCHOR) - _vector(values, DRIFT) * substep - displacement(reaction, body, arm)
        law = values[FRICTION], values[SURFACE], values[CORE], values[SPRING], values[LEVEL], values[RISE]
        normal = like(moved, _vector(values, NORMAL))
        push, correction, slip = _respond(moved, normal, law, substep)
        values[ANCHOR] += slip.x
        values[ANCHOR + 1] += slip.y
        values[ANCHOR + 2] += slip.z
        values[PUSH] = push
        if push > 0:
            inverse_mass = max(inverse_mass, LEAST_LEVERAGE * lightest) + inverse_mass_of(
                reaction, body, arm, normalized(correction)
            )
            impulse = correction / (inverse_mass + 1e-20)
            for slot in range(4):
                add3(positions, rows[slot], impulse * (positions[rows[slot], 3] * values[slot]))
            push_body(reaction, body, rows[0], -impulse, arm)


@inline
def _vector(values: np.ndarray, field: int) -> Vec3:
    return vec3(values[field], values[field + 1], values[field + 2])

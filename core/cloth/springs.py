"""The springs of the mass-spring solver: structural and shear on the links, and bend springs that skip a particle.

A spring across three particles in a line would not feel them bend at first. So it is made too long, and pushes with
F = 2 B w / l², while the links beneath it are made short enough to hold that. A bend of θ brings its ends l θ² / 4
nearer, which then takes the energy ½ B w θ² / l of a strip of width w and rigidity B.

That needs rows that run straight at rest. Triangles and curved or uneven quads have none, so there the bend springs are
torsion springs along the edges: the hinges that the other solvers use.
"""

import numpy as np

from ..deformable.constraints.springs import Springs, make_springs
from ..deformable.constraints.tracing import Paths
from .fabric import Fabric
from .material import DIAGONAL, ROPE, STANDARD_GRAVITY, Links, damping_lag
from .net import Net

_BUDGET = 0.9  # Σ k h² / m at a particle. With dampers of k h / 2, Verlet is stable below 1.
_SQUEEZE = 0.5  # of a link: by how much a bend spring is too long
_CURVED_SPRING = 64.0  # k l³ / (E I) where a rope is curved at rest: as stiff as the material when bent by 0.5 rad
_STRAIGHT = 0.9999  # the chord over the arc
_MOST_SHORTENING = 0.2  # of a link, under each bend spring


def make_cloth_springs(
    fabric: Fabric, net: Net, links: Links, paths: Paths, chosen: np.ndarray, held: np.ndarray, h: float
) -> tuple[Springs, np.ndarray]:
    """`chosen` has a bool for each link and `held` for each particle, and `h` is the longest substep.

    Also returns a bool for each particle: whether these springs bear its bending, so that it needs no hinges.
    """
    particles, pairs = paths.successions(links.ends, chosen & (links.kinds != DIAGONAL))
    reach, vertices, middle = links.rest[pairs].mean(axis=1), net.vertex[particles], particles[:, 1]
    bending_length = fabric.setting("bending_length")[net.owner[middle]] * fabric.bending[vertices[:, 1]]
    push = 2 * net.mass[middle] * STANDARD_GRAVITY * (bending_length / reach) ** 3
    push[held[particles].sum(axis=1) == 2] *= 2  # at a clamp, the bend spans half a link
    across_seam = ~np.isclose(fabric.lengths(vertices[:, :2]) + fabric.lengths(vertices[:, 1:]), 2 * reach)
    is_flat = across_seam | fabric.setting("rest_from_uvs")[net.owner[middle]]
    chord = np.where(is_flat, 2 * reach, np.minimum(fabric.lengths(vertices[:, ::2]), 2 * reach))
    is_straight = chord > _STRAIGHT * 2 * reach

    is_rope, in_rows = links.kinds[pairs[:, 0]] == ROPE, np.zeros(net.count, bool)
    in_rows[links.ends[chosen]] = True
    in_rows[middle[~is_straight & ~is_rope]] = in_rows[net.triangles[~fabric.in_quad]] = False
    kept = in_rows[middle] | is_rope
    particles, pairs, reach, push, chord, is_straight = (
        each[kept] for each in (particles, pairs, reach, push, chord, is_straight)
    )

    count = np.count_nonzero(chosen)
    ends, pairs = np.concatenate([links.ends[chosen], particles[:, ::2]]), (np.cumsum(chosen) - 1)[pairs]
    bend = push / reach * np.where(is_straight, 1 / _SQUEEZE, _CURVED_SPRING / 2)
    stiffness, room = _within_budget(net, ends, np.concatenate([links.stiffness[chosen], bend]), h)

    rest = np.concatenate([links.rest[chosen], chord])
    bearable = _MOST_SHORTENING * (stiffness * rest)[pairs].min(axis=1)
    push = is_straight * np.minimum(push, bearable)
    tension = np.concatenate([np.bincount(pairs.ravel(), np.repeat(push, 2), count), -push])
    rest -= tension / np.maximum(stiffness, 1e-30)
    lag = np.minimum(damping_lag(fabric, net, ends[:, 0]), np.maximum(room, 1) * h / 2)
    return make_springs(ends, rest, stiffness, stiffness * lag, net.patch), in_rows


def _within_budget(net: Net, ends: np.ndarray, stiffness: np.ndarray, h: float) -> tuple[np.ndarray, np.ndarray]:
    """No spring may be stiffer than the step can follow. Soft ones keep their stiffness; the rest share what is left.

    Also returns how many times over each spring's particles could have borne what they were asked to.
    """
    budget = _BUDGET * net.mass / h**2
    stiffness = np.minimum(stiffness, budget[ends].min(axis=1) / 4)
    total = np.bincount(ends.ravel(), np.repeat(stiffness, 2), net.count)
    room = (budget / np.maximum(total, 1e-30))[ends].min(axis=1)
    return stiffness * np.minimum(room, 1), room

"""Lets triangles skew as a weave does, whose warp and weft turn against each other like the laths of a trellis.

Under a shear s, the sine of that turn, a link at θ to the warp has the rest length l √(1 + s sin 2θ). Each particle has
its own s, with the energy ½ G A s², and a link takes the mean of its ends'. That gives three links one more freedom,
so a net of triangles has as many as a net of quads, and does not lock. The links are still solved as strands.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import inline, kernel, routine
from ...compute.lanes import gather_rows, load_lanes, load_rows, scatter_rows, splat, store_lanes, store_rows
from ...compute.numbers import LANES
from ...compute.vec import Real, clamp, maximum, sqrt, vec3
from ..batching import in_lanes
from ..particles import padded_rows
from ..tuning import JAMMING_SHEAR
from .strands import COMPLIANCE, REST, Strands

UNSKEWED, _AT_START, _AT_END = range(3)


class Trellis(NamedTuple):
    values: np.ndarray  # (r, 3, 8) float32, as the strands' links: UNSKEWED in m, and ½ sin 2θ at each end
    shear: np.ndarray  # (n, 4) float32: s; G A in N m; the links' stiffness against s in N m; and their moment on s
    lags: np.ndarray  # (n / 8, 8) float32, s


def make_trellis(
    strands: Strands, ends: np.ndarray, skews: np.ndarray, stiffness: np.ndarray, lag: np.ndarray
) -> Trellis:
    """`skews` has sin 2θ at both `ends` of each link. `stiffness` is G A and `lag` its damping, for each particle."""
    links, count = strands.links, len(stiffness) * bool(skews.any())
    shear = padded_rows(count)
    lags = np.zeros(len(shear), np.float32)
    if not count:
        return Trellis(np.empty((0, 3, LANES), np.float32), shear, lags.reshape(-1, LANES))
    values = in_lanes(links, np.zeros(len(ends) + 1), *np.pad(skews / 2, ((0, 1), (0, 0))).T)
    is_reversed = strands.particles != ends[links, 0]
    values[:, 1:] = np.where(is_reversed[:, None], values[:, :0:-1], values[:, 1:])
    values[:, UNSKEWED] = strands.values[:, REST]
    # Half of Gershgorin's bound on the links' Hessian in s: a step against that much stiffness is stable.
    slopes = np.abs(values[:, 1:]) * values[:, :1] / 2
    bounds = slopes * (slopes.sum(axis=1) / np.maximum(strands.values[:, COMPLIANCE], 1e-20) / 2)[:, None]
    particles = np.stack([strands.particles, np.roll(strands.particles, -1, axis=0)], axis=1)
    shear[:, 1], shear[:count, 2], lags[:count] = 1, np.bincount(particles.ravel(), bounds.ravel(), count), lag
    shear[:count, 1] = np.maximum(stiffness, 1e-12)
    return Trellis(values, shear, lags.reshape(-1, LANES))


@routine
def skew_trellis(strands: Strands, trellis: Trellis, h: float) -> None:
    """Lets each shear give way to the links' last tensions: G A (s + lag ds/dt) = Σ tension × dl/ds."""
    values, shear = trellis.values, trellis.shear
    carried = splat(0.0)
    for row in range(len(values)):
        tension = maximum(load_lanes(strands.stretches, row), 0) / maximum(
            load_lanes(strands.values, (row, COMPLIANCE)), 1e-20
        )
        pull = 0.5 * tension * load_lanes(values, (row, UNSKEWED))
        own, moment = gather_rows(shear, strands.particles, row)
        scatter_rows(shear, strands.particles, row, own, moment + carried + pull * load_lanes(values, (row, _AT_START)))
        carried = pull * load_lanes(values, (row, _AT_END))
    for first in range(0, len(shear), LANES):
        own, moment = load_rows(shear, first)
        resistance = own.y * (1 + load_lanes(trellis.lags, first // LANES) * (1 / h)) + own.z
        given = clamp(own.x + (moment - own.y * own.x) / resistance, -JAMMING_SHEAR, JAMMING_SHEAR)
        store_rows(shear, first, vec3(given, own.y, own.z), splat(0.0))
    set_skewed_lengths(strands, trellis)


@kernel
def set_skewed_lengths(strands: Strands, trellis: Trellis) -> None:
    for row in range(len(trellis.values) - 1):
        square = 1 + _skew(strands, trellis, row, 0) + _skew(strands, trellis, row, 1)
        store_lanes(strands.values, (row, REST), load_lanes(trellis.values, (row, UNSKEWED)) * sqrt(square))


@inline
def _skew(strands: Strands, trellis: Trellis, row: int, end: int) -> Real:
    shear = gather_rows(trellis.shear, strands.particles, row + end)[0].x
    return shear * load_lanes(trellis.values, (row, _AT_START + end))

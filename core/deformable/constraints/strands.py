"""XPBD distance constraints, solved a whole strand at a time.

One constraint at a time carries tension one link a pass, so a net stretches by g L h² / Δx² however stiff it is.
Along a strand the equations are tridiagonal, and three sweeps solve them all at once:

1. (J W Jᵀ + α / h²) λ = C gives each link's tension λ.
2. Applied along the links' present directions, high tension would make the strand zigzag. So the pulls are taken
   along the directions after the step, f = q (d + Δd) with q = λ / length, which is tridiagonal again.

Eight strands share the lanes as a bundle. The strands of a family share no particle, so bundles go to threads.
"""

from typing import NamedTuple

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
from ...compute.memory import aligned_zeros
from ...compute.numbers import LANES
from ...compute.prefetch import claim_row
from ...compute.threads import parallel_for, thread_count
from ...compute.vec import Real, dot, length, like, maximum, minimum, select, vec3
from ..batching import colour_groups, fill_lanes, in_lanes, run_starts
from ..tuning import BUCKLING_STRAIN, HARDENING, LARGEST_PUSH
from .damping import damped
from .tracing import Paths

REST, COMPLIANCE, BUCKLING, LAG = range(4)
_VECTOR, _WEIGHT, _FACTOR, _TENSION, _PER_LENGTH, _SOFTNESS, _HELD, _PUSH = 0, *range(3, 10)  # a row of scratch
_COUPLING, _LENGTH = _FACTOR, _TENSION  # until the elimination
_NO_LINK = 1e20  # m/N
_LEAST_SHARE = 100  # rows that are worth a thread
_LOOK_AHEAD = 6  # rows

_LEAST_SOFTNESS = 2e-5  # of Σ w: keeps a taut strand between two pins solvable in float32


class Strands(NamedTuple):
    """Row r of a bundle holds eight particles, and the links from them to row r + 1."""

    particles: np.ndarray  # (r, 8) int32; a short strand repeats its last particle
    values: np.ndarray  # (r, 4, 8) float32: REST in m, COMPLIANCE in m/N, the BUCKLING load in N, LAG in s
    stretches: np.ndarray  # (r, 8) float32: m by which each link gave in the last substep; negated if it was slack
    links: np.ndarray  # (r, 8) int32: which link each lane holds, or -1
    bundle_starts: np.ndarray  # (bundles + 1,) the first row of each
    family_starts: np.ndarray  # (families + 1,) the first bundle of each
    scratch: np.ndarray  # (threads, rows of the longest bundle, 10, 8) float32


def make_strands(
    ends: np.ndarray, rest: np.ndarray, compliance: np.ndarray, buckling: np.ndarray, lag: np.ndarray, paths: Paths
) -> Strands:
    """`lag` is each link's damping over its stiffness.

    The first paths are solved last, and so are met best.
    """
    links = np.diff(paths.starts)
    covers = np.maximum(np.bincount(paths.entries >> 1, minlength=len(ends)), 1)  # strands that share each link
    compliance, buckling = compliance * covers, buckling / covers
    entered = ends.ravel()[paths.entries]
    stops = np.insert(entered, paths.starts[1:], ends.ravel()[paths.entries[paths.starts[1:] - 1] ^ 1])
    stop_starts = paths.starts + np.arange(len(paths.starts))
    family = -colour_groups(stop_starts, stops)

    order = np.lexsort((stops[stop_starts[:-1]], -(links // 4), family))
    slots, family_starts = fill_lanes(run_starts(family[order]))
    bundles = order[slots]
    heights = links[bundles].max(axis=1, initial=0) + 1
    bundle_starts = np.concatenate([[0], np.cumsum(heights)])
    path = np.repeat(bundles, heights, axis=0)
    place = (np.arange(len(path)) - np.repeat(bundle_starts[:-1], heights))[:, None]
    link = paths.entries[paths.starts[path] + np.minimum(place, links[path] - 1)] >> 1
    link[place >= links[path]] = -1
    return Strands(
        particles=stops[stop_starts[path] + np.minimum(place, links[path])].astype(np.int32),
        values=in_lanes(
            link,
            np.append(rest, 1.0),
            np.append(np.minimum(compliance, _NO_LINK), _NO_LINK),
            np.append(buckling, 0),
            np.append(lag, 0),
        ),
        stretches=np.zeros(link.shape, np.float32),
        links=link.astype(np.int32),
        bundle_starts=bundle_starts,
        family_starts=family_starts,
        scratch=aligned_zeros((thread_count(), heights.max(initial=0), 10, LANES)),
    )


@routine
def solve_strands(rows: np.ndarray, strands: Strands, h: float) -> None:
    families = strands.family_starts
    for family in range(len(families) - 1):
        height = strands.bundle_starts[families[family + 1]] - strands.bundle_starts[families[family]]
        shares = min(len(strands.scratch), height // _LEAST_SHARE + 1)
        parallel_for(_solve_share, shares, (shares, family, rows, strands, h))


@routine
def _solve_share(share: int, shares: int, family: int, rows: np.ndarray, strands: Strands, h: float) -> None:
    """Solves the bundles whose middle lies in this fraction of the family's rows."""
    starts, scratch = strands.bundle_starts, strands.scratch[share]
    begin, end = strands.family_starts[family], strands.family_starts[family + 1]
    for bundle in range(begin, end):
        first, last = starts[bundle], starts[bundle + 1] - 1
        if ((first + last) // 2 - starts[begin]) * shares // (starts[end] - starts[begin]) == share:
            _measure_links(rows, strands, scratch, first, last)
            _eliminate_tensions(strands, scratch, first, last, h)
            _eliminate_pulls(strands, scratch, first, last)
            _apply_pulls(rows, strands, scratch, first, last)


@inline
def _buckling(strands: Strands, row: int, shortened: Real, inverse_mass: Real, h: float) -> tuple[Real, Real]:
    """The largest push λ of a link shortened by this share, and the softness at which it pushes about that hard.

    Were it stiffer in the solve, its neighbours would count on a push that never comes, and be left stretched.
    """
    rest = load_lanes(strands.values, (row, REST))
    load = load_lanes(strands.values, (row, BUCKLING)) * (1 + HARDENING * maximum(shortened, 0))
    push = minimum(load * (h * h), LARGEST_PUSH * rest / (inverse_mass + 1e-12))
    return push, rest * maximum(minimum(shortened, 1) - BUCKLING_STRAIN, 0) / (push + 1e-20)


@inline
def _measure_links(rows: np.ndarray, strands: Strands, scratch: np.ndarray, first: int, last: int) -> None:
    """A loop of its own, so that the processor overlaps the long waits for roots and quotients."""
    a, weight_a = gather_rows(rows, strands.particles, first)
    behind = like(a, 0)
    for row in range(first, last):
        ahead = np.uint64(min(row + _LOOK_AHEAD, len(strands.particles) - 1))
        for each in range(LANES):
            claim_row(rows, strands.particles[ahead, each])
        b, weight_b = gather_rows(rows, strands.particles, row + 1)
        distance = length(b - a)
        per_length = 1 / maximum(distance, 1e-9)
        along = (b - a) * per_length
        store_lanes3(scratch, row - first, _VECTOR, b - a)
        store_lanes(scratch, (row - first, _WEIGHT), weight_a)
        store_lanes(scratch, (row - first, _COUPLING), weight_a * dot(behind, along))
        store_lanes(scratch, (row - first, _LENGTH), distance)
        store_lanes(scratch, (row - first, _PER_LENGTH), per_length)
        a, weight_a, behind = b, weight_b, along
    store_lanes(scratch, (last - first, _WEIGHT), weight_a)


@inline
def _eliminate_tensions(strands: Strands, scratch: np.ndarray, first: int, last: int, h: float) -> None:
    """Forwards. Leaves λ[r] = TENSION[r] + FACTOR[r + 1] λ[r + 1]."""
    per_pivot, tension = splat(0), splat(0)
    for row in range(first, last):
        here, rest = row - first, load_lanes(strands.values, (row, REST))
        inverse_mass = load_lanes(scratch, (here, _WEIGHT)) + load_lanes(scratch, (here + 1, _WEIGHT))
        stretch, lag = load_lanes(strands.stretches, row), load_lanes(strands.values, (row, LAG))
        softness, held = damped(load_lanes(strands.values, (row, COMPLIANCE)) * (1 / (h * h)), abs(stretch), lag, h)
        push, buckled = _buckling(strands, row, rest * load_lanes(scratch, (here, _PER_LENGTH)) - 1, inverse_mass, h)
        # Tension may shorten a taut link on its way through; if that made it soft, it would be torn open again.
        diagonal = inverse_mass * (1 + _LEAST_SOFTNESS) + softness + select(stretch > 0, 0, buckled) + 1e-12
        store_lanes(scratch, (here, _SOFTNESS), softness)
        store_lanes(scratch, (here, _HELD), held)
        store_lanes(scratch, (here, _PUSH), push)

        coupling = load_lanes(scratch, (here, _COUPLING))
        if lane_bits(coupling < 0):
            # Where a strand doubles back, a link that counted on a push from the next would pull too far when that
            # one buckled. So each expects the other to pull as hard as itself, which can never overshoot.
            folded = maximum(-coupling, 0)
            store_lanes(scratch, (here - 1, _TENSION), tension / (1 + folded * per_pivot))
            coupling, diagonal = coupling + folded, diagonal + folded
        factor = coupling * per_pivot
        per_pivot = 1 / (diagonal - coupling * coupling * per_pivot)
        tension = (load_lanes(scratch, (here, _LENGTH)) - rest - held + coupling * tension) * per_pivot
        store_lanes(scratch, (here, _FACTOR), factor)
        store_lanes(scratch, (here, _TENSION), tension)


@inline
def _eliminate_pulls(strands: Strands, scratch: np.ndarray, first: int, last: int) -> None:
    """Backwards, finishing the tensions on the way. Leaves f[r] = VECTOR[r] + FACTOR[r] f[r - 1]."""
    weight_b = load_lanes(scratch, (last - first, _WEIGHT))
    carried, factor, pull = splat(0), splat(0), splat(vec3(0, 0, 0))
    for row in range(last - 1, first - 1, -1):
        here = row - first
        weight_a, tension = load_lanes(scratch, (here, _WEIGHT)), load_lanes(scratch, (here, _TENSION)) + carried
        carried = load_lanes(scratch, (here, _FACTOR)) * tension

        taut = tension > 0
        stretch = maximum(load_lanes(scratch, (here, _HELD)) + load_lanes(scratch, (here, _SOFTNESS)) * tension, 1e-12)
        store_lanes(strands.stretches, row, select(taut, stretch, -stretch))
        density = maximum(tension, 0) / (load_lanes(strands.values, (row, REST)) + stretch)  # q
        # A push is explicit: it has no stiffness across the link to tame.
        push = maximum(tension, -load_lanes(scratch, (here, _PUSH))) * load_lanes(scratch, (here, _PER_LENGTH))

        per_pivot = 1 / (1 + density * weight_a + density * weight_b * (1 - factor))
        span = load_lanes3(scratch, here, _VECTOR)
        pull = (span * select(taut, density, push) + pull * (density * weight_b)) * per_pivot
        factor = density * weight_a * per_pivot
        store_lanes3(scratch, here, _VECTOR, pull)
        store_lanes(scratch, (here, _FACTOR), factor)
        weight_b = weight_a


@inline
def _apply_pulls(rows: np.ndarray, strands: Strands, scratch: np.ndarray, first: int, last: int) -> None:
    behind = splat(vec3(0, 0, 0))
    for row in range(first, last + 1):
        ahead = like(behind, 0)
        if row < last:
            factor = load_lanes(scratch, (row - first, _FACTOR))
            ahead = load_lanes3(scratch, row - first, _VECTOR) + behind * factor
        position, weight = gather_rows(rows, strands.particles, row)
        scatter_rows(rows, strands.particles, row, position + (ahead - behind) * weight, weight)
        behind = ahead

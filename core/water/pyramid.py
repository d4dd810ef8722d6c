"""Applies G of `dispersion.py`: from the potential to the rate at which the surface rises.

Each cell has a mass, the fraction of it that is water. Two cells exchange in proportion to the lesser mass, and
averages are weighted by mass. So G is symmetric and never negative, keeps the volume exactly, and reflects waves at any
shore.

In long waves each level stands for a slab of the depth, the finest for the topmost. Over uneven ground a level's cells
exchange only by the fraction of its slab that is water. So long waves run at √(g d) everywhere, and short ones as ever.

A level whose cells are wider than some land would carry waves under it. From there on, the levels are in the `tail`.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..compute.jit import inline, kernel, routine
from ..compute.lanes import interleave, load_run, store_run
from ..compute.numbers import LANES
from ..compute.threads import parallel_for
from ..compute.vec import maximum, minimum
from .dispersion import fit_levels
from .grid import MARGIN, Grid, band_count, band_rows, f32, three_rows
from .tail import Tail, apply_tail, build_tail, tail_graphs


class Pyramid(NamedTuple):
    """The arrays hold the levels one after another, each with its own margin, and then the tail's nodes.

    The first level is the pond's grid.
    """

    levels: np.ndarray  # (levels, 3) int64: the first row; the rows and the columns inside the margin
    weights: np.ndarray  # (levels, 2) float32, 1/m: of L and of L²
    mass: np.ndarray
    links: np.ndarray  # the mass, times the fraction of the level's slab that is above the ground
    potential: np.ndarray
    curvature: np.ndarray  # L potential
    rise: np.ndarray  # m/s: G potential, from this level and all coarser ones
    tail: Tail


def build_pyramid(grid: Grid) -> Pyramid:
    border, width = 2 * MARGIN + 1, grid.wet.shape[1]
    rows, columns = (size - border for size in grid.wet.shape)
    weights = fit_levels(grid.depth / grid.cell, math.ceil(math.log2(max(rows, columns))) + 3) / grid.cell
    places, end = [], 0
    for _ in weights:
        places.append((end, rows, columns))
        end, rows, columns = end + rows + border, (rows + 3) // 2, (columns + 3) // 2
    levels = np.array(places, np.int64)
    spans = [slice(first, first + rows + border) for first, rows, _ in places]

    def averaged(field: np.ndarray) -> np.ndarray:
        stack = np.zeros((end, width), f32)
        stack[: len(field)] = field
        _average_masses(levels, stack, np.empty(width, f32))
        return stack

    mass = averaged(grid.wet)
    last, graphs = tail_graphs([mass[span] > 0 for span in spans])
    is_wet = mass[spans[last]] > 0
    links, slabs = mass, [mass[spans[last]][is_wet]] * len(graphs)
    if (grid.wave_depth[grid.wet > 0] < 0.999 * grid.depth).any():
        links = np.zeros_like(mass)
        for level, slab in enumerate(map(averaged, _slabs(grid, weights, last + 1 + len(graphs)))):
            if level <= last:
                links[spans[level]] = slab[spans[level]]
            else:
                slabs[level - last - 1] = slab[spans[last]][is_wet]
    tail = build_tail(mass[spans[last]], spans[last].start * width, graphs, slabs, weights[last + 1 :])
    potential, curvature, rise = np.zeros((3, -(-int(tail.starts[-1]) // width), width), f32)
    return Pyramid(levels[: last + 1], weights.astype(f32), mass, links, potential, curvature, rise, tail)


def _slabs(grid: Grid, weights: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """For each of so many levels: the fraction of its slab that is water. The last reaches down to the bed."""
    bottoms = np.cumsum(weights[:, 0] * (grid.cell * 2.0 ** np.arange(len(weights))) ** 2)
    bottoms = np.r_[0, bottoms[: count - 1], bottoms[-1]] * min(grid.depth / bottoms[-1], 1)
    for top, bottom in pairwise(bottoms):
        yield grid.wet * np.clip((grid.wave_depth - top) / max(bottom - top, 1e-12), 0, 1)


@kernel
def _average_masses(levels: np.ndarray, mass: np.ndarray, line: np.ndarray) -> None:
    for level in range(1, len(levels)):
        first, rows, columns = levels[level, 0], levels[level, 1], levels[level, 2]
        for row in range(MARGIN, MARGIN + rows):
            fine = levels[level - 1, 0] + 2 * (row - MARGIN)
            for i in range(2 * columns + 2):
                line[i] = _filtered(mass[fine, i], mass[fine + 1, i], mass[fine + 2, i], mass[fine + 3, i])
            for i in range(columns):
                mass[first + row, MARGIN + i] = _halved(line, i)


@inline
def _filtered(a: np.float32, b: np.float32, c: np.float32, d: np.float32) -> np.float32:
    return f32(0.125) * (a + d) + f32(0.375) * (b + c)


@inline
def _halved(line: np.ndarray, i: int) -> np.float32:
    return _filtered(line[2 * i], line[2 * i + 1], line[2 * i + 2], line[2 * i + 3])


@inline
def _per_mass(amount: np.float32, mass: np.float32) -> np.float32:
    return amount / maximum(mass, f32(1e-20))


@inline
def _laplacian(values: tuple[np.ndarray, ...], links: tuple[np.ndarray, ...], masses: np.ndarray, i: int) -> np.float32:
    """L in cells, positive on a crest, at column i + MARGIN of the middle row. Nine points make rings round."""
    (below, here, above), (link_below, link_here, link_above) = values, links
    left, middle, right = i + MARGIN - 1, i + MARGIN, i + MARGIN + 1
    value, link = here[middle], link_here[middle]
    west, east = minimum(link, link_here[left]), minimum(link, link_here[right])
    south, north = minimum(link, link_below[middle]), minimum(link, link_above[middle])
    to_west, to_east = value - here[left], value - here[right]
    sides = west * to_west + east * to_east + south * (value - below[middle]) + north * (value - above[middle])
    # The corners come in as the twist of each square of four cells, which a wave along a shore does not have.
    twists = minimum(minimum(west, south), link_below[left]) * (to_west - below[middle] + below[left])
    twists += minimum(minimum(east, south), link_below[right]) * (to_east - below[middle] + below[right])
    twists += minimum(minimum(west, north), link_above[left]) * (to_west - above[middle] + above[left])
    twists += minimum(minimum(east, north), link_above[right]) * (to_east - above[middle] + above[right])
    return _per_mass(sides - f32(1 / 6) * twists, masses[middle])


@routine
def _restrict(band: int, pyramid: Pyramid, level: int) -> None:
    first, rows, columns = pyramid.levels[level, 0], pyramid.levels[level, 1], pyramid.levels[level, 2]
    for row in band_rows(band, rows):
        fine = pyramid.levels[level - 1, 0] + 2 * (row - MARGIN)
        (a, b, c), d = three_rows(pyramid.potential, fine + 1), pyramid.potential[fine + 3]
        (of_a, of_b, of_c), of_d = three_rows(pyramid.mass, fine + 1), pyramid.mass[fine + 3]
        line = pyramid.curvature[first + row]  # free until `_find_curvature`
        for i in range(2 * columns + 2):
            line[i] = _filtered(a[i] * of_a[i], b[i] * of_b[i], c[i] * of_c[i], d[i] * of_d[i])
        coarse, mass = pyramid.potential[first + row], pyramid.mass[first + row]
        for i in range(columns):
            coarse[MARGIN + i] = _per_mass(_halved(line, i), mass[MARGIN + i])


@routine
def _find_curvature(band: int, pyramid: Pyramid, level: int) -> None:
    first, rows, columns = pyramid.levels[level, 0], pyramid.levels[level, 1], pyramid.levels[level, 2]
    for row in band_rows(band, rows):
        values, links = three_rows(pyramid.potential, first + row), three_rows(pyramid.links, first + row)
        masses = pyramid.mass[first + row]
        curvature = pyramid.curvature[first + row]
        for i in range(columns):
            curvature[MARGIN + i] = _laplacian(values, links, masses, i)


@inline
def _nearer(near: Any, far: Any) -> Any:
    """A quarter of the way from one to the other."""
    return near * f32(0.75) + far * f32(0.25)


@inline
def _prolong(pyramid: Pyramid, level: int, row: int) -> None:
    """The transpose of `_restrict`, for one row of `rise`."""
    coarse, odd = pyramid.levels[level + 1, 0] + row // 2 + 1, row % 2
    near, far = pyramid.rise[coarse + odd], pyramid.rise[coarse + 1 - odd]
    rise = pyramid.rise[pyramid.levels[level, 0] + row]
    pairs = (pyramid.levels[level, 2] + 1) // 2
    for i in range(0, pairs - LANES + 1, LANES):  # LLVM does not vectorise stores that alternate
        left = _nearer(load_run(near, MARGIN + i), load_run(far, MARGIN + i))
        right = _nearer(load_run(near, MARGIN + i + 1), load_run(far, MARGIN + i + 1))
        first, second = interleave(_nearer(left, right), _nearer(right, left))
        store_run(rise, MARGIN + 2 * i, first)
        store_run(rise, MARGIN + 2 * i + LANES, second)
    for i in range(pairs - pairs % LANES, pairs):
        left, right = _nearer(near[MARGIN + i], far[MARGIN + i]), _nearer(near[MARGIN + i + 1], far[MARGIN + i + 1])
        rise[MARGIN + 2 * i], rise[MARGIN + 2 * i + 1] = _nearer(left, right), _nearer(right, left)


@routine
def _gather_rise(band: int, pyramid: Pyramid, level: int, smoothing: np.float32) -> None:
    first, rows, columns = pyramid.levels[level, 0], pyramid.levels[level, 1], pyramid.levels[level, 2]
    of_once, of_twice = pyramid.weights[level, 0], pyramid.weights[level, 1]
    for row in band_rows(band, rows):
        rise, potential = pyramid.rise[first + row], pyramid.potential[first + row]
        if level + 1 < len(pyramid.levels):
            _prolong(pyramid, level, row)
        elif len(pyramid.tail.starts) == 2:
            rise[:] = 0
        values, links = three_rows(pyramid.curvature, first + row), three_rows(pyramid.links, first + row)
        masses = pyramid.mass[first + row]
        for i in range(columns):
            twice = _laplacian(values, links, masses, i)
            rise[MARGIN + i] += of_once * values[1][MARGIN + i] + of_twice * twice
            potential[MARGIN + i] -= smoothing * twice


@kernel
def find_rise(pyramid: Pyramid, smoothing: float) -> None:
    """Sets `rise` from `potential`. Then takes `smoothing` L² off the potential, which damps only the finest waves."""
    for level in range(1, len(pyramid.levels)):
        parallel_for(_restrict, band_count(pyramid.levels[level, 1]), (pyramid, level))
    if len(pyramid.tail.starts) > 2:
        apply_tail(pyramid.tail, pyramid.potential, pyramid.rise)
    for level in range(len(pyramid.levels) - 1, -1, -1):
        bands = band_count(pyramid.levels[level, 1])
        parallel_for(_find_curvature, bands, (pyramid, level))
        parallel_for(_gather_rise, bands, (pyramid, level, f32(smoothing)))

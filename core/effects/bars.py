"""Where reinforcing bars are seen: across a crack while they hold it, and as stubs once they have parted."""

from typing import NamedTuple

import numpy as np

from ..fracture.structure import WORLD, Structure
from ..geometry.surface import norms, unit

MOST_BARS = 20_000
_BAR_AREA = 3e-4  # m²: a bar of 20 mm
_MOST_IN_A_BOND = 4
_EMBEDDED, _STUB = 0.25, 0.45  # of the distance between two chunks
_CROSSING = 0.5  # the least cosine between a bar and its crack's normal


class Bars(NamedTuple):
    bond: np.ndarray  # (k,)
    pieces: np.ndarray  # (k, 2)
    point: np.ndarray  # (k, 3) m, on the face
    way: np.ndarray  # (k, 3) m: along the bar, from the first chunk to the second, and as long as they are apart
    bend: np.ndarray  # (k, 3) m: how far its stubs are bent aside
    radius: np.ndarray  # (k,) m


class Rods(NamedTuple):
    """Straight, between two points of the rest frame that go with two pieces."""

    pieces: np.ndarray  # (r, 2)
    points: np.ndarray  # (r, 2, 3) m
    radius: np.ndarray  # (r,) m
    start: np.ndarray  # (r,): from when it is seen,
    end: np.ndarray  # and until when


def place_bars(structure: Structure, fractions: np.ndarray, axes: np.ndarray, rng: np.random.Generator) -> Bars:
    """Takes each object's reinforcement, and its axes as rows. Bars run along those on which it is long."""
    bonds, owners, centres = structure.bonds, structure.owners, structure.centres
    inner = np.flatnonzero(bonds.chunks[:, 1] != WORLD)
    ends = bonds.chunks[inner]
    owner, span = owners[ends[:, 0]], norms(centres[ends[:, 0]] - centres[ends[:, 1]])
    lengths = np.zeros((len(axes), 3))
    for number in np.flatnonzero(fractions):
        own = centres[owners == number]
        lengths[number] = np.ptp(own @ axes[number].T, axis=0) if len(own) else 0
    is_long = (lengths[owner] > 1.5 * span[:, None]) | (owner != owners[ends[:, 1]])[:, None]
    cosines = np.einsum("kij,kj->ki", axes[owner], bonds.normals[inner]) * is_long
    rows, axis = np.arange(len(inner)), abs(cosines).argmax(axis=1)
    steel = fractions[owners[ends]].min(axis=1) * bonds.areas[inner] * (abs(cosines[rows, axis]) > _CROSSING)
    wanted = np.minimum(steel / _BAR_AREA, _MOST_IN_A_BOND)
    rows = np.repeat(rows, (wanted * min(1, MOST_BARS / max(wanted.sum(), 1)) + rng.random(len(rows))).astype(int))

    values, vectors = np.linalg.eigh(bonds.spreads[inner[rows]])
    offsets = np.einsum("kij,kj->ki", vectors, np.sqrt(abs(values)) * rng.uniform(-1, 1, (len(rows), 3)))
    way = axes[owner[rows], axis[rows]] * (np.sign(cosines[rows, axis[rows]]) * span[rows])[:, None]
    bend = unit(np.cross(way, rng.normal(size=way.shape))) * (0.25 * np.sqrt(values[:, 1:2].clip(0)))
    radius = np.minimum(np.sqrt(_BAR_AREA / np.pi), 0.05 * span[rows])
    return Bars(inner[rows], ends[rows], bonds.centroids[inner[rows]] + offsets, way, bend, radius)


def rods_of(bars: Bars, cracked: np.ndarray, parted: np.ndarray) -> Rods:
    """Takes when each bar's bond cracked, and when the bar parted. Either may be infinite."""
    roots, never = bars.point[:, None] + bars.way[:, None] * [[-_EMBEDDED], [_EMBEDDED]], np.full(len(parted), np.inf)
    kinds = [Rods(bars.pieces, roots, bars.radius, cracked, parted)]
    for side, sign in enumerate((1, -1)):
        points = np.stack([roots[:, side], bars.point + sign * (_STUB * bars.way + bars.bend)], axis=1)
        kinds.append(Rods(bars.pieces[:, [side, side]], points, bars.radius, parted, never))
    rods = Rods(*map(np.concatenate, zip(*kinds, strict=True)))
    return Rods(*(column[rods.start < rods.end] for column in rods))

"""Bonds: where chunks really touch."""

import numpy as np
from manifold3d import ManifoldError

from ..geometry.runs import owners_of, starts_of
from ..geometry.solids import solid_arrays
from ..geometry.surface import area_vectors, components, norms, sum_by, unit
from .moments import AreaMoments, Masses, areas_of
from .shards import Shards, boxes_of, solid_of, take, triangulated
from .structure import Bonds, join_bonds
from .touching import touching

SMALLEST_AREA = 1e-6  # as a fraction of the smaller chunk's cross-section; below it chunks meet at an edge or a corner
CONTACT_GAP = 1e-3  # of a mesh's size: separate parts that are this near count as touching
_DRIFT = 0.1  # of a chunk's size: moved further than this from its neighbour, it has come off


def facing_shards(shards: Shards, cells: np.ndarray, cell_count: int, tolerance: float) -> Shards:
    """Retags the inner faces from the cell across them to the shard across them; to their own, where there is none.

    `cells` is the cell of each shard, ascending. Shards must be triangles if a cell has several.
    """
    owners, inner = owners_of(shards.face_starts), np.flatnonzero(shards.tags < 0)
    counts = np.bincount(cells, minlength=cell_count)
    here, there = cells[owners[inner]], ~shards.tags[inner]
    across = np.where(counts[there] == 1, starts_of(counts)[there], owners[inner])
    unsure = np.flatnonzero((counts[here] > 1) | (counts[there] > 1))
    if len(unsure):
        faces = inner[unsure]
        pairs, moments = touching(shards.points[shards.corners.reshape(-1, 3)[faces]], here[unsure], tolerance)
        by_area = np.argsort(moments.areas, kind="stable")  # the last write wins
        face, other = np.stack([pairs[by_area], pairs[by_area, ::-1]], axis=1).reshape(-1, 2).T
        right = there[unsure[face]] == here[unsure[other]]
        across[unsure[face[right]]] = owners[faces[other[right]]]
    tags = shards.tags.copy()
    tags[inner] = ~across
    return shards._replace(tags=tags)


def pair_numbers(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct pairs, and which of them each given one is."""
    keys, numbers = np.unique((first.astype(np.int64) << 32) + second, return_inverse=True)
    return np.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1).astype(np.int32), numbers


def crack_bonds(shards: Shards, volumes: np.ndarray) -> Bonds:
    """One bond for each pair of shards that share inner faces."""
    owners = owners_of(shards.face_starts)
    faces = np.flatnonzero(owners < ~shards.tags)
    labels = np.full(len(owners), -1)
    pairs, labels[faces] = pair_numbers(owners[faces], ~shards.tags[faces])
    return _substantial(bonds_over(pairs, areas_of(shards, labels, len(pairs))), volumes)


def standing_bonds(shards: Shards, volumes: np.ndarray) -> Bonds:
    """The bonds of chunks that may have been moved since the cut: both sides of a crack must still be in one place."""
    pairs, moments, _ = crack_sides(shards)
    sides = bonds_over(pairs, moments)
    keys, opposite = (pairs.astype(np.int64) @ order for order in ((1 << 32, 1), (1, 1 << 32)))
    twins = np.minimum(np.searchsorted(keys, opposite), len(keys) - 1)
    apart = norms(sides.centroids - sides.centroids[twins])
    meet = (keys[twins] == opposite) & (apart < _DRIFT * np.abs(volumes[pairs]).max(axis=1) ** (1 / 3))
    return with_contacts(shards, volumes, _substantial(sides[meet & (pairs[:, 0] < pairs[:, 1])], volumes))


def crack_sides(shards: Shards) -> tuple[np.ndarray, AreaMoments, np.ndarray]:
    """Each side of each crack: its shard and the one across, and its moments. Then each face's side, or -1."""
    owners, inner = owners_of(shards.face_starts), shards.tags < 0
    labels = np.full(len(owners), -1)
    pairs, labels[inner] = pair_numbers(owners[inner], ~shards.tags[inner])
    return pairs, areas_of(shards, labels, len(pairs)), labels


def with_contacts(shards: Shards, volumes: np.ndarray, bonds: Bonds) -> Bonds:
    """Adds bonds between the loose parts of one object, where they touch."""
    islands = components(shards.size, *bonds.chunks.T)
    if not islands.any():
        return bonds
    tolerance = CONTACT_GAP * float(norms(np.ptp(shards.points, axis=0)))
    return join_bonds([bonds, contact_bonds(shards, volumes, islands, tolerance)])


def bonds_over(pairs: np.ndarray, moments: AreaMoments) -> Bonds:
    areas = np.maximum(moments.areas, 1e-300)
    centroids = moments.firsts / areas[:, None]
    covariances = moments.seconds / areas[:, None, None] - centroids[:, :, None] * centroids[:, None]
    normals = unit(moments.vectors + (0, 0, 1e-9) * areas[:, None])  # a plug is held from all sides
    return Bonds(pairs, moments.areas, centroids, normals, covariances, np.ones(len(pairs)), np.zeros(len(pairs), bool))


def square_bonds(pairs: np.ndarray, areas: np.ndarray, centroids: np.ndarray, normals: np.ndarray) -> Bonds:
    """For joints that have no face of their own."""
    covariances = (np.eye(3) - normals[:, :, None] * normals[:, None]) * areas[:, None, None] / 12
    count = len(pairs)
    return Bonds(pairs.astype(np.int32), areas, centroids, normals, covariances, np.ones(count), np.zeros(count, bool))


def contact_bonds(shards: Shards, volumes: np.ndarray, groups: np.ndarray, tolerance: float) -> Bonds:
    """Between shards of different groups whose outer faces lie against each other."""
    shards = triangulated(shards)
    faces = np.flatnonzero(shards.tags >= 0)
    owners = owners_of(shards.face_starts)[faces]
    touches, moments = touching(shards.points[shards.corners.reshape(-1, 3)[faces]], groups[owners], tolerance)
    pairs, labels = pair_numbers(*owners[touches].T)
    sums = (
        sum_by(labels, each.reshape(len(each), size), len(pairs))
        for each, size in zip(moments, (1, 3, 3, 9), strict=True)
    )
    areas, vectors, firsts, seconds = sums
    return _substantial(
        bonds_over(pairs, AreaMoments(areas[:, 0], vectors, firsts, seconds.reshape(-1, 3, 3))), volumes
    )


def overlap_bonds(shards: Shards, masses: Masses, groups: np.ndarray, known: Bonds) -> Bonds:
    """Between shards of different groups that are sunk into each other, and have no known bond."""
    bonded, found = set(map(tuple, known.chunks.tolist())), []
    for pair in _near_pairs(boxes_of(shards), groups):
        if pair in bonded:
            continue
        both = triangulated(take(shards, np.array(pair)))
        try:
            common = solid_of(both, 0) ^ solid_of(both, 1)
        except ManifoldError:  # the artist has edited a chunk, and left it open
            continue
        if common.volume() > 1e-4 * masses.volumes[list(pair)].min():
            vertices, triangles, _ = solid_arrays(common)
            vectors = area_vectors(vertices[triangles])
            normal = np.linalg.eigh(vectors.T @ unit(vectors))[1][:, 2]  # across the overlap's thinnest way
            normal *= np.copysign(1, normal @ (masses.centres[pair[1]] - masses.centres[pair[0]]))
            area, centroid = np.abs(vectors @ normal).sum() / 2, norms(vectors) @ vertices[triangles].mean(axis=1)
            found.append(
                square_bonds(np.array([pair]), area[None], centroid[None] / norms(vectors).sum(), normal[None])
            )
    return join_bonds(found)


def _near_pairs(boxes: np.ndarray, groups: np.ndarray) -> list[tuple[int, int]]:
    """Pairs from different groups, the lower first, whose boxes overlap by more than rounding."""
    low, high = boxes[:, 0], boxes[:, 1]
    slack = 1e-3 * (high - low).min(axis=1, keepdims=True)
    low, high, pairs = low + slack, high - slack, []
    for group in np.unique(groups)[:-1]:
        own = np.flatnonzero(groups == group)
        others = np.flatnonzero(
            (groups > group) & ((low < high[own].max(axis=0)) & (high > low[own].min(axis=0))).all(axis=1)
        )
        for other in others.tolist():
            near = own[((low[own] < high[other]) & (high[own] > low[other])).all(axis=1)]
            pairs += [(shard, other) for shard in near.tolist()]
    return pairs


def _substantial(bonds: Bonds, volumes: np.ndarray) -> Bonds:
    return bonds[bonds.areas > SMALLEST_AREA * np.abs(volumes[bonds.chunks]).min(axis=1) ** (2 / 3)]

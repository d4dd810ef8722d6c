"""Merges each sliver into the neighbour that it shares most surface with."""

import numpy as np
from manifold3d import Manifold

from ..geometry.solids import solid_arrays
from ..geometry.surface import area_vectors, norms
from .shards import Shards, from_solids, join, solid_of, take, triangulated
from .structure import Bonds

_SLIVER = 0.03  # of the volume of its neighbours
_CRACK_CHANGE = 2e-5  # of the merged area
_NUDGE = 2e-6  # of the solid's size: a union needs the two to overlap, not just to touch within rounding


def without_slivers(shards: Shards, volumes: np.ndarray, bonds: Bonds, size: float) -> Shards:
    """Returns the very same shards if it merged none."""
    own, other = np.concatenate([bonds.chunks, bonds.chunks[:, ::-1]]).T
    areas = np.tile(bonds.areas, 2)
    # A geometric mean, so that a small chunk among small ones is not judged by its one large neighbour.
    logs = np.bincount(own, areas * np.log(np.maximum(volumes[other], 1e-300)), shards.size)
    usual = np.exp(logs / np.maximum(np.bincount(own, areas, shards.size), 1e-300))
    is_sliver = volumes < _SLIVER * np.minimum(usual, 2 * volumes.mean())
    offers = np.flatnonzero(is_sliver[own] & (volumes[other] > volumes[own]))
    if not len(offers):
        return shards
    offers = offers[np.argsort(-areas[offers], kind="stable")]
    offers = offers[np.unique(own[offers], return_index=True)[1]]
    offers = offers[np.argsort(volumes[own[offers]], kind="stable")]  # a host may itself be merged, later

    involved = np.unique([own[offers], other[offers]])
    triangles = triangulated(take(shards, involved))
    solids = {shard: solid_of(triangles, row) for row, shard in enumerate(involved.tolist())}
    into, towards = np.arange(shards.size), np.concatenate([bonds.normals, -bonds.normals])
    for sliver, host, normal in zip(own[offers], other[offers], towards[offers], strict=True):
        merged = solids[host] + solids[sliver].translate(tuple(normal * _NUDGE * size))
        within = ~np.flatnonzero((into == host) | (into == sliver))
        if len(merged.decompose()) == 1 and _keeps_cracks(merged, solids[host], solids[sliver], within):
            solids[host] = merged
            into[into == sliver] = host
            del solids[sliver]

    kept = np.flatnonzero(into == np.arange(shards.size))
    rows = np.arange(shards.size)
    rows[list(solids)] = shards.size + np.arange(len(solids))
    result = take(join([shards, from_solids(list(solids.values()))]), rows[kept])
    inner = result.tags < 0
    result.tags[inner] = ~np.searchsorted(kept, into)[~result.tags[inner]]
    return result


def _keeps_cracks(merged: Manifold, host: Manifold, sliver: Manifold, within: np.ndarray) -> bool:
    """Whether the union still has as much face towards each other chunk. Tags in `within` do not count.

    Where a sliver is thinner than the nudge, or rough faces nearly coincide, the union may hand one's face to another.
    """
    meshes = [solid_arrays(each) for each in (merged, host, sliver)]
    areas = [norms(area_vectors(vertices[triangles])) for vertices, triangles, _ in meshes]
    tags, rows = np.unique(np.concatenate([tags for _, _, tags in meshes]), return_inverse=True)
    change = np.bincount(rows, np.concatenate([areas[0], -areas[1], -areas[2]]))
    return bool((np.abs(change[(tags < 0) & ~np.isin(tags, within)]) < _CRACK_CHANGE * areas[0].sum()).all())

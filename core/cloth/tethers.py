"""Measures the tethers of cloth, along the cloth."""

import numpy as np

from ..compute.numbers import LANES
from ..deformable.constraints.tethers import COMPLIANCE, LENGTH, Tethers
from ..deformable.particles import padded_rows
from ..geometry.bulk import edge_lengths
from ..geometry.geodesic import geodesic_distances
from .fabric import Fabric, lowest_joined
from .material import STANDARD_GRAVITY
from .net import Net
from .tuning import MOST_TETHERS, TETHER_GIVE, TETHER_SLACK


def make_tethers(fabric: Fabric, net: Net, held: np.ndarray, pose: np.ndarray) -> Tethers:
    """Cloth that can tear has none, since they would take the load that tears it."""
    held = held & ((fabric.setting("tear_strain") == 0) & ~fabric.is_soft)[net.owner]
    islands = lowest_joined(net.count, net.edges[held[net.edges[:, 0]] & held[net.edges[:, 1]]])[held]
    rank = np.unique(islands, return_inverse=True)[1]
    pinned, owner = np.flatnonzero(held), net.owner[held]
    group = (rank - rank[np.searchsorted(owner, owner)]) % MOST_TETHERS

    rows = len(padded_rows(net.count))
    anchors = np.zeros((group.max(initial=-1) + 1, rows), np.int32)
    values = np.full((len(anchors), 2, rows), 1e15, np.float32)
    ropes = fabric.lengths(fabric.ropes)
    triangles = np.concatenate([net.triangles, net.ropes[:, [0, 1, 1]]])
    sides = np.append(fabric.sides, np.c_[ropes, 0 * ropes, ropes])
    sag = fabric.setting("area_density") / fabric.setting("stretch_stiffness")  # m for each m² and m/s²
    sag *= np.maximum.reduceat(fabric.factor("mass", "mass_factor"), fabric.vertex_starts[:-1])
    for number in range(len(anchors)):
        distance, nearest = geodesic_distances(triangles, sides, pinned[group == number], net.count)
        tied = np.flatnonzero((nearest >= 0) & (distance > 0))
        length = np.maximum(distance[tied], edge_lengths(pose, np.column_stack([tied, nearest[tied]])))
        longest = np.zeros(len(sag))
        np.maximum.at(longest, net.owner[tied], length)
        give = (sag * longest)[net.owner[tied]]  # the cloth's own strain at the pins, for each m/s²
        anchors[number, tied] = nearest[tied]
        values[number, LENGTH, tied] = length * (1 + np.maximum(STANDARD_GRAVITY * give, TETHER_SLACK))
        values[number, COMPLIANCE, tied] = TETHER_GIVE * give * length / net.mass[tied]
    blocks = (rows // LANES, LANES)
    values = np.ascontiguousarray(values.reshape(len(anchors), 2, *blocks).transpose(0, 2, 1, 3))
    return Tethers(anchors.reshape(len(anchors), *blocks), values)

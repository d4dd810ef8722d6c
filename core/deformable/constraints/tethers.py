"""Tethers: no particle may be farther from a pin than the cloth between them is long.

They carry weight to the pins in one pass, where strands cannot: on uneven triangles, and around a single pinned vertex.
"""

from typing import NamedTuple

import numpy as np

from ...compute.jit import routine
from ...compute.lanes import gather_rows, lane_bits, load_lanes, load_rows, store_rows
from ...compute.numbers import LANES
from ...compute.threads import parallel_for
from ...compute.vec import dot, select, sqrt
from ..particles import block_bounds, block_count

LENGTH, COMPLIANCE = 0, 1


class Tethers(NamedTuple):
    anchors: np.ndarray  # (tethers of a particle, rows / 8, 8) int32
    values: np.ndarray  # (the same, rows / 8, 2, 8) float32: LENGTH in m, COMPLIANCE in m/N


@routine
def pull_tethers(rows: np.ndarray, tethers: Tethers, h: float) -> None:
    if len(tethers.anchors):
        parallel_for(_pull_block, block_count(rows), (rows, tethers, 1 / (h * h)))


@routine
def _pull_block(block: int, rows: np.ndarray, tethers: Tethers, per_h2: float) -> None:
    begin, end = block_bounds(rows, block)
    for tether in range(len(tethers.anchors)):
        for eight in range(begin // LANES, end // LANES):
            position, weight = load_rows(rows, eight * LANES)
            anchor, anchor_weight = gather_rows(rows, tethers.anchors, (tether, eight))
            length = load_lanes(tethers.values, (tether, eight, LENGTH))
            square = dot(anchor - position, anchor - position)
            taut = (square > length * length) & (anchor_weight == 0)  # a pin that has let go holds nothing
            if lane_bits(taut):
                softness = load_lanes(tethers.values, (tether, eight, COMPLIANCE)) * per_h2
                share = (1 - length / sqrt(square)) * weight / (weight + softness)
                store_rows(rows, eight * LANES, select(taut, position + (anchor - position) * share, position), weight)

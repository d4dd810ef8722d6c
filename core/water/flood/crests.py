"""Water that runs over a thick barrier stands on its crest, since there is no room for it inside."""

import numpy as np

from ...compute.jit import kernel
from ..tuning import DRY_DEPTH
from .barriers import LAYERS, Barriers, solid_layers
from .shallow import Bulk


def lift_onto_crests(bulk: Bulk, barriers: Barriers, sealed: np.ndarray) -> None:
    """Sets `bulk.lift`. Water that a barrier has closed over stays inside it, and counts towards its height."""
    bulk.lift[:] = _lifts(bulk, barriers, sealed, np.zeros_like(bulk.lift))


@kernel
def _lifts(bulk: Bulk, barriers: Barriers, sealed: np.ndarray, lifts: np.ndarray) -> np.ndarray:
    faces = barriers.layers
    for row in range(1, len(sealed) - 1):
        for column in range(max(barriers.spans[row, 0], 1), min(barriers.spans[row, 1], bulk.columns - 1)):
            if not sealed[row, column]:
                continue
            bits = faces[0, row, column] & faces[0, row, column - 1] & faces[1, row, column] & faces[1, row - 1, column]
            solid = solid_layers(bits)
            height = solid * barriers.thickness
            crest = bulk.ground[row, column] + height + DRY_DEPTH
            for up, right in ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)):
                at = row + up, column + right
                if solid < LAYERS and bulk.depth[at] > 0 and bulk.ground[at] + bulk.lift[at] + bulk.depth[at] > crest:
                    lifts[row, column] = min(max(bulk.lift[row, column], height - bulk.depth[row, column]), height)
    return lifts

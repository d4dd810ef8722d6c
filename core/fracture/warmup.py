"""A tiny fracture that compiles every kernel."""

import numpy as np
from manifold3d import Manifold

from ..geometry.solids import solid_arrays
from .build import structure_of
from .settings import FractureSettings
from .shards import from_solids
from .texturing import flat_maps


def run() -> None:
    two_blocks = Manifold.cube() + Manifold.cube().translate((2, 0, 0))
    vertices, triangles, _ = solid_arrays(two_blocks)
    structure_of(vertices, triangles, FractureSettings(chunks=4), pin_base=True, anchors=[np.eye(4)])
    flat_maps(from_solids([two_blocks]))

"""The keys that cloth gets between two frames."""

from collections.abc import Sequence

import numpy as np

from ..compute.points import gather_points
from ..deformable.contact.trail import Trail
from ..domain import Arrays
from .net import Net
from .setup import Cloth


def subframe_keys(
    cloths: Sequence[Cloth], numbers: Sequence[int], net: Net, trail: Trail, origin: np.ndarray
) -> Arrays:
    """As `ClothSetup` describes them."""
    found, starts = {}, net.starts
    for place, (cloth, number) in enumerate(zip(cloths, numbers, strict=True)):
        most = 0 if cloth.settings.tear_strain else cloth.settings.subframe_keys
        if keys := trail.keys(starts[place], starts[place + 1], most):
            found[f"subframes/{number}"] = np.array([key.fraction for key in keys], np.float32)
            found[f"between/{number}"] = np.array(
                [gather_points(key.rows, net.particle_of[place], origin) for key in keys]
            )
    return found

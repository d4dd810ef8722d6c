"""Compiles water's kernels."""

from dataclasses import replace

import numpy as np

from ..colliders import Collider
from ..domain import Inputs
from ..fields import force_fields
from ..world import Setup, World
from .settings import WaterSettings
from .setup import Pond, Vortex, WaterInputs, WaterSetup

TETRAHEDRON = (
    0.2 * np.array([(1.0, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)]),
    np.array([(0, 1, 2), (0, 3, 1), (0, 2, 3), (1, 3, 2)], np.int32),
)


def small_pond() -> Pond:
    corners = np.array([(-1.0, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
    return Pond(
        "Pond", corners, np.array([(0, 1, 2), (0, 2, 3)], np.int32), settings=WaterSettings(flow_attribute=True)
    )


def run() -> None:
    pond = small_pond()
    ponds = pond, replace(pond, positions=pond.positions + [3, 0, 0], settings=WaterSettings(model="NET"))
    stone = Collider("Stone", *TETRAHEDRON, moves=True)
    inputs = Inputs(
        fields=force_fields({"speed": 5.0}),
        colliders=(stone.vertices,),
        domains={"water": WaterInputs(vortices=(Vortex((0, 0, 0)),))},
    )
    World(Setup({"water": WaterSetup(ponds)}, (stone,)), inputs).step()

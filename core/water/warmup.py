"""Compiles water's kernels."""

from typing import Any

import numpy as np

from ..compute import points as point_kernels
from ..domain import Inputs
from ..geometry.box import box_mesh
from ..geometry.edges import half_edges
from ..scene.collider import Collider
from ..scene.fields import force_fields
from ..scene.trajectory import Trajectory
from ..world.setup import Setup
from ..world.world import World
from .dry_vessels import keep_dry
from .settings import WaterSettings
from .setup import Pond, Vortex, WaterInputs, WaterSetup


def square_pond(x: float = 0.0, **settings: Any) -> Pond:
    """Two metres square, of 3 by 3 vertices."""
    points = np.array([(x + i, j, 0.0) for j in (-1, 0, 1) for i in (-1, 0, 1)])
    triangles = (np.array([0, 1, 3, 4])[:, None] + [0, 1, 4, 0, 4, 3]).reshape(-1, 3).astype(np.int32)
    edges = np.unique(np.sort(half_edges(triangles), axis=1), axis=0).astype(np.int64)
    return Pond("Pond", points, triangles, edges, WaterSettings(**settings))


def run() -> None:
    ponds = square_pond(flow_attribute=True), square_pond(3.0, model="NET"), square_pond(model="FLOW")
    rock = Collider("Rock", *box_mesh((0.2, 0.2, 1)))
    stone = Collider("Stone", *box_mesh(0.4), moves=True)
    inputs = Inputs(
        fields=force_fields({"speed": 5.0}),
        colliders=(Trajectory.to(stone.vertices),),
        domains={"water": (WaterInputs((Vortex((0, 0, 0)),)), WaterInputs(), WaterInputs())},
    )
    world = World(Setup({"water": WaterSetup(ponds)}, (stone, rock)), inputs)
    world.step()
    pond = world.domains["water"].media[2]  # type: ignore[attr-defined]
    pond.pond.spray.warm_up(pond.pond.fields, pond.at_rest())
    pond.push(stone.vertices, pond.sample(stone.vertices).velocity)
    keep_dry(pond.pond.grid, pond.at_rest()[0].shapes, world.frame["water"]["positions/0"].copy())
    point_kernels.warm_up()

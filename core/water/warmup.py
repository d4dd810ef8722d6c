"""Compiles water's kernels."""

from ..compute import points
from ..domain import Inputs
from ..scene.collider import Collider
from ..scene.fields import force_fields
from ..scene.trajectory import Trajectory
from ..world.setup import Setup
from ..world.world import World
from .dry_vessels import keep_dry
from .setup import Vortex, WaterInputs, WaterSetup
from .testbed import box, pond_of


def run() -> None:
    ponds = pond_of(3, 2, flow_attribute=True), pond_of(3, 2, (3, 0, 0), model="NET"), pond_of(3, 2, model="FLOW")
    rock = Collider("Rock", *box((0.2, 0.2, 1)))
    stone = Collider("Stone", *box(0.4), moves=True)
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
    points.warm_up()

"""Compiles water's kernels."""

from ..compute import points
from ..domain import Inputs
from ..scene.collider import Collider
from ..scene.fields import force_fields
from ..scene.trajectory import Trajectory
from ..world.setup import Setup
from ..world.world import World
from .setup import Vortex, WaterInputs, WaterSetup
from .testbed import box, pond_of


def run() -> None:
    ponds = pond_of(3, 2, flow_attribute=True), pond_of(3, 2, (3, 0, 0), model="NET")
    stone = Collider("Stone", *box(0.4), moves=True)
    inputs = Inputs(
        fields=force_fields({"speed": 5.0}),
        colliders=(Trajectory.to(stone.vertices),),
        domains={"water": (WaterInputs((Vortex((0, 0, 0)),)), WaterInputs())},
    )
    World(Setup({"water": WaterSetup(ponds)}, (stone,)), inputs).step()
    points.warm_up()

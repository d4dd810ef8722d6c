"""Small scenes with soft bodies, without Blender."""

from flotsam.core.cloth.setup import ClothSetup
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.soft import soft_box as soft_box


def world_of(*bodies, colliders=(), inputs=None):
    return World(Setup({"cloth": ClothSetup(bodies)}, tuple(colliders)), inputs)


def settled(body, seconds):
    world = world_of(body)
    for _ in range(round(24 * seconds)):
        world.step()
    return world.frame["cloth"]["positions/0"]

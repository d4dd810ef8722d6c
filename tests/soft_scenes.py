"""Small scenes with soft bodies, without Blender."""

from flotsam.core.cloth.setup import ClothSetup
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.soft import soft_box as soft_box


def world_of(*bodies, colliders=(), inputs=None, fps=24):
    return World(Setup({"cloth": ClothSetup(bodies)}, tuple(colliders), 1 / fps), inputs)


def settled(body, seconds, fps=24):
    world = world_of(body, fps=fps)
    for _ in range(round(fps * seconds)):
        world.step()
    return world.frame["cloth"]["positions/0"]

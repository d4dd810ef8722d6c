"""Small scenes with water, without Blender."""

from dataclasses import replace

import numpy as np
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import Piece, RigidSetup
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.water.setup import WaterInputs, WaterSetup, stirred_pond
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.water import ball as ball
from flotsam.testbeds.water import box
from flotsam.testbeds.water import pond_of as pond_of
from flotsam.testbeds.water import shaped as shaped
from flotsam.testbeds.water import terrain as terrain


def tub(size):
    """A box with no lid and walls of no thickness."""
    points, triangles = box(size)
    return points, triangles[points[triangles, 2].min(axis=1) < 0]


def solid(shape, at, name="Body", **settings):
    return Piece(name, *shape, position=at, **settings)


def mover(shape, at, name="Mover"):
    return Collider(name, shape[0] + at, shape[1], moves=True)


def world_of(*ponds, pieces=(), colliders=(), vortices=(), current=None, fps=24, domains=None, **inputs):
    setups = {"water": WaterSetup(ponds), **({"rigid": RigidSetup(tuple(pieces))} if pieces else {}), **(domains or {})}
    boxes = np.array([pond.box() for pond in ponds])
    stirring = [[each for each in vortices if stirred_pond(each, boxes) == number] for number in range(len(ponds))]
    own = tuple(WaterInputs(tuple(its), current or (0, 0)) for its in stirring)
    moving = tuple(Trajectory.to(np.eye(4) if each.is_rigid else each.vertices) for each in colliders if each.moves)
    return World(Setup(setups, tuple(colliders), 1 / fps), Inputs(colliders=moving, domains={"water": own}, **inputs))


def frames(world, seconds, velocity=(0, 0, 0)):
    """Steps the world, with its moving colliders at this velocity, and yields each frame."""
    move = np.multiply(velocity, world.setup.frame_time)
    for _ in range(round(seconds / world.setup.frame_time)):
        yield world.step(
            replace(world.inputs, colliders=tuple(Trajectory.to(each.end + move) for each in world.inputs.colliders))
        )


def heights(world, seconds, velocity=(0, 0, 0), pond=0):
    """(frames, vertices)."""
    return np.array([frame["water"][f"positions/{pond}"][:, 2] for frame in frames(world, seconds, velocity)])


def track(world, seconds):
    """(frames, pieces, 3)."""
    return np.array([frame["rigid"]["position"] for frame in frames(world, seconds)], float)


def raise_waves(world, height):
    """Lifts the first pond's surface to `height(x, y)`."""
    pond = world.domains["water"].ponds[0]
    rows, columns = np.indices(pond.grid.wet.shape) * pond.grid.cell
    pond.fields.height[:] = height(pond.grid.x + columns, pond.grid.y + rows) * pond.grid.wet


def flood_of(world):
    return world.domains["water"].ponds[0].flood


def with_water(world, **given):
    """Its inputs, with these for its only pond."""
    return replace(world.inputs, domains={**world.inputs.domains, "water": (WaterInputs(**given),)})

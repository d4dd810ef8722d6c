"""Small scenes with water, without Blender."""

from dataclasses import replace

import numpy as np
from flotsam.core.colliders import Collider
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import Piece, RigidSetup
from flotsam.core.water.settings import WaterSettings
from flotsam.core.water.setup import Pond, WaterInputs, WaterSetup
from flotsam.core.water.shapes import convex_hull
from flotsam.core.world import Setup, World


def pond_of(counts, size, at=(0, 0, 0), keep=None, name="Pond", **settings):
    """A grid of quads. `keep(x, y)` picks some of them by their centres."""
    (nx, ny), (width, length) = np.broadcast_to(counts, 2), np.broadcast_to(size, 2)
    x, y = np.meshgrid(np.linspace(-width / 2, width / 2, nx), np.linspace(-length / 2, length / 2, ny))
    points, index = np.c_[x.ravel(), y.ravel(), np.zeros(x.size)], np.arange(x.size).reshape(x.shape)
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1).reshape(-1, 4)
    if keep:
        used, quads = np.unique(quads[keep(*points[quads].mean(axis=1).T[:2])], return_inverse=True)
        points, quads = points[used], quads.reshape(-1, 4)
    edges = np.unique(np.sort(np.c_[quads.ravel(), np.roll(quads, 1, axis=1).ravel()], axis=1), axis=0)
    return Pond(name, points + at, np.r_[quads[:, :3], quads[:, [0, 2, 3]]], edges, WaterSettings(**settings))


def box(size):
    points = (np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size
    return points, convex_hull(points)


def ball(radii, count=100):
    z, angle = (np.arange(count) + 0.5) * 2 / count - 1, np.arange(count) * np.pi * (3 - np.sqrt(5))
    points = np.c_[np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z] * radii
    return points, convex_hull(points)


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
    own = WaterInputs(tuple(vortices), (current,) * len(ponds) if current else ())
    moving = tuple(each.vertices for each in colliders if each.moves)
    return World(Setup(setups, tuple(colliders), 1 / fps), Inputs(colliders=moving, domains={"water": own}, **inputs))


def frames(world, seconds, velocity=(0, 0, 0)):
    """Steps the world, with its moving colliders at this velocity, and yields each frame."""
    move = np.multiply(velocity, world.setup.frame_time)
    for _ in range(round(seconds / world.setup.frame_time)):
        yield world.step(replace(world.inputs, colliders=tuple(each + move for each in world.inputs.colliders)))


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

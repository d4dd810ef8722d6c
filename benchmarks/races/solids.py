"""The rigid-body race and the cutting race."""

import math
from typing import NamedTuple

import bpy
import numpy as np
from scipy.spatial import ConvexHull, Voronoi
from scipy.spatial.transform import Rotation

from ...core.rigid.setup import Piece, RigidSetup
from ...core.scene.collider import Collider
from ...core.world.setup import Setup
from ...core.world.world import World
from ...sample_blends.scenes import kit
from ..harness import ms_per_call, stopwatch
from .track import Lap, play

_CHUNKS, _FRAMES = 1000, 120
_DENSITY, _FRICTION = 2400.0, 0.6
_GROUND = 200.0  # m: the side of a cube whose top is at z = 0


class _Chunk(NamedTuple):
    centre: np.ndarray
    corners: np.ndarray  # about the centre
    triangles: np.ndarray
    volume: float


def pile_with_flotsam(size: float) -> Lap:
    ground, chunks = _tower_objects(tower_chunks(size))
    kit.make("collider", ground, friction=_FRICTION)
    kit.make("rigid", *chunks, density=_DENSITY, friction=_FRICTION, restitution=0)
    return _judge_pile(play(_FRAMES), _centres(chunks))


def pile_with_blender(size: float) -> Lap:
    tower = tower_chunks(size)
    ground, chunks = _tower_objects(tower)
    kit.select(ground, *chunks)
    bpy.ops.rigidbody.objects_add()
    ground.rigid_body.type = "PASSIVE"
    for obj in (ground, *chunks):
        obj.rigid_body.friction = math.sqrt(_FRICTION)  # Bullet multiplies the two
    for obj, chunk in zip(chunks, tower, strict=True):
        obj.rigid_body.mass = _DENSITY * chunk.volume
        obj.rigid_body.use_margin, obj.rigid_body.collision_margin = True, 0.0
    return _judge_pile(play(_FRAMES), _centres(chunks))


def pile_setup(size: float) -> Setup:
    pieces = [
        Piece("Chunk", chunk.corners, chunk.triangles, chunk.centre, density=_DENSITY, friction=_FRICTION)
        for chunk in tower_chunks(size)
    ]
    block = _convex(_GROUND * (np.indices((2, 2, 2)).reshape(3, -1).T - (0.5, 0.5, 1.0)))
    ground = Collider("Ground", block.centre + block.corners, block.triangles, _FRICTION)
    return Setup({"rigid": RigidSetup(tuple(pieces))}, (ground,))


def pile_with_core(size: float) -> Lap:
    world = World(pile_setup(size))
    ms = ms_per_call(world.step, _FRAMES)
    return _judge_pile(ms, world.frame["rigid"]["position"])


def pile_with_rapier(size: float) -> Lap:
    from rapier3d import Collider, PhysicsWorld, RigidBody

    steps_a_frame, half = 3, _GROUND / 2
    world = PhysicsWorld(gravity=(0, 0, -9.81))
    world.integration_parameters.dt = 1 / (24 * steps_a_frame)
    block = Collider.cuboid(half, half, half, friction=_FRICTION)
    world.add_body(RigidBody.fixed(translation=(0, 0, -half)), colliders=[block])
    handles = []
    for chunk in tower_chunks(size):
        shape = Collider.convex_hull(chunk.corners.astype(np.float32), density=_DENSITY, friction=_FRICTION)
        handles.append(world.add_body(RigidBody.dynamic(translation=tuple(chunk.centre)), colliders=[shape]))
    ms = steps_a_frame * ms_per_call(world.step, steps_a_frame * _FRAMES)
    return _judge_pile(ms, np.array([list(world.rigid_bodies[handle].translation) for handle in handles]))


def cut_with_flotsam(size: float) -> Lap:
    cube, seconds = kit.box("Cube", 2.0), stopwatch()
    count = len(kit.fracture(cube, chunks=round(_CHUNKS * size), levels=1, seed=1))
    return Lap(1000 * seconds(), f"{count:,} chunks", count > 0.9 * _CHUNKS * size)


def cut_with_manifold(size: float) -> Lap:
    from manifold3d import Manifold

    seconds, cube = stopwatch(), Manifold.cube((2, 2, 2), True)
    cells = _cells(np.full(3, -1.001), np.full(3, 1.001), round(_CHUNKS * size))
    meshes = [(cube ^ Manifold.hull_points(cell)).to_mesh() for cell in cells]
    return Lap(1000 * seconds(), f"{len(meshes):,} chunks", True)


def _cells(low: np.ndarray, high: np.ndarray, count: int) -> list[np.ndarray]:
    """The corners of random Voronoi cells. Mirroring the sites in the box's six walls ends the cells there."""
    sites = np.random.default_rng(1).uniform(low, high, (count, 3))
    mirrored = [np.where(np.arange(3) == axis, 2 * wall - sites, sites) for axis in range(3) for wall in (low, high)]
    voronoi = Voronoi(np.vstack([sites, *mirrored]))
    return [voronoi.vertices[voronoi.regions[voronoi.point_region[site]]] for site in range(count)]


def _convex(corners: np.ndarray, shrink: float = 1.0) -> _Chunk:
    centre = corners.mean(axis=0)
    hull = ConvexHull(shrink * (corners - centre))
    triangles = hull.simplices.copy()
    a, b, c = hull.points[triangles.T]
    inward = np.einsum("ij,ij->i", np.cross(b - a, c - a), hull.equations[:, :3]) < 0
    triangles[inward] = triangles[inward, ::-1]
    return _Chunk(centre, hull.points, triangles, hull.volume)


def tower_chunks(size: float) -> list[_Chunk]:
    lean = Rotation.from_euler("y", 0.3)
    cells = _cells(np.array([-1.0, -1.0, 1.0]), np.array([1.0, 1.0, 7.0]), round(_CHUNKS * size))
    return [_convex(lean.apply(cell), shrink=0.99) for cell in cells]


def _tower_objects(tower: list[_Chunk]) -> tuple[bpy.types.Object, list[bpy.types.Object]]:
    chunks = [
        kit.mesh(f"Chunk {n}", each.corners, each.triangles.tolist(), each.centre) for n, each in enumerate(tower)
    ]
    return kit.box("Ground", _GROUND, (0, 0, -_GROUND / 2)), chunks


def _centres(objects: list[bpy.types.Object]) -> np.ndarray:
    return np.array([obj.matrix_world.translation for obj in objects])


def _judge_pile(ms: float, centres: np.ndarray) -> Lap:
    """Sound if it has fallen, still makes a heap, and nothing went through the ground."""
    lowest, highest = centres[:, 2].min(), centres[:, 2].max()
    return Lap(ms, f"centres {lowest:.2f} to {highest:.2f} m high", bool(lowest > 0 and 0.5 < highest < 3))

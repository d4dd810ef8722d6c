"""Soft bodies, swinging bones and ragdolls."""

from collections.abc import Iterator

import bpy
import numpy as np

from .. import register
from ..core.cloth import warmup
from ..core.cloth.setup import ClothSetup
from ..core.geometry.surface import cone_volumes
from ..core.world.setup import Setup
from ..core.world.world import World
from ..sample_blends.scenes import kit
from ..sample_blends.scenes.kit.figure import add_bones, doll, skeleton
from ..testbeds.soft import soft_box
from ..testbeds.water import terrain
from .harness import Figure, benchmark, ms_per_call, peak_memory, stopwatch

_FRAMES, _STIFFNESS, _POISSON = 72, 2e5, 0.45


def _cube(across: int) -> tuple[float, float]:
    """Returns ms a frame, and the last volume in m³."""
    body = soft_box(1, at=(0, 0, 0.8), cells=across**3, stiffness=_STIFFNESS, poisson=_POISSON)
    world = World(Setup({"cloth": ClothSetup((body,))}, (terrain(2, 20, lambda x, y: 0),)))
    ms, skin = ms_per_call(world.step, _FRAMES), world.domains["cloth"].islands[0]  # type: ignore[attr-defined]
    return ms, abs(float(cone_volumes(skin.particles.rows[skin.net.triangles, :3].astype(float)).sum()))


def _rapier_cube(across: int) -> tuple[float, float]:
    from rapier3d import Collider, PhysicsWorld, RigidBody, SoftBody, SoftBodyCellModel, SoftBodyMaterial

    world, steps = PhysicsWorld(gravity=(0, 0, -9.81)), 3
    world.integration_parameters.dt = 1 / (24 * steps)
    world.add_body(RigidBody.fixed(translation=(0, 0, -10)), colliders=[Collider.cuboid(10, 10, 10)])
    material = SoftBodyMaterial(young_modulus=_STIFFNESS, poisson_ratio=_POISSON)
    cube = SoftBody.cuboid((0, 0, 0.8), (0.5, 0.5, 0.5), *[across + 1] * 3)
    handle = world.add_soft_body(cube.cell_model(SoftBodyCellModel.NEO_HOOKEAN).material(material).mass(1000))
    return steps * ms_per_call(world.step, steps * _FRAMES), world.soft_bodies[handle].volume


@benchmark
def cube() -> Iterator[Figure]:
    """A cube of 1 m and 200 kPa falls 0.3 m on a floor, in the core alone. It has 729 cells, and then 6,859."""
    warmup.run()
    (usual, volume), (fine, _), (peer, peer_volume) = min(_cube(9) for _ in range(3)), _cube(19), _rapier_cube(9)
    yield Figure("Flotsam", usual, "ms a frame", quality=f"volume {volume:.1%}", sound=abs(volume - 1) < 0.02)
    yield Figure("Rapier", peer, "ms a frame", quality=f"volume {peer_volume:.1%}")
    yield Figure("Against Rapier", peer / usual, "× faster", at_least=2)
    yield Figure("Ten times the cells", fine / usual, "× the time", at_most=15)
    yield Figure("Memory", peak_memory(), "MB", at_most=1000)


def _play() -> float:
    """In ms a frame, after the first two."""
    scene = bpy.context.scene
    scene.frame_set(2)
    seconds = stopwatch()
    for frame in range(3, _FRAMES + 1):
        scene.frame_set(frame)
    return 1000 * seconds() / (_FRAMES - 2)


def _tails() -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    kit.timeline(_FRAMES)
    rig = skeleton()
    for number in range(20):
        add_bones(rig, f"Tail{number}", "Pelvis", (0.1 * number, 0.3, 1.4) + np.outer(range(11), (0, 0, -0.08)))
    kit.keyframes(rig, "location", {frame: (frame % 24 / 24, 0, 0) for frame in range(0, 85, 12)})
    bare = _play()
    for number in range(20):
        bpy.ops.flotsam.make_bone_chain(root=f"Tail{number} 0")
    return _play() - bare


def _crowd() -> float:
    bpy.ops.wm.read_homefile(use_empty=True)
    kit.timeline(_FRAMES)
    kit.ground()
    for number in range(20):
        rig, _ = doll()
        rig.location, rig.rotation_euler.x = (number % 5 * 0.9, number // 5 * 1.2, 0.1), 0.3
        kit.select(rig)
        bpy.ops.flotsam.make_ragdoll(release_frame=1)
    return _play()


@benchmark
def bones() -> Iterator[Figure]:
    """In Blender: 20 chains of ten bones on a rig that sways, and 20 ragdolls that fall over one another."""
    register()
    yield Figure("200 swinging bones add", min(_tails() for _ in range(3)), "ms a frame", at_most=5)
    yield Figure("20 ragdolls", min(_crowd() for _ in range(2)), "ms a frame", at_most=1000 / 24)
    yield Figure("Memory", peak_memory(), "MB", at_most=1000)

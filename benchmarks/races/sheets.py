"""The cloth races."""

from dataclasses import replace
from pathlib import Path

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...core.cloth.settings import ClothSettings
from ...core.cloth.setup import Cloth, ClothSetup
from ...core.geometry.crossings import crossing_pairs
from ...core.scene.collider import Collider
from ...core.world.setup import Setup
from ...core.world.world import World
from ...sample_blends.scenes import kit
from ...testbeds.water import ball, box
from ..cloth import square_sheet
from ..harness import stopwatch
from .track import Lap, play, replay

_FRAMES = 48
_HANG_HEIGHT, _DRAPE_HEIGHT = 3.0, 1.1


def hang_with_flotsam(size: float) -> Lap:
    return _hang(kit.make("cloth", _hung_sheet(size), pin_group="Pins", self_collision=False))


def hang_with_modifier(size: float) -> Lap:
    sheet = _hung_sheet(size)
    sheet.modifiers.new("Cloth", "CLOTH").settings.vertex_group_mass = "Pins"
    return _hang(sheet)


def hang_with_node(size: float) -> Lap:
    """Many substeps of one iteration each are the node's quickest way to a stretch under 2%."""
    assets = Path(bpy.utils.system_resource("DATAFILES")) / "assets" / "nodes" / "geometry_nodes_dynamics_assets.blend"
    with bpy.data.libraries.load(str(assets)) as (library, here):
        here.node_groups = [next(name for name in library.node_groups if name.startswith("Cloth Dynamics"))]
    tree = bpy.data.node_groups.new("Hang", "GeometryNodeTree")
    tree.interface.new_socket("Geometry", in_out="INPUT", socket_type="NodeSocketGeometry")
    tree.interface.new_socket("Geometry", in_out="OUTPUT", socket_type="NodeSocketGeometry")
    kinds = ("NodeGroupInput", "GeometryNodeInputNamedAttribute", "GeometryNodeGroup", "NodeGroupOutput")
    mesh, pins, solver, result = map(tree.nodes.new, kinds)
    solver.node_tree, pins.inputs["Name"].default_value = here.node_groups[0], "Pins"
    solver.inputs["Substeps"].default_value, solver.inputs["Constraint Steps"].default_value = 75, 1
    for source, socket in ((mesh, solver.inputs[0]), (pins, solver.inputs["Pin Group"]), (solver, result.inputs[0])):
        tree.links.new(source.outputs[0], socket)
    sheet = _hung_sheet(size)
    sheet.modifiers.new("Cloth", "NODES").node_group = tree
    return _hang(sheet)


def drape_with_flotsam(size: float) -> Lap:
    kit.make("collider", *_obstacles())
    return _drape(kit.make("cloth", _sheet(size, _DRAPE_HEIGHT)))


def drape_with_modifier(size: float) -> Lap:
    for obstacle in _obstacles():
        obstacle.modifiers.new("Collision", "COLLISION")
        obstacle.collision.thickness_outer = 0.002
    sheet = _sheet(size, _DRAPE_HEIGHT)
    collisions = sheet.modifiers.new("Cloth", "CLOTH").collision_settings
    collisions.use_self_collision, collisions.self_distance_min, collisions.distance_min = True, 0.005, 0.005
    return _drape(sheet)


def drape_with_core(size: float) -> Lap:
    sheet, (points, faces), (corners, sides) = _loose_sheet(size), ball(0.3, 642), box((20, 20, 20))
    colliders = Collider("Ball", points + (0, 0, 0.3), faces), Collider("Floor", corners - (0, 0, 10), sides)
    seconds, world = stopwatch(), World(Setup({"cloth": ClothSetup((sheet,))}, colliders))
    frames = [world.step()["cloth"]["positions/0"] for _ in range(_FRAMES)]
    return _judge_drape(1000 * seconds() / _FRAMES, [sheet.positions, *frames], sheet.edges, sheet.triangles)


def drape_with_rapier(size: float) -> Lap:
    """At its defaults the sheet stretches by over 40%. Stiff threads and ten steps a frame bring that under 3%."""
    import rapier3d as rapier

    sheet, steps, thread, bias = _loose_sheet(size), 10, (1000, 1), (30, 1)  # Hz, and the damping ratio
    side = round(len(sheet.positions) ** 0.5)
    seconds, world, cell = stopwatch(), rapier.PhysicsWorld(gravity=(0, 0, -9.81)), 2 / (side - 1)
    world.integration_parameters.dt = 1 / (24 * steps)
    for height, shape in ((-10, rapier.Collider.cuboid(10, 10, 10)), (0.3, rapier.Collider.ball(0.3))):
        world.add_body(rapier.RigidBody.fixed(translation=(0, 0, height)), colliders=[shape])
    weave = (-1, -1, _DRAPE_HEIGHT), (0, cell, 0), (cell, 0, 0), side, side, thread, thread, bias
    cloth = rapier.SoftBody.cloth_anisotropic(*weave).mass(4 * sheet.settings.area_density)
    handle, frames = world.add_soft_body(cloth.particle_radius(0.002).self_contacts(True)), [sheet.positions]
    for _ in range(_FRAMES):
        for _ in range(steps):
            world.step()
        frames.append(np.array(world.soft_bodies[handle].particle_positions))
    return _judge_drape(1000 * seconds() / _FRAMES, frames, sheet.edges, np.array(cloth.current_surface))


def _loose_sheet(size: float) -> Cloth:
    sheet = square_sheet(round(50 * size**0.5))
    points = sheet.positions + (0, 0, _DRAPE_HEIGHT)
    return replace(sheet, positions=points, pin_weights=np.zeros(len(points)), settings=ClothSettings())


def _sheet(size: float, height: float) -> bpy.types.Object:
    return kit.grid("Sheet", round(100 * size**0.5), 2.0, (0, 0, height))


def _hung_sheet(size: float) -> bpy.types.Object:
    sheet = _sheet(size, _HANG_HEIGHT)
    kit.group(sheet, "Pins", lambda points: np.isclose(points[:, 1], 1))
    return sheet


def _obstacles() -> tuple[bpy.types.Object, bpy.types.Object]:
    return kit.ball("Ball", 0.3, (0, 0, 0.3), detail=4), kit.grid("Floor", 2, 6.0)


def _hang(sheet: bpy.types.Object) -> Lap:
    ms, frames = play(_FRAMES), list(replay(sheet))
    stretch, fall = _stretch(np.array(sheet.data.edge_keys), frames), _HANG_HEIGHT - np.array(frames)[..., 2].min()
    return Lap(ms, f"stretch {stretch:.1%}", stretch < 0.02 and fall > 1)


def _drape(sheet: bpy.types.Object) -> Lap:
    ms, frames = play(_FRAMES), list(replay(sheet))
    triangles = np.array([triangle.vertices for triangle in sheet.data.loop_triangles])
    return _judge_drape(ms, frames, np.array(sheet.data.edge_keys), triangles)


def _judge_drape(ms: float, frames: list[np.ndarray], edges: np.ndarray, triangles: np.ndarray) -> Lap:
    stretch, crossings = _stretch(edges, frames), max(_crossings(points, triangles) for points in frames)
    landed = np.array(frames)[..., 2].min() < 0.05
    return Lap(ms, f"stretch {stretch:.1%}, {crossings} crossings", stretch < 0.03 and not crossings and landed)


def _stretch(ends: np.ndarray, frames: list[np.ndarray]) -> float:
    """The strain that 1% of the edges exceed, in the worst frame."""
    rest, *later = (np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1) for points in frames)
    return max(float(np.quantile(lengths / rest, 0.99)) for lengths in later) - 1


def _crossings(points: np.ndarray, triangles: np.ndarray) -> int:
    """How many pairs of triangles with no common corner pass through each other."""
    tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
    pairs = {tuple(sorted(pair)) for pair in tree.overlap(tree)}
    suspects = [pair for pair in pairs if len(np.unique(triangles[list(pair)])) == 6]
    # Blender's quick test also takes some triangles that lie side by side in one plane.
    return len(crossing_pairs(points, triangles[np.unique(suspects)])) if suspects else 0

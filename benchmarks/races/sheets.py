"""The two cloth races."""

from pathlib import Path

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...sample_blends.scenes import kit
from .track import Lap, play, replay

_FRAMES = 48
_HANG_HEIGHT = 3.0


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
    return _drape(kit.make("cloth", _sheet(size, height=1.1)))


def drape_with_modifier(size: float) -> Lap:
    for obstacle in _obstacles():
        obstacle.modifiers.new("Collision", "COLLISION")
        obstacle.collision.thickness_outer = 0.002
    sheet = _sheet(size, height=1.1)
    collisions = sheet.modifiers.new("Cloth", "CLOTH").collision_settings
    collisions.use_self_collision, collisions.self_distance_min, collisions.distance_min = True, 0.005, 0.005
    return _drape(sheet)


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
    stretch, fall = _stretch(sheet, frames), _HANG_HEIGHT - np.array(frames)[..., 2].min()
    return Lap(ms, f"stretch {stretch:.1%}", stretch < 0.02 and fall > 1)


def _drape(sheet: bpy.types.Object) -> Lap:
    ms, frames = play(_FRAMES), list(replay(sheet))
    triangles = np.array([triangle.vertices for triangle in sheet.data.loop_triangles])
    stretch, crossings = _stretch(sheet, frames), max(_crossings(points, triangles) for points in frames)
    landed = np.array(frames)[..., 2].min() < 0.05
    return Lap(ms, f"stretch {stretch:.1%}, {crossings} crossings", stretch < 0.03 and not crossings and landed)


def _stretch(sheet: bpy.types.Object, frames: list[np.ndarray]) -> float:
    """The strain that 1% of the edges exceed, in the worst frame."""
    ends = np.array(sheet.data.edge_keys)
    rest, *later = (np.linalg.norm(points[ends[:, 0]] - points[ends[:, 1]], axis=1) for points in frames)
    return max(float(np.quantile(lengths / rest, 0.99)) for lengths in later) - 1


def _crossings(points: np.ndarray, triangles: np.ndarray) -> int:
    """How many pairs of triangles with no common corner pass through each other."""
    tree = BVHTree.FromPolygons(points.tolist(), triangles.tolist())
    pairs = {tuple(sorted(pair)) for pair in tree.overlap(tree)}
    return sum(len(np.union1d(triangles[one], triangles[other])) == 6 for one, other in pairs)

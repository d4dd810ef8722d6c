"""Steps that give each role by its button, then play and bake it."""

import bpy
import numpy as np
from bpy import ops
from hands import click, click_setting, do, pick, press, type_in, until
from shot import (
    at_frame,
    bake,
    choose,
    default_cube,
    floor,
    is_idle,
    play_to,
    plays_and_bakes,
    scene,
    session,
    shown,
    snap,
)


def destruction():
    yield from default_cube()
    yield from click("fracture")
    yield from until(lambda: is_idle() and len(scene().objects) > 10, "the cut", 300)
    yield from snap("fractured")
    chunk = bpy.data.objects["Cube"].flotsam.fracture.collection.objects[0].name
    yield from click("add_impact")
    yield from snap("impact")
    yield from do(ops.mesh.primitive_plane_add, size=30, location=(0, 0, -1))
    yield from click("make_collider")
    yield from do(ops.mesh.primitive_ico_sphere_add, radius=0.5, location=(0, 0, 3))
    yield from click("make_rigid")
    yield from snap("rigid")
    yield from play_to(30)
    assert at_frame("Icosphere", 30)[:, 2].mean() < 2.5
    live = shown(chunk)
    yield from choose(chunk)
    yield from snap("destruction-live")
    yield from bake("Cube")
    assert np.allclose(at_frame(chunk, 30), live, atol=1e-3)


def water():
    yield from default_cube()
    yield from click("make_rigid")
    yield from do(ops.mesh.primitive_plane_add, size=12, location=(0, 0, -1))
    yield from click("make_water")
    yield from play_to(30)
    assert np.ptp(at_frame("Plane", 30)[:, 2]) > 0.01
    assert not (session().needs_reading or bpy.data.objects["Plane"].modifiers[0].show_viewport)
    yield from snap("water-live")
    yield from click("add_vortex")
    yield from snap("vortex")
    yield from bake("Plane")


def vehicle():
    yield from default_cube()
    bpy.data.objects["Cube"].scale, bpy.data.objects["Cube"].location.z = (0.7, 2, 0.35), 0.75
    yield from do(ops.mesh.primitive_plane_add, size=100)
    yield from click("make_collider")
    for x, y in ((-0.85, -1.3), (0.85, -1.3), (-0.85, 1.3), (0.85, 1.3)):
        place = {"location": (x, y, 0.35), "rotation": (0, np.pi / 2, 0)}
        yield from do(ops.mesh.primitive_cylinder_add, radius=0.35, depth=0.25, **place)
    yield from choose("Cube", *(obj.name for obj in scene().objects if obj.name.startswith("Cylinder")))
    yield from click("make_vehicle")
    yield from type_in("vehicle.throttle", 1)
    yield from play_to(30)
    assert at_frame("Cube", 30)[:, 1].mean() < -0.5
    yield from snap("vehicle-live")
    yield from bake("Cube")


def joints():
    """Each kind's panel and overlay draws."""
    yield from default_cube()
    yield from click("make_collider")
    for x in (1.6, 2.8, 4.0):
        yield from do(ops.mesh.primitive_cube_add, location=(x, 0, 0.8), scale=(0.55, 0.15, 0.15))
    yield from choose("Cube.001", "Cube.002", "Cube.003", "Cube")
    yield from click("make_chain")
    joint = bpy.context.view_layer.objects.active.flotsam.joint
    joint.use_limits = joint.use_motor = True
    for kind in ("FIXED", "SLIDER", "SPRING", "ROPE", "GENERIC", "BALL", "HINGE"):
        joint.kind = kind
        yield from snap(f"joint-{kind.lower()}")
    yield from play_to(15)
    end = at_frame("Cube.003", 15).mean(axis=0)
    assert end[2] < 0 and np.linalg.norm(end - (1, 0, 0.8)) < 3.05  # it has swung, on 3 m of chain
    yield from snap("joints-live")
    yield from bake("Cube.003")


def pendulum():
    """One body is joined to the world at the 3D cursor."""
    yield from default_cube()
    scene().cursor.location = 0, 3, 0
    yield from click("make_rigid")
    yield from click("add_joint")
    yield from pick("joint.kind", "B")
    pivot = np.array(bpy.context.view_layer.objects.active.location)
    end = (yield from plays_and_bakes("pendulum", "Cube")).mean(axis=0)
    assert end[2] < -0.5 and abs(np.linalg.norm(end - pivot) - np.linalg.norm(pivot)) < 0.01


def soft_body():
    yield from default_cube()
    yield from floor(-1.5)
    yield from choose("Cube")
    yield from click("make_soft")
    yield from plays_and_bakes("soft", "Cube")
    heights = np.array([at_frame("Cube", frame)[:, 2] for frame in range(1, 21)])
    assert -1.51 < heights.min() < -1.45 and np.ptp(heights, axis=1).min() < 1.8


def rope():
    """A curve becomes a rope, and drapes over the cube."""
    yield from default_cube()
    yield from click("make_collider")
    yield from do(ops.curve.primitive_nurbs_path_add, location=(0, 0, 1.2))
    yield from click("make_cloth")
    yield from snap("rope-made")
    heights = (yield from plays_and_bakes("rope", bpy.context.view_layer.objects.active.name))[:, 2]
    assert heights.min() < 0.5 < 1 < heights.max() < 1.2


def rigged_limb():
    """A level limb of four bones, with automatic weights."""
    yield from default_cube()
    yield from do(ops.object.delete)
    yield from floor()
    yield from do(ops.mesh.primitive_uv_sphere_add, location=(0, 1, 1), scale=(0.25, 1, 0.25))
    yield from do(ops.object.armature_add, radius=2, location=(0, 0, 1), rotation=(-np.pi / 2, 0, 0))
    yield from do(ops.object.editmode_toggle)
    yield from do(ops.armature.select_all, action="SELECT")
    yield from do(ops.armature.subdivide, number_cuts=3)
    yield from do(ops.object.editmode_toggle)
    yield from choose("Armature", "Sphere")
    yield from do(ops.object.parent_set, type="ARMATURE_AUTO")
    yield from choose("Armature")


def bone_chain():
    """In Pose Mode, where bones are selected."""
    yield from rigged_limb()
    yield from do(ops.object.posemode_toggle)
    yield from do(ops.pose.select_all, action="SELECT")
    yield from snap("rig")
    yield from click("make_bone_chain")
    points = yield from plays_and_bakes("bone-chain", "Sphere", "Armature")
    assert 0.7 < points[points[:, 1].argmax(), 2] < 0.92


def ragdoll():
    yield from rigged_limb()
    yield from click("make_ragdoll")
    points = yield from plays_and_bakes("ragdoll", "Sphere", "Armature", 30)
    assert abs(points[:, 2].mean() + 0.75) < 0.15


def boat():
    yield from default_cube()
    bpy.data.objects["Cube"].scale = 0.6, 2, 0.4
    yield from do(ops.mesh.primitive_plane_add, size=20)
    yield from click("make_water")
    yield from choose("Cube")
    yield from click("make_boat")
    yield from type_in("boat.speed", 3)
    centre = (yield from plays_and_bakes("boat", "Cube", frame=30)).mean(axis=0)
    assert abs(centre[1]) > 0.3 and abs(centre[2]) < 0.1


def flood():
    """A source fills a dry floor, round the cube."""
    yield from default_cube()
    yield from click("make_collider")
    yield from floor()
    yield from do(ops.mesh.primitive_plane_add, size=14, location=(0, 0, -1.05))
    yield from click("make_water")
    yield from pick("water.model", "F")
    yield from snap("flood-made")
    scene().cursor.location = 0, -3, 0
    yield from click("add_source")
    yield from type_in("source.rate", 5)
    points = yield from plays_and_bakes("flood", "Plane.001", frame=30)
    depths = np.maximum(points[:, 2] + 1, 0) * (np.abs(points[:, :2]).max(axis=1) > 1)
    assert abs(depths.mean() * 14**2 / (5 * 29 / 24) - 1) < 0.1


def packed_fracture():
    yield from default_cube()
    yield from floor()
    yield from choose("Cube")
    yield from click("fracture")
    yield from until(lambda: is_idle() and len(scene().objects) > 10, "the cut", 300)
    yield from type_in("fracture.chunks", 150)
    yield from click_setting("fracture.packed")
    yield from click("fracture")
    yield from until(lambda: is_idle() and len(scene().objects) < 10, "the packed cut", 300)
    yield from snap("packed")
    (chunks,) = bpy.data.objects["Cube"].flotsam.fracture.collection.objects
    yield from click("add_impact")
    assert np.ptp((yield from plays_and_bakes("packed", chunks.name, "Cube"))[:, 0]) > 2.1


def conversion():
    yield from default_cube()
    yield from do(ops.rigidbody.object_add)
    yield from do(ops.mesh.primitive_plane_add, size=30, location=(0, 0, -2))
    yield from do(ops.rigidbody.object_add, type="PASSIVE")
    yield from snap("convertible")
    yield from click("convert_physics")
    yield from snap("converted")
    yield from press("ESC")
    assert abs((yield from plays_and_bakes("converted", "Cube"))[:, 2].min() + 2) < 0.01


STEPS = (
    destruction,
    water,
    vehicle,
    joints,
    pendulum,
    soft_body,
    rope,
    bone_chain,
    ragdoll,
    boat,
    flood,
    packed_fracture,
    conversion,
)

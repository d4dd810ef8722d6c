"""No setting does nothing."""

import ast
import dataclasses
import sys
from pathlib import Path

import bpy
import flotsam
import pytest
from flotsam.addon.properties.declare import UNITLESS_SUFFIX
from flotsam.addon.properties.destruction import STRESS_LIMITS
from flotsam.addon.ui import bones, destruction_overlay, fracture_overlay, joint_overlay
from flotsam.addon.ui.fracture import budget
from flotsam.core.cloth.settings import ClothSettings
from flotsam.core.destruction.setup import Impact
from flotsam.core.effects.settings import Agent
from flotsam.core.fracture.settings import FractureSettings
from flotsam.core.vehicle.settings import Controls, VehicleSettings
from flotsam.core.water.settings import WaterSettings
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from flotsam.sample_blends.scenes.kit.figure import doll
from flotsam.sample_blends.scenes.kit.waters import hull
from observe import hang

ROOT = Path(flotsam.__file__).parent


def groups():
    return [each for each in bpy.types.PropertyGroup.__subclasses__() if each.__module__.startswith("flotsam.")]


def stored(group):
    own = (each for each in group.bl_rna.properties if each.is_runtime)
    return [each for each in own if not each.identifier.endswith(UNITLESS_SUFFIX)]


def syntax_of(folder):
    return [node for file in (ROOT / folder).rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]


def literals(nodes):
    return {node.value for node in nodes if isinstance(node, ast.Constant)}


@pytest.fixture
def reads():
    """The properties that the add-on's own code has read, as (group, name)."""
    seen = set()

    def note(group, name):
        if sys._getframe(1).f_globals["__name__"].startswith("flotsam.addon"):
            seen.add((type(group).__name__, name))
        return bpy.types.PropertyGroup.__getattribute__(group, name)

    for group in groups():
        group.__getattribute__ = note
    yield seen
    for group in groups():
        del group.__getattribute__


def flood_and_float():
    kit.make("water", kit.grid("Flood", 16, 4, (0, -7, 0.1)), model="FLOW")
    kit.add("source", (0, -7, 0))
    kit.make("boat", hull("Boat")).location.y += 14


def jelly_and_doll():
    kit.make("soft", kit.ball("Jelly", 0.2, (-6, 0, 0.5), detail=1), cells=30)
    rig, _ = doll()
    rig.location.x -= 8
    kit.select(rig)
    bpy.ops.flotsam.make_bone_chain(root="Ponytail 0")
    bpy.ops.flotsam.make_ragdoll()


def use_everything(scene, folder):
    kit.timeline(8)
    kit.make("collider", kit.grid("Ground", 2, 20))
    hang(stiffness_group="Pin", tearing="ANYWHERE")
    crate = kit.make("rigid", kit.box("Crate", 0.5, (-3, 0, 2)), keyframed=True)
    for kind in ("HINGE", "ROPE", "GENERIC"):
        joint = kit.joint(kind, None, crate, (-3, 0, 3), use_limits=True, use_motor=True, use_spring=True).flotsam.joint
        joint.along_x.mode = joint.about_x.mode = "LIMITED"
    kit.make("water", kit.grid("Pond", 16, 4, (0, 14, 0)))
    kit.add("vortex", (0, 14, 0))
    kit.wind(1)
    car("Car", (7, 0, 0))
    bpy.ops.flotsam.add_point_load()
    wall = kit.box("Wall", (2, 0.3, 1.5), (3, 0, 0.75))
    kit.group(wall, "Paint", lambda points: points[:, 0] > 0)
    kit.fracture(wall, chunks=2, pattern="PAINTED", use_brick_size=True, brick_size=(0.6, 0.3, 0.4))
    kit.fracture(wall, pattern="BRICKS", explode=0.1, colour_level=1, show_bonds=True)
    kit.joint("BALL", None, wall.flotsam.fracture.collection.objects[0], (3, 0, 1))
    kit.fracture(wall)
    wall.flotsam.destruction.reinforcement = 0.01
    wall.flotsam.body.ignore = bpy.data.collections.new("Nothing")
    chunk = wall.flotsam.fracture.collection.objects[0].flotsam.chunk
    chunk.use_hold = chunk.use_removal = True
    kit.add("anchor", (3, 0, 0))
    kit.add("impact", (3, 0, 1), frame=2)
    effects = scene.flotsam.effects
    for switch in ("debris", "dust", "sound", "navigation", "markers"):
        setattr(effects, f"use_{switch}", True)
    scene.flotsam.surface_storage, scene.flotsam.pc2_folder = "PC2", str(folder)
    flood_and_float()
    jelly_and_doll()
    scene.frame_set(1)
    bones.shapes(bpy.context)
    fracture_overlay.shapes(bpy.context)
    joint_overlay.shapes(bpy.context)
    destruction_overlay.bond_lines(scene)
    budget(scene, wall.flotsam.fracture)
    bpy.ops.flotsam.bake()
    kit.select(*scene.objects)
    bpy.ops.flotsam.remove()


@pytest.mark.skipif(not bpy.app.build_options.audaspace, reason="this Blender has no sound")
def test_every_stored_property_is_read(scene, reads, tmp_path):
    use_everything(scene, tmp_path)
    declared = {(group.__name__, each.identifier) for group in groups() for each in stored(group)}
    assert len(declared) > 150
    cursors = {("FlotsamBones", "active_chain"), ("FlotsamBones", "active_part")}  # of lists, which need a window
    assert sorted(declared - reads - cursors) == []


@pytest.mark.parametrize(
    "kind", [ClothSettings, WaterSettings, VehicleSettings, Controls, FractureSettings, Impact, Agent]
)
def test_the_core_uses_every_setting_that_it_is_given(kind):
    """These are filled by name, so being read from the scene shows nothing."""
    nodes = syntax_of(Path("core", kind.__module__.split(".")[2]))
    used = {node.attr for node in nodes if isinstance(node, ast.Attribute)} | literals(nodes)
    assert {field.name for field in dataclasses.fields(kind)} - used == set()


def test_a_panel_names_every_setting_that_is_not_hidden():
    named = literals(syntax_of("addon/ui")) | set(STRESS_LIMITS)
    offered = [each for group in groups() for each in stored(group) if not (each.is_hidden or each.is_readonly)]
    assert {each.identifier for each in offered} - named == set()

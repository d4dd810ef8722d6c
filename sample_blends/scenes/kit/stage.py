"""The ground, the light and the camera."""

import math

import bpy
from mathutils import Vector

from ....addon.blender.materials import node_tree
from .looks import linear, material, paint
from .roles import make
from .shapes import Triple, grid, link

_SKY = ((0.0, "#e9e2d6"), (0.1, "#bfd5ea"), (0.55, "#5f8fcf"))  # by the sine of the height above the horizon


def ground(
    size: float = 400.0, height: float = 0.0, colour: str = "#a39a8a", collider: bool = True, **settings: float
) -> bpy.types.Object:
    floor = paint(grid("Ground", 2, size, (0, 0, height)), material("Ground", colour, roughness=0.9, mottle=0.25))
    return make("collider", floor, **settings) if collider else floor


def daylight(sun_from: Triple = (-0.6, -0.55, 0.6), strength: float = 4.0) -> None:
    """A warm sun under a clear sky."""
    sun = bpy.data.lights.new("Sun", "SUN")
    sun.energy, sun.angle, sun.color = strength, math.radians(2.5), linear("#fff1dc")[:3]
    direction = Vector(sun_from).normalized()
    link("Sun", sun, direction * 20, direction.to_track_quat("Z", "Y").to_euler())
    scene = bpy.context.scene
    scene.world = _sky()
    scene.view_settings.look = "AgX - Medium High Contrast"  # type: ignore[assignment]
    scene.cycles.samples, scene.cycles.max_bounces = 64, 6


def camera(at: Triple, target: Triple, lens: float = 40.0) -> bpy.types.Object:
    """The scene's camera, for a 720p picture. `lens` is in mm."""
    scene, optics = bpy.context.scene, bpy.data.cameras.new("Camera")
    optics.lens, optics.clip_end = lens, 2000.0
    scene.camera = link("Camera", optics, at, (Vector(at) - Vector(target)).to_track_quat("Z", "Y").to_euler())
    scene.render.resolution_x, scene.render.resolution_y = 1280, 720
    for screen in bpy.data.screens:  # so that the file opens on the shot
        for area in screen.areas:
            if area.type == "VIEW_3D":
                view = area.spaces.active.region_3d
                view.view_location, view.view_distance = target, (Vector(at) - Vector(target)).length
                view.view_rotation, view.view_perspective = scene.camera.rotation_euler.to_quaternion(), "CAMERA"
    return scene.camera


def _sky() -> bpy.types.World:
    """A plain gradient: Blender's own sky models differ from one version to the next."""
    world = bpy.data.worlds.new("Sky")
    world.color = linear("#8fa9c4")[:3]
    tree = node_tree(world)
    place, axes, ramp = (tree.nodes.new(f"ShaderNode{kind}") for kind in ("TexCoord", "SeparateXYZ", "ValToRGB"))
    place.location, axes.location, ramp.location = (-750, 300), (-550, 300), (-350, 300)
    stops = ramp.color_ramp.elements
    stops.new(0.5)
    for stop, (height, colour) in zip(stops, _SKY, strict=True):
        stop.position, stop.color = height, linear(colour)
    tree.links.new(place.outputs["Generated"], axes.inputs[0])
    tree.links.new(axes.outputs["Z"], ramp.inputs[0])
    tree.links.new(ramp.outputs["Color"], tree.nodes["Background"].inputs["Color"])
    return world

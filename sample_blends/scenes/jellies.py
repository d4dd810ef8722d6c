"""Jellies tumble down a staircase, and into each other."""

import bpy

from . import kit

STEPS, RISE, TREAD = 6, 0.18, 0.24  # m


def build() -> None:
    kit.timeline(96)
    kit.ground()
    kit.daylight(sun_from=(0.5, -0.6, 0.6))
    steps = [kit.box("Stairs", (TREAD, 1.6, RISE * k), (-TREAD * k, 0, RISE * k / 2)) for k in range(1, STEPS + 1)]
    kit.make("collider", kit.paint(kit.join(*steps), kit.material("Stone", "#d8d2c4", 0.8)))
    top = -TREAD * STEPS
    cube = kit.box("Lime", 0.26, (top + 0.1, -0.4, 1.5), (0.3, 0.5, 0.2))
    cube.modifiers.new("Bevel", "BEVEL").width, cube.modifiers["Bevel"].segments = 0.04, 3
    cube.modifiers.new("Subdivision", "SUBSURF").render_levels = 1
    bpy.ops.mesh.primitive_torus_add(
        major_radius=0.16, minor_radius=0.07, location=(top, 0.35, 1.6), rotation=(1.3, 0, 0)
    )
    jellies = {cube: "#58c322", bpy.context.object: "#f28c0f", kit.ball("Cherry", 0.15, (top - 0.1, 0, 2.0)): "#d4142c"}
    for jelly, colour in jellies.items():
        kit.make(
            "soft", kit.smooth(kit.paint(jelly, kit.material(jelly.name, colour, roughness=0.12)), None), cells=200
        )
        bpy.ops.flotsam.soft_preset(preset="JELLY")
        jelly.flotsam.body.velocity = 0.9, 0, 0
    kit.camera((2.0, -3.6, 1.6), (0, 0, 0.7), lens=34)

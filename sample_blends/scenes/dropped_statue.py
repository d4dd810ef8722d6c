"""A stone bust slips from a hoist and shatters on the ground."""

import math

import bpy

from . import kit


def build() -> None:
    kit.timeline(120)
    kit.ground(friction=0.7)
    base = kit.box("Statue", (0.7, 0.7, 0.18), (0, 0, 0.09))
    stem = kit.cylinder("Stem", 0.26, 0.9, (0, 0, 0.6), sides=20, top_radius=0.16)
    bpy.ops.mesh.primitive_monkey_add(size=0.9, location=(0, 0.03, 1.25))
    statue = kit.smooth(kit.join(base, stem, bpy.context.object))
    kit.paint(statue, kit.material("Marble", "#e8e4da", 0.35, mottle=0.2))
    kit.keyframes(statue, "location", {1: (-1.6, 0, 3.0), 24: (-0.8, 0, 3.4)}, linear=True)
    kit.keyframes(statue, "rotation_euler", {1: (0, 0, 0.3), 24: (0.1, math.radians(25), 0.3)}, linear=True)
    kit.fracture(statue, chunks=160, levels=1, seed=5)
    statue.flotsam.destruction.material = "STONE"
    kit.configure(statue, "rigid", keyframed=True, release_frame=24)

    kit.daylight()
    kit.camera((2.0, -9.5, 2.6), (0.4, 0, 2.3), lens=32)

"""A wrecking ball swings through a brick wall."""

import math

import bpy

from . import kit
from .kit.shapes import link


def build() -> None:
    kit.timeline(144)
    kit.ground(friction=0.8)
    wall = kit.paint(kit.box("Wall", (6, 0.24, 2.4), (0, 0, 1.2)), kit.material("Brick", "#a5563a", 0.9, mottle=0.4))
    kit.configure(wall, "fracture", use_brick_size=True, brick_size=(0.3, 0.24, 0.12))
    kit.fracture(wall, levels=1, pattern="BRICKS", seed=2, pin_base=True)
    wall.flotsam.destruction.material = "BRICK"

    steel = kit.material("Steel", "#3b3d42", roughness=0.45, metallic=1.0)
    ball = kit.smooth(kit.paint(kit.ball("Ball", 0.7, (-0.3, 0, 1.8)), steel))
    cable = kit.paint(kit.cylinder("Cable", 0.025, 6.8, (-0.3, 0, 5.6), sides=8), steel)
    pivot = link("Pivot", None, (-0.3, 0, 9))
    kit.parent(pivot, ball, cable)
    kit.make("collider", ball)
    # The eased keys stand in for a pendulum that the wall has slowed.
    swing = {1: 38, 62: -24, 120: 8}
    kit.keyframes(pivot, "rotation_euler", {frame: (math.radians(angle), 0, 0) for frame, angle in swing.items()})
    bpy.context.scene.frame_set(1)

    bpy.context.scene.flotsam.effects.use_debris = True
    kit.daylight()
    kit.camera((6, -8.5, 2.6), (-0.3, -1.2, 1.3), lens=38)

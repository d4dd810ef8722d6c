"""A towel is wrung between two turning rods, and unwound again."""

import math

import bpy
import numpy as np

from . import kit

LENGTH, WIDTH, HEIGHT = 1.0, 0.5, 0.8  # m
TURNS = 1.25  # of each end
SLACK = 0.15  # m by which each end moves in


def build() -> None:
    kit.timeline(144)
    kit.ground(collider=False)
    towel = kit.grid("Towel", (71, 36), (LENGTH, WIDTH), (0, 0, HEIGHT))
    kit.paint(towel, kit.material("Terry", "#f2efe6", roughness=0.9, sheen=0.5))
    kit.paint(towel, kit.material("Stripe", "#2a66a8", roughness=0.9, sheen=0.5), kit.stripes(1, WIDTH / 7))
    ends = kit.group(kit.smooth(towel, None), "Ends", lambda x: np.abs(x[:, 0]) > LENGTH / 2 - 1e-3)
    for side, name in ((-1, "Left"), (1, "Right")):
        _hold(towel, side, name)
    kit.make("cloth", towel, pin_group=ends)
    towel.modifiers.new("Subdivision", "SUBSURF").render_levels = 1

    kit.daylight()
    kit.camera((0.35, -1.45, 1.3), (0, 0, HEIGHT - 0.05))


def _hold(towel: bpy.types.Object, side: int, name: str) -> None:
    """A rod that turns, with one end of the towel hooked to it."""
    outside, inside = ((side * (LENGTH / 2 + 0.01 - slack), 0, HEIGHT) for slack in (0, SLACK))
    rod = kit.cylinder(f"{name} Rod", 0.014, WIDTH + 0.08, outside)
    kit.smooth(kit.paint(kit.reshape(rod, lambda x: x[:, [1, 2, 0]]), kit.material("Wood", "#6b4426")))
    hook = towel.modifiers.new(f"{name} Hook", "HOOK")
    bpy.context.view_layer.update()
    hook.vertex_group = kit.group(towel, name, lambda x: side * x[:, 0] > LENGTH / 2 - 1e-3)
    hook.object = rod
    kit.keyframes(rod, "location", {1: outside, 30: inside, 120: inside, 144: outside})
    wrung = (side * TURNS * math.tau, 0, 0)
    kit.keyframes(rod, "rotation_euler", {1: (0, 0, 0), 72: wrung, 84: wrung, 144: (0, 0, 0)})

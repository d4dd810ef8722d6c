"""A truck tows a tank over a rope bridge, until the bridge snaps."""

import itertools
import math

import bpy
import numpy as np

from . import kit
from .kit.cars import trailer, truck

_SPAN, _SAG, _PLANKS, _WIDTH, _DEPTH = 22.0, 0.9, 30, 3.2, 9.0  # m


def build() -> None:
    kit.timeline(192)
    kit.ground(height=-_DEPTH, colour="#8a7f6a")
    rock = kit.material("Rock", "#a08c70", 0.95, mottle=0.5)
    near, far = (kit.box("Cliff", (14, 30, _DEPTH), (0, side * (_SPAN / 2 + 15), -_DEPTH / 2)) for side in (1, -1))
    kit.make("collider", kit.paint(near, rock), kit.paint(far, rock), friction=0.8)

    along = np.linspace(1, -1, _PLANKS + 1)
    knots = np.c_[0 * along, along * _SPAN / 2, _SAG * (along**2 - 1) - 0.06]
    planks = [near, *(_plank(start, end) for start, end in itertools.pairwise(knots)), far]
    for number, knot in enumerate(knots):
        strength = 3.9e5 if number == _PLANKS // 2 + 3 else 0  # one frayed place
        hinge = {"use_spring": True, "stiffness": 2e4, "damping": 2e3, "break_force": strength}
        kit.joint("HINGE", planks[number], planks[number + 1], knot, (1, 0, 0), **hinge)

    lorry = truck("Truck", (0, _SPAN / 2 + 5, 0), control="DRIVER", speed=3.5, velocity=(0, -3.5, 0), mass=4000)
    kit.select(lorry, trailer("Tank", (0, _SPAN / 2 + 7.9, 0.75), mass=2000, velocity=(0, -3.5, 0)))
    bpy.ops.flotsam.add_joint()

    kit.daylight((0.7, -0.3, 0.6))
    kit.camera((30, -5, 2), (0, 2, -2.8), lens=34)


def _plank(start: np.ndarray, end: np.ndarray) -> bpy.types.Object:
    """With its length of each rope, and of each handrail."""
    length, tilt = math.dist(start, end), math.atan2(start[2] - end[2], start[1] - end[1])
    hemp, lying = kit.material("Rope", "#c9b184", 0.9), (math.pi / 2, 0, 0)
    parts = [kit.paint(kit.box("Plank", (_WIDTH, 0.9 * length, 0.12)), kit.material("Planks", "#6d4a2b", mottle=0.3))]
    for x in (-_WIDTH / 2, _WIDTH / 2):
        parts.append(kit.paint(kit.cylinder("Rope", 0.06, length, (x, 0, 0), lying, sides=6), hemp))
        parts.append(kit.paint(kit.cylinder("Hanger", 0.02, 0.9, (x, 0, 0.45), sides=6), hemp))
        parts.append(kit.paint(kit.cylinder("Rail", 0.035, 0.85 * length, (x, 0, 0.9), lying, sides=6), hemp))
    plank = kit.join(*parts)
    plank.location, plank.rotation_euler = (start + end) / 2, (tilt, 0, 0)
    return kit.make("rigid", plank, density=600, friction=0.9)

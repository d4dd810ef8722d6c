"""A flag in a gusty wind, which bakes to a loop."""

import math

import bpy
import numpy as np

from . import kit

WIDTH, HEIGHT, POLE = 1.8, 1.2, 4.0


def build() -> None:
    kit.timeline(120)
    bpy.context.scene.flotsam.loop = True
    kit.ground(collider=False)
    metal = kit.material("Pole", "#d9dadc", roughness=0.35, metallic=0.6)
    pole = kit.join(kit.cylinder("Pole", 0.03, POLE, (0, 0, POLE / 2)), kit.ball("Knob", 0.06, (0, 0, POLE + 0.04)))
    kit.smooth(kit.paint(pole, metal))

    flag = kit.grid("Flag", (61, 41), (WIDTH, HEIGHT), (WIDTH / 2 + 0.035, 0, POLE - 0.7), (math.pi / 2, 0, 0))
    kit.paint(flag, kit.material("Flag Blue", "#1b4f9c", sheen=0.3))
    kit.paint(flag, kit.material("Flag White", "#f2efe6", sheen=0.3), lambda x: _off_the_cross(x) < 0.15)
    kit.paint(flag, kit.material("Flag Red", "#c8322b", sheen=0.3), lambda x: _off_the_cross(x) < 0.09)
    hoist = kit.group(kit.smooth(flag, None), "Hoist", lambda x: x[:, 0] < 0.001 - WIDTH / 2)
    kit.make("cloth", flag, pin_group=hoist, area_density=0.11, warm_up=1.0)

    kit.wind(7.0, towards=(1, 0.15, 0), at=(-2, 0, POLE - 0.7)).field.noise = 1.0
    kit.daylight()
    kit.camera((2.0, -4.4, 2.5), (0.8, 0, POLE - 0.75))


def _off_the_cross(centres: np.ndarray) -> np.ndarray:
    return np.abs(centres[:, :2] - (-0.3, 0)).min(axis=1)

"""Crates circle a whirlpool that opens in calm water."""

import bpy
import numpy as np

from . import kit
from .kit.waters import open_water


def build() -> None:
    kit.timeline(240)
    kit.daylight(sun_from=(-0.7, 0.45, 0.55))
    open_water("Water", (161, 161), (17, 17), depth=6, foam_life=4)
    vortex = kit.add("vortex", (0, 0, 0), radius=1.5)
    kit.keyframes(vortex.flotsam.vortex, "speed", {1: 0.8, 72: 2.6})
    for number in range(8):
        distance, angle = 2.0 + 0.4 * number, 2.4 * number
        crate = _crate((distance * np.cos(angle), distance * np.sin(angle), 0), (0, 0, 1.7 * number))
        kit.make("rigid", crate, density=350)
    kit.camera((0, -9.5, 6.2), (0, -0.3, -0.4), lens=40)


def _crate(at: tuple[float, ...], rotation: tuple[float, ...]) -> bpy.types.Object:
    crate = kit.paint(kit.box("Crate", (0.7, 0.55, 0.36), at, rotation), kit.material("Planks", "#c29258", mottle=0.4))
    battens = [kit.box("Battens", (0.07, 0.58, 0.39), (x, 0, 0)) for x in (-0.24, 0.24)]
    kit.paint(kit.join(*battens), kit.material("Battens", "#6e4a28")).parent = crate
    return crate

"""A swell comes in from the sea, steepens, breaks, throws spray off a rock and runs up the sand."""

import bpy
import numpy as np

from ...addon.blender.materials import Shader
from . import kit
from .kit.waters import sculpted


def _beach(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.asarray(np.maximum(0.07 * (x - 14 + 2 * np.sin(y / 7)), -3.2))


def build() -> None:
    kit.timeline(240)
    bpy.context.scene.flotsam.start_frame = -300  # the waves need that long to come in
    kit.daylight(sun_from=(0.3, -0.7, 0.5))
    sand = kit.make("collider", kit.smooth(kit.paint(sculpted(kit.grid("Beach", 161, 120), _beach), _sand())))
    sea = kit.make(
        "water", kit.grid("Sea", (211, 181), (70, 60), (-8, 0, 0)), model="FLOW", fetch=60_000, bed_friction=0.015
    )
    sea.data.uv_layers.remove(sea.data.uv_layers[0])
    kit.wind(11.0, towards=(1, 0.15, 0), at=(-45, 0, 3))
    stone = kit.material("Rock", "#4d4843", roughness=0.6, mottle=0.6)
    for size, at in (((1.6, 2.2, 2.2), (2, 1, -0.6)), ((1.0, 1.1, 1.3), (4, -2, -0.5))):
        kit.make("collider", kit.paint(kit.ball("Rock", size, at, detail=2), stone))
    kit.select(sea, sand)
    bpy.ops.flotsam.mark_wet_ground()
    kit.camera((30, -14, 9), (11, 0, 0), lens=38)


def _sand() -> bpy.types.Material:
    shader = Shader("Sand")
    wet, dry = shader.attribute("wet"), (0.62, 0.5, 0.33, 1)
    colour = shader.out("ShaderNodeMix", {0: wet, "A": dry, "B": (0.25, 0.18, 0.1, 1)}, data_type="RGBA")
    return shader.finish({"Base Color": colour, "Roughness": shader.math("MULTIPLY_ADD", wet, -0.65, 0.95)}, dry)

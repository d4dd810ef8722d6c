"""Two squares are sewn together, blown up into a cushion, and dropped."""

import numpy as np

from . import kit
from .kit.sewing import stitch

COUNT, SIZE = 33, 0.6


def build() -> None:
    kit.timeline(72)
    kit.ground()
    cushion = kit.join(kit.grid("Cushion", COUNT, SIZE, (0, 0, 0.6)), kit.grid("Back", COUNT, SIZE, (0, 0, 0.56)))
    rim = np.flatnonzero(np.abs(kit.points(cushion)[: COUNT**2, :2]).max(axis=1) > SIZE / 2 - 1e-4)
    stitch(cushion, np.c_[rim, rim + COUNT**2])
    cushion.rotation_euler = 0.5, 0.2, 0.3
    kit.paint(cushion, kit.material("Mustard", "#d99a1f", sheen=0.5))
    kit.paint(cushion, kit.material("Cream", "#f3ead3", sheen=0.5), kit.stripes(0, 4 * SIZE / (COUNT - 1)))
    kit.make("cloth", kit.smooth(cushion, None), area_density=0.4, pressure=40.0, fitting_time=0.3)

    kit.daylight()
    kit.camera((1.2, -1.5, 0.85), (0, 0, 0.3))

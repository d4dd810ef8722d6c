"""A charge cracks a dam, and the reservoir bursts it and runs through a village, taking crates and a boat along."""

import numpy as np

from . import kit
from .kit.waters import hull, sculpted

DAM, LEVEL = -14.0, 4.0  # m: along X, and the height of the reservoir
HOUSES = ((-1, 4, 0.1), (3, -4.5, -0.2), (10, 2.5, 0.3), (15, -5, 0.0), (21, 4, -0.15))  # x, y and turn


def _valley(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    sides = np.maximum(abs(y) - np.interp(x, [DAM + 2, 0], [5, 9]), 0)
    return np.asarray(9 * np.tanh(sides / 8) * (1 + 0.12 * np.sin(x / 3.5)) + 9 * np.tanh(np.maximum(-30 - x, 0) / 8))


def build() -> None:
    kit.timeline(216)
    kit.daylight(sun_from=(0.4, -0.6, 0.6))
    ground = sculpted(kit.grid("Valley", 141, 140), _valley)
    kit.make("collider", kit.smooth(kit.paint(ground, kit.material("Grass", "#66713a", roughness=1.0, mottle=0.6))))
    water = sculpted(kit.grid("Water", (211, 97), (70, 32)), lambda x, y: np.where(x < DAM - 0.2, LEVEL, -0.05))
    kit.make("water", water, model="FLOW", foam=0.2, foam_life=1.5)

    dam = kit.paint(kit.box("Dam", (1.4, 19, 4.6), (DAM, 0, 2.3)), kit.material("Concrete", "#a8a398", 0.9, mottle=0.4))
    kit.fracture(dam, chunks=160, pin_base=True)
    for y in (-2, 1.5):
        kit.add("impact", (DAM - 0.7, y, 1.8), frame=14, radius_min=2.4, radius_max=3.4)

    plaster, tiles = kit.material("Plaster", "#e4dac4", 0.9), kit.material("Tiles", "#9c4a30", 0.8, mottle=0.4)
    for x, y, turn in HOUSES:
        walls = kit.paint(kit.box("House", (4.4, 3.4, 3), (x, y, 1.5), (0, 0, turn)), plaster)
        roof = kit.paint(kit.box("Roof", (4.3, 2.5, 2.5), (x, y, 3), (np.pi / 4, 0, turn)), tiles)
        kit.make("collider", kit.join(walls, roof))
    wood = kit.material("Wood", "#a87a45", mottle=0.4)
    for x, y in ((-7, -1), (-5, 1.5), (-3, -3), (2, 0), (6, -1)):
        kit.make("rigid", kit.paint(kit.box("Crate", 0.8, (x, y, 0.4), (0, 0, x)), wood), density=300)
    boat = kit.smooth(kit.paint(hull("Boat"), kit.material("Hull", "#c8452d", 0.4)))
    boat.location = DAM - 6, 0.5, LEVEL
    kit.make("boat", boat)
    kit.camera((20, -13, 13), (-6, 0.5, 0.5), lens=32)

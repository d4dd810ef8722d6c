"""An off-roader takes a ramp, lands on rough ground, and brakes to a halt."""

import numpy as np

from . import kit
from .kit.cars import car

LIP, LIP_HEIGHT = -26.0, 1.3  # m


def build() -> None:
    kit.timeline(180)
    kit.daylight()
    kit.ground(height=-0.3, colour="#a8946f")
    terrain = kit.reshape(kit.grid("Rough Ground", (61, 281), (24, 112)), _roughened)
    kit.make("collider", kit.smooth(kit.paint(terrain, kit.material("Dirt", "#9c7f55", 0.95, mottle=0.45)), None))
    corners = [(x, y, z) for x in (-2, 2) for y, z in ((LIP + 7, 0), (LIP, LIP_HEIGHT), (LIP, 0))]
    ramp = kit.mesh("Ramp", corners, [(0, 1, 4, 3), (1, 2, 5, 4), (2, 0, 3, 5), (0, 2, 1), (3, 4, 5)])
    kit.make("collider", kit.paint(ramp, kit.material("Planks", "#6d4a2b", mottle=0.3)))

    line = kit.path("Line", [(0, 5, 0), (0, -40, 0), (0, -100, 0)])
    body = car("Off-Roader", colour="#e0a020", preset="OFF_ROADER", control="DRIVER", path=line, velocity=(0, -6, 0))
    kit.keyframes(body.flotsam.vehicle, "speed", {1: 15, 100: 15, 130: 0})

    camera = kit.camera((11, -10, 2), (0, 0, 0.8), lens=42)
    kit.keyframes(camera, "location", {1: (10, -9, 1.6), 70: (11, -36, 1.8), 150: (9, -78, 2.2)})
    camera.constraints.new("TRACK_TO").target = body


def _roughened(points: np.ndarray) -> np.ndarray:
    """Level up to the ramp, a sum of random waves beyond it, and sunk into the plain at its edges."""
    x, y = points[:, 0], points[:, 1] - 46
    random = np.random.default_rng(4)
    waves = zip(random.normal(0, 1.1, (24, 2)), random.uniform(0, 2 * np.pi, 24), strict=True)
    height = sum(0.03 * np.sin(x * kx + y * ky + phase) for (kx, ky), phase in waves)
    edge = np.clip(np.maximum(abs(x) - 9, abs(points[:, 1]) - 53) / 3, 0, 1)
    return np.c_[x, y, height * np.clip((LIP - 1 - y) / 5, 0, 1) - 0.5 * edge**2]

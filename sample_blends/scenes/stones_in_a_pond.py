"""Stones are thrown into a round pond with an island. Their rings spread, come back from the shore and rock a log."""

import bpy
import numpy as np

from . import kit

RADIUS, ISLAND = 3.2, 0.55  # m
# Where each stone starts, and its velocity. The higher it is thrown, the later it lands.
THROWS = (((-1.5, -4.5, 1.0), (0.2, 5.0, 2.0)), ((1.4, -4.6, 1.0), (0.15, 1.8, 8.5)), ((-4.5, 1.0, 1), (0.9, 0.1, 16)))


def build() -> None:
    kit.timeline(170)
    kit.daylight(sun_from=(-0.75, 0.5, 0.5))
    pond = _ring("Pond", np.linspace(ISLAND, RADIUS, 72), 0.0, 300)
    kit.make("water", pond, depth=0.8, border="WALL", calming_time=30, foam=0.6, foam_life=1.0)

    stone = kit.material("Stone", "#8f887b", roughness=0.9, mottle=0.5)
    kerb = _ring("Kerb", RADIUS + np.array([-0.02, -0.02, 0.3, 0.3]), np.array([-0.8, 0.14, 0.14, 0.05]), 64)
    lawn = _ring("Lawn", np.array([RADIUS + 0.3, 200]), 0.05, 64)
    kit.smooth(kit.paint(kerb, stone))
    kit.paint(lawn, kit.material("Grass", "#55702f", roughness=1.0, mottle=0.5))
    kit.smooth(kit.paint(kit.ball("Island", (0.68, 0.64, 0.45), (0, 0, -0.12)), stone))

    for at, velocity in THROWS:
        thrown = kit.smooth(kit.paint(kit.ball("Stone", (0.2, 0.17, 0.13), at, detail=2), stone))
        kit.make("rigid", thrown, density=2600, velocity=velocity)
    log = kit.cylinder("Log", 0.1, 0.9, (0.3, -1.8, 0), (np.pi / 2, 0, 0.9), sides=14)
    kit.make("rigid", kit.smooth(kit.paint(log, kit.material("Bark", "#6b4a2b", mottle=0.5))), density=500)
    kit.camera((0.4, -6.3, 1.9), (0, -0.6, 0), lens=36)


def _ring(name: str, radii: np.ndarray, heights: np.ndarray | float, spokes: int) -> bpy.types.Object:
    """Turns a profile about the Z axis."""
    angles = np.arange(spokes)[:, None] * 2 * np.pi / spokes
    points = np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), axis=-1)
    here = np.arange(spokes * len(radii)).reshape(spokes, -1)
    after = np.roll(here, -1, axis=0)
    faces = np.stack([here[:, :-1], here[:, 1:], after[:, 1:], after[:, :-1]], axis=-1)
    return kit.mesh(name, points.reshape(-1, 3), faces.reshape(-1, 4).tolist())

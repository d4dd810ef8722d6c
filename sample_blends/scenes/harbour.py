"""A car with a pennant breaks through a harbour wall, and the rubble splashes down and rocks a sailing boat."""

import math

import bpy
import numpy as np

from . import kit
from .kit.cars import ROOF, car
from .kit.houses import house

QUAY = 1.3  # m above the water; its edge runs along the X axis, with the land at +Y
RUN_UP = 26.0  # m
SPEED = 17.0  # m/s
WALL = 0.12  # m: half a brick. In a thicker one the loose bricks, which never crush, can jam around the car


def build() -> None:
    kit.timeline(250)
    kit.daylight(sun_from=(0.75, -0.45, 0.5))
    _quay()
    _town()
    _water()
    _wall()
    _car()
    _sailing_boat(at=(-4.4, -6.0, 0), heading=math.radians(-75))
    effects = bpy.context.scene.flotsam.effects
    effects.use_debris = effects.use_dust = True
    kit.wind(3.0, towards=(-0.35, 1, 0), at=(0, -20, 4))
    camera = kit.camera((9, -11.5, 3.6), (-1.7, -2.6, 2.1), lens=30)
    kit.keyframes(camera, "location", {1: (9.5, -11.9, 3.7), 250: (8.3, -10.9, 3.5)})


def _quay() -> None:
    stone = kit.material("Quay", "#8d867a", 0.9, mottle=0.45)
    kit.make("collider", kit.paint(kit.box("Quay", (160, 80, QUAY + 4), (0, 40, QUAY / 2 - 2)), stone), friction=0.9)
    timber = kit.material("Timber", "#4a3624", mottle=0.4)
    piles = [kit.cylinder("Piles", 0.16, 2.4, (x, -0.17, 0.35), sides=10) for x in (-19, -15, -11, -7, 7, 11, 15)]
    kit.smooth(kit.paint(kit.join(*piles), timber))


def _town() -> None:
    """Warehouses, with a gap for the road."""
    for number, x in enumerate((-76, -68, -60, -52, -44, -36, -28, -20, -12, 9, 17)):
        house(number, (x, 15 + number % 2, QUAY))


def _water() -> None:
    width, reach = 44.0, 24.0
    pond = kit.grid("Harbour", (34, 19), (width, reach), (-4, 0.5 - reach / 2, 0))
    finer = pond.modifiers.new("Subdivision", "SUBSURF")
    finer.subdivision_type, finer.levels, finer.render_levels = "SIMPLE", 3, 3
    kit.make("water", pond, depth=3.5, fetch=150, spray=0.35)
    # Around the simulated patch the sea is flat.
    left, right, far = -4 - width / 2, -4 + width / 2, 0.5 - reach
    inner = [(left, 1), (left, far), (right, far), (right, 1)]
    outer = [(-900, 1), (-900, -900), (900, -900), (900, 1)]
    sea = kit.mesh("Sea", [(x, y, 0) for x, y in inner + outer], [(i, i + 4, i + 5, i + 1) for i in range(3)])
    kit.paint(sea, pond.data.materials[0])


def _wall() -> None:
    brick = kit.material("Brick", "#a9745c", 0.9, mottle=0.45)
    wall = kit.paint(kit.box("Harbour Wall", (8, WALL, 1.8), (0, 0.3, QUAY + 0.9)), brick)
    wall.flotsam.fracture.inner_material = kit.material("Broken Brick", "#c49a7c", 0.95, mottle=0.5)
    kit.fracture(wall, chunks=640, levels=1, pattern="BRICKS", seed=3, pin_base=True)
    wall.flotsam.destruction.material = "BRICK"
    for side in (-1, 1):
        kit.paint(kit.box("Wall Beyond", (75, WALL, 1.8), (side * 42, 0.3, QUAY + 0.9)), brick)
        kit.add("anchor", (side * 4, 0.3, QUAY + 0.9)).scale = 0.4, 0.4, 1
        pier = kit.box("Pier", (0.5, 0.5, 2.1), (side * 4.26, 0.3, QUAY + 1.05))
        kit.paint(pier, kit.material("Coping", "#cfc6b4", mottle=0.3))


def _car() -> None:
    body = car("Car", (0, RUN_UP, QUAY), colour="#f0b21c", mass=3000, velocity=(0, -SPEED, 0), throttle=0.5)
    foot = np.array([0.55, RUN_UP + 1.3, QUAY + 0.33 + ROOF])
    mast = kit.paint(kit.cylinder("Aerial", 0.012, 1.5, foot + (0, 0, 0.75), sides=6), kit.material("Alloy", "#d9dcdf"))
    pennant = kit.grid("Pennant", (22, 9), (1.1, 0.42), foot + (0, 0.58, 1.27), (math.pi / 2, 0, math.pi / 2))
    kit.reshape(
        pennant, lambda points: points * np.c_[np.ones(len(points)), 0.58 - 0.76 * points[:, :1], points[:, :1]]
    )
    kit.smooth(kit.paint(pennant, kit.material("Pennant", "#d42a1e", sheen=0.3)), None)
    kit.parent(body, mast, pennant)
    hoist = kit.group(pennant, "Hoist", lambda points: points[:, 0] < -0.54)
    kit.make("cloth", pennant, pin_group=hoist, velocity=(0, -SPEED, 0))


def _sailing_boat(at: tuple[float, float, float], heading: float) -> None:
    hull = _hull()
    spruce = kit.material("Spruce", "#b98a4e", 0.4)
    mast = kit.paint(kit.cylinder("Mast", 0.045, 5.2, (0.75, 0, 2.9), sides=10, top_radius=0.025), spruce)
    boom = kit.paint(kit.cylinder("Boom", 0.03, 2.6, (-0.55, 0, 1.0), (0, math.pi / 2, 0), sides=8), spruce)
    sail = kit.grid("Sail", (17, 29), 1.0)
    kit.reshape(sail, _cut_sail)
    kit.paint(sail, kit.material("Sailcloth", "#f4efe2", sheen=0.2))
    kit.smooth(
        kit.paint(sail, kit.material("Pennant", "#d42a1e"), lambda centres: abs(centres[:, 2] - 4.05) < 0.22), None
    )
    spars = kit.group(sail, "Spars", lambda points: (points[:, 0] > 0.669) | (points[:, 2] < 1.081))
    kit.parent(hull, kit.smooth(kit.join(mast, boom)), sail)
    hull.location, hull.rotation_euler.z = at, heading
    kit.make("rigid", hull, density=330)
    kit.make("cloth", sail, pin_group=spars, self_collision=False)


def _cut_sail(square: np.ndarray) -> np.ndarray:
    """A triangle between the mast and the boom, with some belly."""
    aft, up = square[:, 0] + 0.5, square[:, 1] + 0.5
    chord = 2.45 * (1 - 0.93 * up**1.25)
    belly = 0.16 * chord * np.sin(np.pi * 0.8 * aft) * np.sin(np.pi * up) ** 0.7
    return np.c_[0.67 - aft * chord, belly, 1.08 + 4.3 * up]


def _hull() -> bpy.types.Object:
    """Decked, with its bow along +X."""
    along, around = np.linspace(0, 1, 15), np.linspace(0, np.pi, 13)
    beam, sheer = 0.92 * np.sin(np.pi * (0.27 + 0.72 * along)) ** 0.7, 0.4 + 0.2 * along**2
    draught = 0.28 * (1 - along**5)
    rings = [
        (
            4.4 * (x - 0.5) - 0.35 * x**3 * math.sin(angle),
            half * math.cos(angle),
            top - (top + depth) * math.sin(angle) ** 0.6,
        )
        for x, half, top, depth in zip(along, beam, sheer, draught, strict=True)
        for angle in around.clip(0, np.pi - 1e-9)
    ]
    count = len(around)
    skin = [
        (ring + i, ring + count + i, ring + count + (i + 1) % count, ring + (i + 1) % count)
        for ring in range(0, len(rings) - count, count)
        for i in range(count)
    ]
    ends = [range(count), range(len(rings) - 1, len(rings) - count - 1, -1)]
    hull = kit.paint(kit.mesh("Boat", rings, [*skin, *ends]), kit.material("Hull", "#1f4f86", 0.3))
    kit.paint(
        hull, kit.material("Deck", "#c9a56e", 0.6), lambda centres: (abs(centres[:, 1]) < 1e-3) & (centres[:, 2] > 0.39)
    )
    return kit.smooth(hull)

"""A surge bursts a reinforced wall and carries off a truck and its trailer, while a figure in a cape runs from it."""

import math

import bpy
import numpy as np

from . import kit
from .kit.cars import trailer, truck
from .kit.figure import doll
from .kit.houses import house
from .kit.running import cape, run, wear
from .kit.waters import hull, sculpted

FRAMES = 250
WALL, HEIGHT, SPAN = 0.0, 3.6, 14.0  # m: the wall runs along X, with the river at +Y and the street at -Y
RIVER, SURGE = 1.8, 4.8  # m above the street
ROAD = -4.5  # m along Y: where the truck drives past the wall
STREET = 8.0  # m from its middle to the houses
JOG, SPRINT = 2.4, 5.3  # m/s


def build() -> None:
    kit.timeline(FRAMES)
    kit.daylight(sun_from=(0.14, -0.6, 0.62))
    kit.wind(3.0, towards=(1, 0, 0), at=(-20, -8, 4))
    _town()
    _river()
    _wall()
    _traffic()
    _flotsam()
    rig = _runner()
    kit.parent(rig, kit.camera((1.6, -12.2, 2.5), (-0.7, 0, 1.15), lens=31))


def _town() -> None:
    paving = kit.material("Paving", "#8d867a", 0.9, mottle=0.45)
    kit.make("collider", kit.paint(kit.grid("Street", 2, 400), paving), friction=0.6)
    for side in (-1, 1):
        for number, y in enumerate(np.arange(-13, -70, -7.7)):
            front = house(2 * number + side, (side * STREET, y, 0), -side * math.pi / 2)
            kit.make("collider", front)
        for y in (-4.9, 4.2, 11.9, 19.6):
            kit.make("collider", house(round(y) + side, (side * 12.5, y, 0), -side * math.pi / 2))


def _river() -> None:
    def surface(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.where(y > WALL + 0.3, RIVER + (SURGE - RIVER) * (1 + np.tanh((y - 8) / 1.5)) / 2, -0.05)

    water = kit.reshape(kit.grid("River", (105, 305), (26, 76)), lambda points: points - (0, 22.1, 0))
    water.data.uv_layers.remove(water.data.uv_layers[0])  # the material needs none, and they would double the file
    kit.make(
        "water",
        sculpted(water, surface),
        model="FLOW",
        bed_friction=0.025,
        foam=0.055,
        foam_life=1.2,
        spray=0.5,
        swell=0,
    )


def _wall() -> None:
    concrete = kit.material("Concrete", "#b3ada0", 0.9, mottle=0.4)
    wall = kit.paint(kit.box("Flood Wall", (SPAN, 0.35, HEIGHT), (0, WALL, HEIGHT / 2)), concrete)
    kit.fracture(wall, chunks=140, levels=1, seed=2, pin_base=True)
    # It is old and rotten: a sound wall of this size would bend, but not burst.
    kit.configure(wall, "destruction", material="REINFORCED", reinforcement=0.001, strength=0.06)
    for side in (-1, 1):
        pier = kit.box("Pier", (1.4, 1.0, 4.2), (side * (SPAN / 2 - 0.5), WALL - 0.71, 2.1))
        kit.make("collider", kit.paint(pier, concrete))
        beyond = kit.box("Embankment", (80, 1.2, 5.6), (side * (SPAN / 2 + 40.15), WALL - 0.2, 2.8))
        kit.make("collider", kit.paint(beyond, kit.material("Brick", "#a9745c", 0.9, mottle=0.45)))


def _traffic() -> None:
    east, speed = math.pi / 2, 1.8
    start = np.array([-0.5, ROAD, 0])
    rolling = {"heading": east, "velocity": (speed, 0, 0)}
    lorry = truck("Truck", start, "#f0b21c", control="DRIVER", speed=speed, mass=2200, **rolling)
    kit.keyframes(lorry.flotsam.vehicle, "speed", {30: speed, 48: 0})
    kit.select(lorry, trailer("Tank", start + (-2.9, 0, 0.75), "#e08a1c", mass=900, **rolling))
    bpy.ops.flotsam.add_joint()


def _flotsam() -> None:
    wood = kit.material("Wood", "#a87a45", mottle=0.4)
    for x, y in ((4.5, -9), (5.4, -9.6), (-6, -8), (-6.5, -17), (5, -24)):
        kit.make("rigid", kit.paint(kit.box("Crate", 0.8, (x, y, 0.4), (0, 0, x)), wood), density=250)
    boat = kit.smooth(kit.paint(hull("Boat"), kit.material("Hull", "#b8322a", 0.4)))
    boat.location = -1, 3, RIVER
    kit.make("boat", boat)


def _runner() -> bpy.types.Object:
    rig, body = doll()
    kit.paint(body, kit.material("Suit", "#1d3557", 0.7), lambda centres: centres[:, 2] < 1.47)
    kit.make("collider", body, friction=0.3)
    wear(rig, cape((21, 29), 1.2), "#c4201a", JOG).flotsam.cloth.area_density = 0.7
    kit.select(rig)
    bpy.ops.flotsam.make_bone_chain(root="Ponytail 0")
    rig.location = -1.2, -6.8, 0
    run(rig, FRAMES, 15, np.interp(np.arange(FRAMES + 1), [45, 75], [JOG, SPRINT]))
    return rig

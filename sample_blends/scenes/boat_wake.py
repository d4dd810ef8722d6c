"""An open boat, keyframed along a curve, leaves a wake and a trail of foam in a light breeze, and rocks a buoy."""

import bpy
import numpy as np

from . import kit
from .kit import waters
from .kit.shapes import link
from .kit.waters import open_water

LAST = 200


def build() -> None:
    kit.timeline(LAST)
    kit.daylight(sun_from=(-0.3, -0.7, 0.5))
    open_water("Lake", (225, 121), (28, 15), depth=10, calming_time=25, fetch=150, swell=0.6)
    kit.wind(3.0, towards=(1, 0.4, 0), at=(-16, 0, 2))

    boat = kit.make("collider", _boat())
    frames = range(1, LAST + 10, 8)
    angles = {frame: -0.42 + 0.8 * frame / LAST for frame in frames}  # on a circle of 28 m, at 2.7 m/s
    places = {frame: (28 * np.sin(angle), 27 - 28 * np.cos(angle), 0) for frame, angle in angles.items()}
    kit.keyframes(boat, "location", places, linear=True)
    kit.keyframes(boat, "rotation_euler", {frame: (0, -0.04, angle) for frame, angle in angles.items()}, linear=True)

    buoy = kit.smooth(kit.paint(kit.ball("Buoy", (0.3, 0.3, 0.2), (0.5, -3.2, 0.05)), kit.material("Buoy", "#ff5a1f")))
    kit.make("rigid", buoy, density=300)
    camera = kit.camera((-2, -10, 7), (0, 0, 0), lens=32)
    kit.keyframes(camera, "location", {1: (-2, -4, 3), LAST: (17, -3, 3.6)})
    follow = camera.constraints.new("TRACK_TO")
    follow.target = link("Behind the Boat", None, (-3, 0, 0))
    follow.target.parent = boat


def _boat() -> bpy.types.Object:
    hull = waters.hull("Boat")
    kit.smooth(kit.paint(hull, kit.material("Hull", "#e8e2d4", roughness=0.35)))
    wood = kit.material("Thwarts", "#9a6232", mottle=0.3)
    seats = [
        kit.paint(kit.box("Thwart", (0.26, width, 0.04), (x, 0, 0.2)), wood) for x, width in ((-1, 1.04), (0.1, 1.0))
    ]
    motor = kit.paint(kit.box("Motor", (0.3, 0.22, 0.3), (-1.6, 0, 0.42)), kit.material("Motor", "#23272b", 0.3))
    kit.parent(hull, *seats, motor)
    return hull

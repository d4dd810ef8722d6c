import numpy as np
from flotsam.core.rigid.joints.setup import End, Joint
from flotsam.core.rigid.setup import Piece
from flotsam.core.scene.collider import Collider
from rigid_scenes import ball, box, cylinder_mesh, floor, period, play, start, turn
from scipy.spatial.transform import Rotation

from . import known_answer

QUALITY = (1, 2, 4), "Quality"
CELLS = (1, 10, 100), "cells along the slope"


def downhill(shape, degrees, seconds, fps, cells=1):
    """In each frame, how far a body that is half a metre high has gone down a slope with friction 0.5."""
    slope, level = Rotation.from_rotvec([0, np.radians(degrees), 0]), floor(20, cells)
    body = shape(slope.apply([0, 0, 0.25]), orientation=turn(*slope.as_rotvec()), air_drag=0)
    world = start([body], [Collider("slope", slope.apply(level.vertices), level.triangles)], fps=fps)
    return slope.inv().apply(play(world, seconds * fps)[:, 0])[:, 0]


def acceleration(shape, degrees, fps, cells=1):
    return np.diff(downhill(shape, degrees, 2, fps, cells)[fps :: fps // 2], 2).item() / 0.5**2


def block(at, **settings):
    return box((1, 1, 0.5), at, **settings)


@known_answer(
    "Incline, holding", "μ = 0.5, 26°: creep in 10 s from the start, against 10 mm", 0, "mm", *CELLS, scale=10
)
def holds(n, fps):
    return 1000 * np.ptp(downhill(block, 26, 10, fps, n))


@known_answer("Incline, sliding", "μ = 0.5, 35°", 1.6088, "m/s²", *CELLS)
def slides(n, fps):
    return acceleration(block, 35, fps, n)


@known_answer("Rolling ball", "20°, rolling resistance 0.02: 5/7 g (sin θ − 0.02 cos θ)", 2.2649, "m/s²", *CELLS)
def rolls(n, fps):
    return acceleration(lambda at, **settings: ball(0.25, at, **settings), 20, fps, n)


@known_answer("Rolling cylinder", "20°, no resistance: ⅔ g sin θ", 2.2368, "m/s²", (24, 32, 64), "sides")
def cylinder(n, fps):
    vertices, triangles = cylinder_mesh(0.25, 0.5, n)
    lying = vertices[:, [0, 2, 1]], triangles[:, ::-1]
    return acceleration(lambda at, **settings: Piece("cylinder", *lying, at, rolling_resistance=0, **settings), 20, fps)


@known_answer("Hinged rod", "1 m, about its end: period", 1.6382, "s", *QUALITY)
def hinged_rod(n, fps):
    rod = box((0.01, 0.01, 1), (-0.5 * np.sin(0.05), 0, -0.5 * np.cos(0.05)), orientation=turn(0, 0.05, 0))
    hinge = Joint("hinge", "HINGE", End(), End(0), orientation=tuple(turn(np.pi / 2, 0, 0)))
    return period(play(start([rod], joints=(hinge,), fps=fps, quality=n), 8 * fps)[:, 0, 0], fps)


@known_answer("Bounce", "restitution 0.5, from 2 m: height regained", 0.5, "m", *QUALITY)
def bounce(n, fps):
    world = start([box(0.2, (0, 0, 2.1), restitution=0.5, air_drag=0)], [floor()], fps=fps, quality=n)
    flight = play(world, round(1.15 * fps))[round(0.75 * fps) :, 0, 2] - 0.1
    a, b, c = np.polyfit(np.arange(len(flight)), flight, 2)
    return c - b * b / (4 * a)

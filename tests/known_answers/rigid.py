import numpy as np
from flotsam.core.rigid.joints.setup import End, Joint
from flotsam.core.rigid.setup import Piece
from flotsam.core.scene.collider import Collider
from rigid_scenes import ball, box, cylinder_mesh, floor, period, play, start, turn
from scipy.spatial.transform import Rotation

from . import known_answer


def downhill(shape, degrees):
    """The acceleration of a body, half a metre high, let go on a slope with friction 0.5."""
    slope, level = Rotation.from_rotvec([0, np.radians(degrees), 0]), floor()
    body = shape(slope.apply([0, 0, 0.25]), orientation=turn(*slope.as_rotvec()))
    world = start([body], [Collider("slope", slope.apply(level.vertices), level.triangles)])
    way = slope.inv().apply(play(world, 48)[:, 0])[:, 0]
    return (way[48] - 2 * way[30] + way[12]) / 0.75**2


def block(at, **settings):
    return box((1, 1, 0.5), at, **settings)


@known_answer("Incline, holding", "μ = 0.5, 26°", 0.0, "m/s²", 0.001)
def holds():
    return downhill(block, 26)


@known_answer("Incline, sliding", "μ = 0.5, 35°", 1.609, "m/s²", 0.01)
def slides():
    return downhill(block, 35)


@known_answer("Rolling ball", "20°, rolling resistance 0.02: 5/7 g (sin θ − 0.02 cos θ)", 2.265, "m/s²", 0.02)
def rolls():
    return downhill(lambda at, **settings: ball(0.25, at, **settings), 20)


@known_answer("Rolling cylinder", "20°, no resistance: ⅔ g sin θ", 2.237, "m/s²", 0.01)
def cylinder():
    vertices, triangles = cylinder_mesh(0.25, 0.5)
    lying = vertices[:, [0, 2, 1]], triangles[:, ::-1]
    return downhill(lambda at, **settings: Piece("cylinder", *lying, at, rolling_resistance=0, **settings), 20)


@known_answer("Hinged rod", "1 m, about its end: period", 1.638, "s", 0.003)
def hinged_rod():
    rod = box((0.01, 0.01, 1), (-0.5 * np.sin(0.05), 0, -0.5 * np.cos(0.05)), orientation=turn(0, 0.05, 0))
    hinge = Joint("hinge", "HINGE", End(), End(0), orientation=tuple(turn(np.pi / 2, 0, 0)))
    return period(play(start([rod], joints=(hinge,)), 192)[:, 0, 0], 24)


@known_answer("Bounce", "restitution 0.5, height ratio", 0.25, "", 0.005)
def bounce():
    heights = play(start([box(0.2, (0, 0, 2.1), restitution=0.5)], [floor()], fps=72), 90)[:, 0, 2] - 0.1
    return heights[50:].max() / heights[0]

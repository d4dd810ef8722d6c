import numpy as np
from flotsam.core.scene.collider import Collider
from rigid_scenes import ball, box, floor, play, start, turn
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


@known_answer("Bounce", "restitution 0.5, height ratio", 0.25, "", 0.005)
def bounce():
    heights = play(start([box(0.2, (0, 0, 2.1), restitution=0.5)], [floor()], fps=72), 90)[:, 0, 2] - 0.1
    return heights[50:].max() / heights[0]

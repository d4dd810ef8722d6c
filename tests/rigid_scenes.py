"""Small scenes of rigid bodies, built without Blender."""

import numpy as np
from flotsam.core.domain import Inputs
from flotsam.core.rigid.setup import Piece, RigidSetup
from flotsam.core.scene.collider import Collider
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

WEIGHTLESS = Inputs(gravity=np.zeros(3))


def convex(points):
    hull = ConvexHull(points)
    corners = hull.points[hull.simplices]
    area = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    outward = (area * hull.equations[:, :3]).sum(axis=1, keepdims=True) > 0
    return hull.points, np.where(outward, hull.simplices, hull.simplices[:, ::-1])


def box_mesh(size):
    return convex((np.indices((2, 2, 2)).reshape(3, -1).T - 0.5) * size)


def box(size, at, **settings):
    return Piece("box", *box_mesh(size), at, **settings)


def ball(radius, at, **settings):
    height, around = np.linspace(-1, 1, 401)[1::2], np.arange(200) * np.pi * (3 - 5**0.5)
    ring = np.sqrt(1 - height**2)
    return Piece("ball", *convex(radius * np.c_[ring * np.cos(around), ring * np.sin(around), height]), at, **settings)


def rock(rng, size, at, **settings):
    return Piece("rock", *convex(rng.uniform(-size / 2, size / 2, (16, 3))), at, **settings)


def turn(*vector):
    return Rotation.from_rotvec(vector).as_quat(scalar_first=True)


def grid(size=100.0, cells=1, height=lambda x, y: 0 * x):
    x, y = (np.indices((cells + 1, cells + 1)).reshape(2, -1) / cells - 0.5) * size
    first = np.arange((cells + 1) ** 2).reshape(cells + 1, -1)[:-1, :-1].reshape(-1, 1)
    triangles = np.concatenate([first + [0, cells + 1, cells + 2], first + [0, cells + 2, 1]])
    return np.c_[x, y, height(x, y)], triangles


def floor(size=100.0, cells=1, **settings):
    return Collider("floor", *grid(size, cells), **settings)


def start(pieces, colliders=(), inputs=None, fps=24, **settings):
    return World(Setup({"rigid": RigidSetup(tuple(pieces), **settings)}, tuple(colliders), 1 / fps), inputs)


def play(world, frames, inputs=lambda frame: None, key="position"):
    """(frames + 1, pieces, ...), beginning with the present frame."""
    seen = [world.frame["rigid"][key]]
    seen += [world.step(inputs(world.frames_stepped + 1))["rigid"][key] for _ in range(frames)]
    return np.array(seen, float)


def heap(count, lift=0.0):
    """Rocks in a column, about to fall."""
    rng, side = np.random.default_rng(1), max(2, round(count ** (1 / 3) * 0.8))
    places = [(i % side - side / 2, i // side % side - side / 2, i // side**2 + 0.6) for i in range(count)]
    return [rock(rng, 0.4, 0.4 * np.array(place) + (0, 0, lift)) for place in places]


def cup(at, **settings):
    """8 cm wide and 10 cm high, with a 5 mm wall, standing on its origin."""
    outline = np.array([(0, 0), (0.04, 0), (0.04, 0.1), (0.035, 0.1), (0.035, 0.005), (0, 0.005)])
    around = np.arange(16) * np.pi / 8
    vertices = np.array([(r * np.cos(a), r * np.sin(a), z) for r, z in outline for a in around])
    here = np.arange(80)
    beside = here // 16 * 16 + (here + 1) % 16
    triangles = np.concatenate([np.c_[here, beside, beside + 16], np.c_[here, beside + 16, here + 16]])
    return Piece("cup", vertices, triangles, at, **settings)


def momenta(world):
    """Linear and angular, about the origin, of all the bodies."""
    rigid = world.domains["rigid"]
    bodies = type(rigid.bodies)(*(array[: rigid.body_count] for array in rigid.bodies))
    linear = bodies.mass[:, None] * bodies.velocity
    own = np.linalg.solve(bodies.inverse_inertia, bodies.spin[:, :, None])[:, :, 0]
    return np.concatenate([linear.sum(axis=0), (own + np.cross(bodies.centre, linear)).sum(axis=0)])


def cylinder_mesh(radius, height, sides=32):
    around = np.arange(sides) * 2 * np.pi / sides
    return convex(np.array([(radius * np.cos(a), radius * np.sin(a), z * height) for z in (-0.5, 0.5) for a in around]))


def period(values, fps):
    up = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    return np.diff(up - values[up] / (values[up + 1] - values[up])).mean() / fps

"""Small cloths for the tests, made without Blender."""

import numpy as np
from flotsam.core.cloth.settings import ClothSettings
from flotsam.core.cloth.setup import Cloth, ClothSetup
from flotsam.core.compute.jit import kernel
from flotsam.core.compute.vec import load3
from flotsam.core.deformable.constraints.distance import make_distances, project_distances
from flotsam.core.deformable.particles import derive_velocity, drift, make_particles
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from scipy.spatial import Delaunay


def cloth_of(points, faces=(), loose=(), pinned=None, name="cloth", **settings):
    """`faces` is a list of vertex lists. `pinned` maps the points to their pin weights."""
    points = np.array(points, float)
    sizes = np.array([len(face) for face in faces], int)
    corners = np.concatenate([np.empty(0, int), *faces]).astype(int)
    starts = np.append(0, np.cumsum(sizes))
    following = np.arange(len(corners)) + 1
    following[starts[1:] - 1] = starts[:-1]
    edges = np.unique(np.sort(np.c_[corners, corners[following]], axis=1), axis=0)
    face = np.repeat(np.arange(len(sizes)), sizes - 2)
    second = np.arange(len(face)) + 2 * face + 1
    return Cloth(
        name=name,
        positions=points,
        edges=np.concatenate([edges, np.reshape(loose, (-1, 2))]).astype(int),
        corners=corners,
        face_starts=starts,
        triangles=corners[np.c_[starts[face], second, second + 1]],
        triangle_faces=face,
        pin_weights=np.zeros(len(points)) if pinned is None else pinned(points).astype(float),
        settings=ClothSettings(**{"self_collision": False, **settings}),
    )


def quads(counts, size):
    """The points and faces of a level grid around the origin."""
    (nx, ny), (width, depth) = np.broadcast_to(counts, 2), np.broadcast_to(size, 2)
    x, y = np.meshgrid(np.linspace(-width / 2, width / 2, nx), np.linspace(-depth / 2, depth / 2, ny))
    first = np.arange(nx * ny).reshape(ny, nx)[:-1, :-1].ravel()
    return np.c_[x.ravel(), y.ravel(), np.zeros(x.size)], np.c_[first, first + 1, first + nx + 1, first + nx]


def irregular(counts, size):
    """The same sheet in uneven triangles."""
    points, _ = quads(counts, size)
    inner = (np.abs(points[:, :2]) < np.asarray(size) / 2 - 1e-9).all(axis=1)
    cell = points[1, 0] - points[0, 0]
    points[inner, :2] += np.random.default_rng(1).uniform(-0.3, 0.3, (inner.sum(), 2)) * cell
    return points, Delaunay(points[:, :2]).simplices


def rope(points, **settings):
    return cloth_of(points, loose=np.c_[: len(points) - 1, 1 : len(points)], **settings)


def hung_sheet(count=20, size=2.0, mesh=quads, **settings):
    return cloth_of(*mesh(count, size), pinned=lambda x: x[:, 1] > size / 2 - 1e-6, **settings)


def world_of(*cloths, inputs=None, colliders=(), fps=24):
    return World(Setup({"cloth": ClothSetup(cloths)}, tuple(colliders), 1 / fps), inputs)


def island_of(world):
    (island,) = world.domains["cloth"].islands
    return island


def film(world, frames, inputs=lambda frame: None, key="positions/0"):
    """The positions now, and after each of so many frames."""
    seen = [world.frame["cloth"][key]]
    seen += [world.step(inputs(frame + 1))["cloth"][key] for frame in range(frames)]
    return np.array(seen, float)


def strains(cloth, frames):
    a, b = cloth.edges.T
    return (
        np.linalg.norm(frames[:, a] - frames[:, b], axis=2)
        / np.linalg.norm(cloth.positions[a] - cloth.positions[b], axis=1)
        - 1
    )


def stretch(cloth, frames):
    """The 99th percentile of strain, in the worst frame."""
    return np.percentile(strains(cloth, frames), 99, axis=1).max()


def disc(radius, rings):
    """Nearly equilateral triangles: ring k has 6 k points, and the rim comes last."""
    ring = np.repeat(np.arange(1, rings + 1), 6 * np.arange(1, rings + 1))
    angle = np.concatenate([np.arange(6 * k) * np.pi / (3 * k) + 2.4 * k for k in range(1, rings + 1)])
    points = np.r_[[(0, 0, 0)], np.c_[np.cos(angle), np.sin(angle), 0 * angle] * ring[:, None] * radius / rings]
    return points, Delaunay(points[:, :2]).simplices


def cantilever_angle(cells, mesh=quads, fps=24, **settings):
    """The droop in degrees of 0.2 m of strip, by default with a bending length of 0.1 m."""
    cell = 0.2 / cells
    points, faces = mesh((cells + 3, cells // 2 + 1), (0.2 + 2 * cell, 0.1))
    points[:, 0] += 0.1 - cell
    strip = cloth_of(
        points, faces, pinned=lambda x: x[:, 0] < 1e-6, **{"bending_length": 0.1, "air_drag": 5.0, **settings}
    )
    x, _, z = film(world_of(strip, fps=fps), 2 * fps)[fps:, points[:, 0] > 0.1999].mean(axis=(0, 1))
    return np.degrees(np.arctan2(-z, x))


@kernel
def _substep(particles, distances, h, gravity):
    drift(particles, h, load3(gravity, 0), 0.0)
    project_distances(particles.rows, distances, h)
    derive_velocity(particles, h)


def run_net(points, inverse_mass, h, steps, compliance=0.0, velocity=(0, 0, 0), gravity=(0, 0, 0)):
    """Bare particles, each 1 m from the next. Returns their positions after every substep."""
    points = np.array(points, float)
    particles = make_particles(points, inverse_mass)
    particles.velocity[:, :3] = velocity
    distances = make_distances(np.c_[: len(points) - 1, 1 : len(points)], 1.0, compliance, points)
    seen = []
    for _ in range(steps):
        _substep(particles, distances, h, np.array([gravity], float))
        seen.append(particles.rows[: len(points), :3].astype(float))
    return np.array(seen)

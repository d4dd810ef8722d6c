"""Colliders for the tests of cloth contact, and a count of crossings that owes nothing to the solver."""

import numpy as np
from cloth_scenes import cloth_of, quads
from flotsam.core.geometry.crossings import crossing_pairs
from flotsam.core.scene.collider import Collider
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation


def placed(points, at=(0, 0, 0), turn=(0, 0, 0)):
    return Rotation.from_rotvec(turn).apply(points) + at


def sheet(counts, size, at=(0, 0, 0), turn=(0, 0, 0), mesh=quads, **settings):
    points, faces = mesh(counts, size)
    return cloth_of(placed(points, at, turn), faces, **{"self_collision": True, **settings})


def hull(points):
    """Points and outward triangles."""
    found = ConvexHull(points)
    corners = points[found.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    outward = (normals * found.equations[:, :3]).sum(axis=1) > 0
    return points, np.where(outward[:, None], found.simplices, found.simplices[:, ::-1])


def sphere(radius, at=(0, 0, 0), count=300):
    steps = np.arange(count) + 0.5
    z, angle = 1 - 2 * steps / count, steps * np.pi * (3 - 5**0.5)
    return hull(radius * np.c_[np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z] + at)


def ball(radius, at, count=300, **settings):
    return Collider("ball", *sphere(radius, at, count), **settings)


def plate(size=20.0, at=(0, 0, 0), turn=(0, 0, 0), **settings):
    points, _ = quads(2, size)
    return Collider("plate", placed(points, at, turn), np.array([[0, 1, 3], [0, 3, 2]]), **settings)


def positions(world):
    return [world.frame["cloth"][f"positions/{number}"] for number in range(len(world.setup.domains["cloth"].cloths))]


def crossings(world):
    """Within and between the cloths, and with the colliders."""
    meshes = [
        (x, cloth.triangles) for x, cloth in zip(positions(world), world.setup.domains["cloth"].cloths, strict=True)
    ]
    subjects = sum(len(triangles) for _, triangles in meshes)
    meshes.append((world.colliders.mesh.end, world.colliders.mesh.triangles))
    starts = np.cumsum([0, *(len(points) for points, _ in meshes)])
    triangles = np.concatenate([each + start for (_, each), start in zip(meshes, starts, strict=False)])
    return len(crossing_pairs(np.concatenate([points for points, _ in meshes]), triangles, subjects))

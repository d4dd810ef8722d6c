"""A few convex hulls that follow a mesh.

The part that fits worst is cut in two by a plane until all fit. The misfit is the air that a hull adds, measured from
the surface along its normal. In a hole it is held against the width of the hole, and elsewhere against the mesh's size.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from .edges import edge_numbers
from .holes import HoleWalls, hole_walls
from .surface import area_vectors, coincident, cone_volumes, norms, sample_surface, unit, winding_number

_SAMPLES = 96
_SHEET_OPENING = 0.04  # an open mesh that leaves more of its hull uncovered is a vessel, not a solid with a flaw
_SHEET_THICKNESS = 0.01  # of the mesh's size
_HOLE_FIT = 0.03  # of its width: how far a hull may stand into a hole. A round one then has ten sides or more
_NARROWEST_HOLE = 0.01  # of the mesh's size
_SMALL = 256  # vertices, up to which testing each against each face is quicker than making a hull
_SALT = np.random.default_rng(0).integers(1, 1 << 62, _SMALL) | 1


@dataclass(frozen=True)
class _Part:
    corners: np.ndarray  # (n, 3, 3): the surface within the part
    walls: np.ndarray  # (m, 4): the cuts around it; inside, normal · x + offset <= 0
    points: np.ndarray  # of its hull
    samples: np.ndarray
    normals: np.ndarray  # at the samples
    gaps: np.ndarray  # m of air over each sample
    area: float
    holes: HoleWalls
    blockage: np.ndarray  # for each of those, the fraction of its width that the hull fills

    @property
    def misfit(self) -> float:
        return self.area * float(np.mean(self.gaps**2))

    @property
    def hole_misfit(self) -> float:
        return float(self.holes.areas @ (self.blockage**2 * (self.blockage > _HOLE_FIT)))


def convex_parts(
    vertices: np.ndarray, triangles: np.ndarray, most: int = 32, tolerance: float = 0.02, more_for_holes: int = 0
) -> list[np.ndarray]:
    """The points, (k, 3), of each hull. Sheets and flat meshes get a little thickness.

    Cutting ends at `most` hulls, or when none stands off the surface by more than `tolerance` times the mesh's size.
    Up to `more_for_holes` further cuts then keep holes and sockets open that are too small for that tolerance.
    """
    vertices, triangles = np.asarray(vertices, float), np.asarray(triangles).reshape(-1, 3)
    if not len(triangles) or _is_small_and_convex(vertices, triangles):
        return [vertices]
    middle = vertices[triangles[:, 0]].mean(axis=0)
    corners = vertices[triangles] - middle
    size = float(norms(np.ptp(corners.reshape(-1, 3), axis=0)))
    if not norms(area_vectors(corners)).sum() > 1e-12 * size**2:
        return [vertices]
    if cone_volumes(corners).sum() < 0:
        corners = corners[:, ::-1]
    thickness = _SHEET_THICKNESS * size if _is_sheet(vertices, triangles, size) else 0.0

    widths = _NARROWEST_HOLE * size, tolerance * size / _HOLE_FIT
    holes = hole_walls(corners if more_for_holes and not thickness else corners[:0], *widths)
    parts = [_part(corners, np.empty((0, 4)), holes, thickness, size)]
    done: list[_Part] = []
    while parts and len(parts) + len(done) < most:
        worst = parts.pop(int(np.argmax([part.misfit for part in parts])))
        fits = np.quantile(worst.gaps, 0.97) <= tolerance * size + thickness
        halves = [] if fits else _halves(worst, _best_plane(worst, thickness / 2, 1e-6 * size), thickness, size)
        parts += halves
        done += [] if halves else [worst]
    parts, done = done + parts, []
    for _ in range(more_for_holes):
        misfits = [part.hole_misfit for part in parts]
        if not any(misfits):
            break
        worst = parts.pop(int(np.argmax(misfits)))
        halves = _halves(worst, _plane_through_hole(worst), thickness, size)
        parts += halves
        done += [] if halves else [worst]
    return [(part.points if thickness else _with_buried_corners(part, corners)) + middle for part in done + parts]


def _is_small_and_convex(vertices: np.ndarray, triangles: np.ndarray) -> bool:
    if len(vertices) > _SMALL:
        return False
    salt = _SALT[triangles]
    if np.bitwise_xor.reduce(salt * salt[:, [1, 2, 0]], axis=None):  # in a closed mesh each edge cancels its twin
        return False
    points = vertices - vertices.sum(axis=0) / len(vertices)
    corners = points[triangles]
    normals = area_vectors(corners)
    heights = np.einsum("ij,ij->i", normals, corners[:, 0])
    reach = (points @ (normals * np.sign(heights)[:, None]).T).max(axis=0)
    heights = np.abs(heights)
    slack = 1e-4 * heights.max()
    return bool(slack > 0 and (reach <= 1.002 * heights + slack).all())


def _is_sheet(vertices: np.ndarray, triangles: np.ndarray, size: float) -> bool:
    corners = vertices[triangles] - vertices[triangles[0, 0]]
    if (edge_numbers(triangles)[1] != 1).all():
        return bool(abs(cone_volumes(corners).sum()) < 1e-9 * size**3)
    edges, counts = edge_numbers(coincident(vertices, 1e-6 * size)[triangles])
    if (counts != 1).all():
        return False
    # No loop spans more than a circle of its length does, and a gaping one spans about that.
    rim = norms(corners - corners[:, [1, 2, 0]]).ravel()[counts[edges] == 1].sum()
    area = norms(area_vectors(corners)).sum()
    if rim**2 / (4 * np.pi) < _SHEET_OPENING * area:
        return False
    samples, chosen = sample_surface(corners, 24)
    behind = samples - 1e-4 * size * unit(area_vectors(corners[chosen]))
    ahead = 2 * samples - behind
    wrapped = [
        max(abs(winding_number(corners, a)), abs(winding_number(corners, b)))
        for a, b in zip(behind, ahead, strict=True)
    ]
    return bool(np.mean(np.minimum(wrapped, 1)) < 1 - _SHEET_OPENING)


def _part(corners: np.ndarray, walls: np.ndarray, holes: HoleWalls, thickness: float, size: float) -> _Part:
    vectors = area_vectors(corners)
    samples, chosen = sample_surface(corners, _SAMPLES)
    normals = unit(vectors[chosen])
    hull = _hull(corners.reshape(-1, 3), vectors, thickness, size)
    if thickness:  # a sheet has air on both sides
        samples, normals = np.concatenate([samples[::2]] * 2), np.concatenate([normals[::2], -normals[::2]])
    gaps, area = _air_over(samples, normals, hull), float(norms(vectors).sum())
    if len(walls):
        holes = holes.where((holes.points - 1e-5 * size * holes.normals) @ walls[-1, :3] + walls[-1, 3] < 0)
    blockage = np.minimum(_air_over(holes.points, holes.normals, hull) / holes.widths, 1)
    return _Part(corners, walls, hull.points[hull.vertices], samples, normals, gaps, area, holes, blockage)


def _air_over(samples: np.ndarray, normals: np.ndarray, hull: ConvexHull) -> np.ndarray:
    depths = -(samples @ hull.equations[:, :3].T + hull.equations[:, 3])
    slopes = normals @ hull.equations[:, :3].T
    return np.where(slopes > 1e-3, depths / np.maximum(slopes, 1e-3), np.inf).min(axis=1)


def _hull(points: np.ndarray, vectors: np.ndarray, thickness: float, size: float) -> ConvexHull:
    across = np.linalg.eigh(vectors.T @ unit(vectors))[1][:, 2]
    missing = max(thickness, 1e-4 * size) - np.ptp(points @ across)
    if missing > 0:
        points = np.concatenate([points + across * missing / 2, points - across * missing / 2])
    try:
        return ConvexHull(points)
    except QhullError:
        return ConvexHull(points, qhull_options="QJ")


def _halves(part: _Part, plane: np.ndarray, thickness: float, size: float) -> list[_Part]:
    sides = [(_clip(part.corners, wall, 1e-6 * size), wall) for wall in (plane, -plane)]
    if any(norms(area_vectors(corners)).sum() < 1e-4 * part.area for corners, _ in sides):
        return []
    return [_part(corners, np.vstack([part.walls, wall]), part.holes, thickness, size) for corners, wall in sides]


def _best_plane(part: _Part, peel: float, slack: float) -> np.ndarray:
    """Tries planes across the principal axes and along the faces with most air over them, `peel` in front."""
    samples, normals = part.samples, part.normals
    axes = np.linalg.eigh(np.cov(samples.T))[1].T
    along = samples @ axes.T
    places = along.min(axis=0) + np.array([[0.5], [0.3], [0.7]]) * np.ptp(along, axis=0)
    deepest = np.argsort(-part.gaps, kind="stable")[: max(1, int((part.gaps > 0.3 * part.gaps.max()).sum()))]
    deepest = deepest[:: -(-len(deepest) // 8)]
    across = np.concatenate([normals[deepest], np.tile(axes, (3, 1))])
    offsets = np.concatenate([np.einsum("ij,ij->i", normals[deepest], samples[deepest]) + peel, places.ravel()])

    # A side is convex when nothing of it juts out in front of any of its faces. That takes no hull to measure.
    heights = samples @ normals.T
    jutting = np.maximum(heights - heights.diagonal() - slack, 0).astype(np.float32)
    above = across @ (samples - 2 * slack * normals).T > offsets[:, None]
    cost = np.zeros(len(across))
    for side in (above, ~above):
        worst = (jutting * side[:, :, None]).max(axis=1)
        cost += np.where(side.any(axis=1), (worst**2 * side).sum(axis=1), np.inf)
    best = int(np.argmin(cost))
    return np.append(across[best], -offsets[best])


def _plane_through_hole(part: _Part) -> np.ndarray:
    """Halves the arc of wall that is most blocked, along the axis of its hole.

    A socket first has its floor cut off, and a flat wall is cut along.
    """
    holes, worst = part.holes, int(part.blockage.argmax())
    is_near = norms(holes.points - holes.points[worst]) < 2 * holes.widths[worst]
    arc = holes.where(is_near & (part.blockage > min(0.1, part.blockage[worst] / 2)))
    middle = int((arc.normals @ (arc.areas @ arc.normals)).argmax())
    point, across = arc.points[middle], arc.normals[middle]
    cosines = holes.normals @ across
    turns = holes.normals - np.outer(cosines, across)
    is_hollow = np.einsum("ij,ij->i", turns, holes.points - point) < 0
    turns = turns[is_near & is_hollow & (cosines > 0.7) & (cosines < 1 - 1e-6)]
    if not len(turns):
        return np.append(across, -across @ point)
    normal, across = across, np.linalg.eigh(turns.T @ turns)[1][:, 2]
    axis, radius = np.cross(normal, across), arc.widths[middle] / 2
    offsets = part.corners.mean(axis=1) - point - radius * normal
    facing = unit(area_vectors(part.corners)) @ axis
    is_floor = (norms(np.cross(offsets, axis)) < 0.8 * radius) & (facing * (offsets @ axis) < 0) & (abs(facing) > 0.5)
    if is_floor.any():
        axis *= np.sign(facing[is_floor][0])
        return np.append(axis, -(part.corners[is_floor & (facing * facing[is_floor][0] > 0)] @ axis).max())
    return np.append(across, -across @ point)


def _clip(corners: np.ndarray, wall: np.ndarray, slack: float) -> np.ndarray:
    """What lies behind the wall. A face in the wall goes with the matter behind it."""
    heights = corners @ wall[:3] + wall[3]
    heights[np.abs(heights) < slack] = 0
    low, high = heights.min(axis=1), heights.max(axis=1)
    whole = (high <= 0) & ((low < 0) | (area_vectors(corners) @ wall[:3] > 0))
    crossed = np.flatnonzero((low < 0) & (high > 0))
    behind = heights[crossed] < 0
    tip_stays = behind.sum(axis=1) == 1
    order = (np.argmax(behind == tip_stays[:, None], axis=1)[:, None] + np.arange(3)) % 3
    (a, b, c), (ha, hb, hc) = (each[crossed[:, None], order].swapaxes(0, 1) for each in (corners, heights[..., None]))
    ab, ac = a + (b - a) * ha / (ha - hb), a + (c - a) * ha / (ha - hc)
    tips, left, right = (np.stack(each, axis=1) for each in ((a, ab, ac), (ab, b, c), (ab, c, ac)))
    return np.concatenate([corners[whole], tips[tip_stays], left[~tip_stays], right[~tip_stays]])


def _with_buried_corners(part: _Part, whole: np.ndarray) -> np.ndarray:
    """Where three cuts meet inside the solid there is a corner that no piece of surface marks."""
    if len(part.walls) < 3:
        return part.points
    triples = part.walls[list(combinations(range(len(part.walls)), 3))]
    triples = triples[np.abs(np.linalg.det(triples[:, :, :3])) > 1e-6]
    meets = np.linalg.solve(triples[:, :, :3], -triples[:, :, 3:])[:, :, 0]
    slack = 1e-9 * np.abs(part.points).max()
    meets = meets[(meets @ part.walls[:, :3].T + part.walls[:, 3] <= slack).all(axis=1)]
    inward = part.points.mean(axis=0)
    return np.vstack([part.points, *(p for p in meets if winding_number(whole, p + 1e-3 * (inward - p)) > 0.5)])

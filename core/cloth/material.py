"""Turns a material into the stiffness of links and hinges, so that it behaves the same on any mesh."""

from typing import NamedTuple

import numpy as np

from ..geometry.edges import edge_keys, half_edges, next_corner, spans
from ..geometry.surface import norms
from .fabric import SKEW, Fabric
from .net import Net
from .tuning import DAMPING_LAG, SLIVER_AREA, TRIANGLE_FACTOR, YARN_FIRMNESS

STANDARD_GRAVITY = 9.81  # m/s²: a bending length is measured on Earth
EDGE, DIAGONAL, ROPE = range(3)

_FLAT = np.radians(2)  # a marked edge that is modelled with more keeps its side


class Links(NamedTuple):
    ends: np.ndarray  # (k, 2) particles
    vertices: np.ndarray  # (k, 2) of the fabric
    rest: np.ndarray  # (k,) m
    stiffness: np.ndarray  # (k,) N/m
    kinds: np.ndarray  # (k,) EDGE, DIAGONAL or ROPE, in that order
    is_yarn: np.ndarray  # (k,) bool: an edge of cloth with only quads beside it


class Folds(NamedTuple):
    particles: np.ndarray  # (h, 4): the two ends of the hinge, then the tips of its two wings
    rest_angle: np.ndarray  # (h,) rad
    stiffness: np.ndarray  # (h,) N m/rad


def make_links(fabric: Fabric, net: Net) -> Links:
    """An edge has Y (A₁ + A₂) / l². Each of a quad's two diagonals has 2 G A / l², for the shear modulus G."""
    halves, count = half_edges(fabric.triangles), len(net.edges) - len(net.ropes)
    owner = fabric.owner[halves[:, 0]]
    diagonals = net.hinges[_inside_quad(fabric, net)]
    modulus = fabric.setting("stretch_stiffness")[owner].astype(float)
    modulus[diagonals] = 2 * fabric.setting("shear_stiffness")[owner[diagonals]]
    modulus = sheet_modulus(fabric, modulus, halves)
    area = np.maximum(np.repeat(fabric.areas, 3), SLIVER_AREA * fabric.spacing[owner] ** 2)
    energy = np.bincount(net.edge_of, modulus * area, count)
    rest = np.bincount(net.edge_of, fabric.sides, count) / np.maximum(np.bincount(net.edge_of), 1)
    kinds = np.full(count, EDGE)
    kinds[net.edge_of[diagonals[:, 0]]] = DIAGONAL

    tips = next_corner(diagonals, 2)
    tips = tips[net.triangles.ravel()[tips[:, 0]] != net.triangles.ravel()[tips[:, 1]]]
    rope_rest = fabric.lengths(fabric.ropes)
    rope_energy = rope_rest * _along_ropes(
        fabric, fabric.ropes[:, 0], fabric.setting("stretch_stiffness"), fabric.stiffening
    )
    ends = np.concatenate([net.edges, net.triangles.ravel()[tips]])
    vertices = np.concatenate([halves[net.first_halves], fabric.ropes, fabric.triangles.ravel()[tips]])
    rest = np.concatenate([rest, rope_rest, norms(spans(fabric.corners, tips))])
    energy = np.concatenate([energy, rope_energy, energy[net.edge_of[next_corner(tips[:, 0])]]])
    kinds = np.concatenate([kinds, np.full(len(rope_rest), ROPE), np.full(len(tips), DIAGONAL)])
    is_woven = np.repeat(fabric.in_quad, 3) & ~fabric.is_soft[owner]
    is_yarn = (kinds == EDGE) & (np.bincount(net.edge_of[~is_woven], minlength=len(kinds)) == 0)
    order = np.argsort(kinds, kind="stable")
    return Links._make(each.take(order, axis=0) for each in (ends, vertices, rest, energy / rest**2, kinds, is_yarn))


def sheet_modulus(fabric: Fabric, modulus: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """In N/m, as painted, between the vertices of each row.

    No sheet resists bending without resisting stretch. Hinges would rather grow its faces than bend them.
    """
    least = _mean_of_ends(fabric.bending, vertices) ** 3
    least *= (2 * _rigidity(fabric) / fabric.spacing**2)[fabric.owner[vertices[:, 0]]]
    return np.asarray(np.maximum(_mean_of_ends(fabric.stiffening, vertices) * modulus, least))


def make_folds(fabric: Fabric, net: Net, held: np.ndarray) -> Folds:
    """A hinge has B |e|² / (A₁ + A₂), which is exact for equilateral triangles bent into a cylinder.

    It is made exact for quads too, however they are split. The wings of an edge are then the two neighbours of one of
    its ends, so that it measures curvature across the edge and no twist; the diagonal measures twist, at half weight.
    """
    inside = _inside_quad(fabric, net)
    corners, is_seam = _hinge_corners(fabric, net, inside)
    particles, vertices = net.triangles.ravel()[corners], fabric.triangles.ravel()[corners]
    edge, to_left, to_right = (spans(fabric.cut, vertices[[0, tip]].T) for tip in (1, 2, 3))
    left, right, length = np.cross(edge, to_left), np.cross(to_right, edge), norms(edge)
    modelled = np.arctan2(-_dot(left, to_right) * length, _dot(left, right))
    angle = np.where(is_seam | fabric.is_flat[corners[0] // 3], 0, modelled)
    if len(fabric.folds):
        is_marked = np.isin(edge_keys(*particles[:2]), edge_keys(*net.of_vertex[fabric.folds].T))
        given = fabric.setting("fold_angle")[fabric.owner[vertices[0]]]
        ridge = np.where(corners[0] == net.hinges[:, 0], 1, -1)  # the sign of a fold that points out of the front
        given = np.where(np.abs(modelled) > _FLAT, np.copysign(given, modelled), given * ridge)
        angle = np.where(is_marked, np.where(given == 0, modelled, given), angle)

    owner, areas = fabric.owner[vertices[0]], [fabric.areas[half // 3] for half in net.hinges.T]
    area = np.maximum(areas[0] + areas[1], SLIVER_AREA * fabric.spacing[owner] ** 2)
    stiffness = _rigidity(fabric)[owner] * _mean_of_ends(fabric.bending, vertices[:2].T) ** 3 * length**2 / area
    stiffness[inside] /= 2
    stiffness[~fabric.in_quad[net.hinges.T // 3].any(axis=0)] *= TRIANGLE_FACTOR
    stiffness[held[particles].sum(axis=0) == 3] *= 2  # at a clamp, the bend spans half a cell
    sound = (np.minimum(*areas) > 1e-3 * length**2) & (particles[2] != particles[3]) & (stiffness > 0)
    return Folds(particles.compress(sound, axis=1).T, angle[sound], stiffness[sound])


def _hinge_corners(fabric: Fabric, net: Net, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(4, h): the corners at each hinge's root, its other end and its two tips. Also whether it lies on a seam."""
    particle, vertex = net.triangles.ravel(), fabric.triangles.ravel()
    ahead, behind = (next_corner(np.arange(len(vertex)), steps) for steps in (1, 2))
    across = np.full(len(vertex), -1)  # for a quad's diagonal, the corner that faces it in the quad's other triangle
    across[net.hinges[inside]] = behind[net.hinges[inside][:, ::-1]]

    first = net.hinges[:, 0]
    heights = (fabric.rest @ SKEW)[vertex]
    root = particle[np.where(heights[ahead[first]] > heights[first], first, ahead[first])]
    wings = []
    for half in net.hinges.T:
        from_root, second, third = particle[half] == root, ahead[half], behind[half]
        beyond = across[np.where(from_root, third, second)]
        tip = np.where((beyond >= 0) & ~inside, beyond, third)
        wings.append([np.where(from_root, half, second), np.where(from_root, second, half), tip])
    left, right = wings
    is_seam = (vertex[left[0]] != vertex[right[0]]) | (vertex[left[1]] != vertex[right[1]])
    return np.array([*left, right[2]]), is_seam


def buckling_loads(fabric: Fabric, net: Net, links: Links) -> np.ndarray:
    """The push in N under which each link gives way, as if the cloth within it wrinkled.

    It is a few times Euler's load plus the weight of a few edges, so whatever wrinkles the mesh can show come first.
    Links that gave way less would lock triangles, which then crumple like paper. Quads skew instead, so their warp and
    weft can be firmer.
    """
    first = links.vertices[:, 0]
    bending_length = fabric.setting("bending_length")[fabric.owner[first]] * fabric.bending[first]
    weight = STANDARD_GRAVITY * (net.mass[links.ends[:, 0]] + net.mass[links.ends[:, 1]]) / 2
    is_gathered = net.kin[links.ends[:, 0]] == net.kin[links.ends[:, 1]]  # sewn to one spot, so it folds flat
    return (
        weight
        * (5 + 50 * (bending_length / links.rest) ** 3)
        * np.where(links.is_yarn, YARN_FIRMNESS, 1)
        * ~is_gathered
    )


def damping_lag(fabric: Fabric, net: Net, particles: np.ndarray) -> np.ndarray:
    """Damping over stiffness, in s, at these particles."""
    return DAMPING_LAG * fabric.setting("damping")[net.owner[particles]]


def rope_rigidity(fabric: Fabric, vertices: np.ndarray) -> np.ndarray:
    """E I in N m², at these vertices."""
    return _along_ropes(fabric, vertices, _rigidity(fabric), fabric.bending**3)


def _mean_of_ends(values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    return (values[pairs[:, 0]] + values[pairs[:, -1]]) / 2


def _rigidity(fabric: Fabric) -> np.ndarray:
    """B = ρ g c³ for each cloth, in N m."""
    return fabric.setting("area_density") * STANDARD_GRAVITY * fabric.setting("bending_length") ** 3


def _along_ropes(fabric: Fabric, vertices: np.ndarray, modulus: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """A rope is as stiff as the ribbon of its cloth that weighs the same."""
    width = fabric.setting("rope_density") / fabric.setting("area_density")
    return (modulus * width)[fabric.owner[vertices]] * painted[vertices]


def _inside_quad(fabric: Fabric, net: Net) -> np.ndarray:
    left, right = net.hinges.T // 3
    return fabric.in_quad[left] & (fabric.faces[left] == fabric.faces[right])


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)

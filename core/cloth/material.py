"""Turns a material into the stiffness of links, so that it behaves the same on any mesh."""

from typing import NamedTuple

import numpy as np

from ..compute.jit import allocating_kernel, inline
from ..geometry.bulk import edge_lengths, stable_order
from ..geometry.edges import half_edges, next_corner
from .fabric import Fabric
from .net import Net
from .tuning import DAMPING_LAG, SLIVER_AREA, YARN_FIRMNESS

STANDARD_GRAVITY = 9.81  # m/s²: a bending length is measured on Earth
EDGE, DIAGONAL, ROPE = range(3)


class Links(NamedTuple):
    ends: np.ndarray  # (k, 2) particles
    vertices: np.ndarray  # (k, 2) of the fabric
    rest: np.ndarray  # (k,) m
    stiffness: np.ndarray  # (k,) N/m
    kinds: np.ndarray  # (k,) EDGE, DIAGONAL or ROPE, in that order
    is_yarn: np.ndarray  # (k,) bool: an edge of cloth with only quads beside it


def make_links(fabric: Fabric, net: Net) -> Links:
    """An edge has Y (A₁ + A₂) / l². Each of a quad's two diagonals has 2 G A / l², for the shear modulus G."""
    halves, count = half_edges(fabric.triangles), len(net.edges) - len(net.ropes)
    owner = fabric.owner[fabric.triangles[:, 0]]
    diagonals = net.hinges.compress(inside_quad(fabric, net), axis=0)
    modulus = np.repeat(fabric.setting("stretch_stiffness")[owner].astype(float), 3)
    modulus[diagonals] = 2 * fabric.setting("shear_stiffness")[owner[diagonals // 3]]
    modulus = sheet_modulus(fabric, modulus, halves)
    area = np.repeat(np.maximum(fabric.areas, SLIVER_AREA * fabric.spacing[owner] ** 2), 3)
    energy = np.bincount(net.edge_of, modulus * area, count)
    rest = np.bincount(net.edge_of, fabric.sides, count) / np.maximum(np.bincount(net.edge_of), 1)
    kinds = np.full(count, EDGE)
    kinds[net.edge_of[diagonals[:, 0]]] = DIAGONAL

    tips = next_corner(diagonals, 2)
    tips = tips.compress(np.not_equal(*net.triangles.ravel()[tips.T]), axis=0)
    rope_rest = fabric.lengths(fabric.ropes)
    rope_energy = rope_rest * _along_ropes(
        fabric, fabric.ropes[:, 0], fabric.setting("stretch_stiffness"), fabric.stiffening
    )
    ends = np.concatenate([net.edges, net.triangles.take(tips)])
    vertices = np.concatenate([halves.take(net.first_halves, axis=0), fabric.ropes, fabric.triangles.take(tips)])
    rest = np.concatenate([rest, rope_rest, edge_lengths(fabric.corners, tips)])
    energy = np.concatenate([energy, rope_energy, energy[net.edge_of[next_corner(tips[:, 0])]]])
    kinds = np.concatenate([kinds, np.full(len(rope_rest), ROPE), np.full(len(tips), DIAGONAL)])
    is_woven = np.repeat(fabric.in_quad & ~fabric.is_soft[owner], 3)
    is_yarn = (kinds == EDGE) & (np.bincount(net.edge_of[~is_woven], minlength=len(kinds)) == 0)
    order = stable_order(kinds)
    return Links._make(each.take(order, axis=0) for each in (ends, vertices, rest, energy / rest**2, kinds, is_yarn))


def sheet_modulus(fabric: Fabric, modulus: np.ndarray, vertices: np.ndarray) -> np.ndarray:
    """In N/m, as painted, between the vertices of each row.

    No sheet resists bending without resisting stretch. Hinges would rather grow its faces than bend them.
    """
    least, vertices = 2 * rigidity(fabric) / fabric.spacing**2, np.ascontiguousarray(vertices, np.int64)
    return _painted_moduli(modulus.astype(float), vertices, fabric.owner, least, fabric.stiffening, fabric.bending)


@inline
def painted_rigidity(bending: np.ndarray, a: int, b: int) -> float:
    """The factor on the edge between two vertices. What is painted is the bending length, and rigidity is its cube."""
    painted = (bending[a] + bending[b]) / 2
    return float(painted * painted * painted)


@allocating_kernel
def _painted_moduli(
    modulus: np.ndarray,
    vertices: np.ndarray,
    owner: np.ndarray,
    least: np.ndarray,
    stiffening: np.ndarray,
    bending: np.ndarray,
) -> np.ndarray:
    moduli = np.empty(len(vertices))
    for row in range(len(vertices)):
        a, b = vertices[row, 0], vertices[row, -1]
        stiffened = (stiffening[a] + stiffening[b]) / 2 * modulus[row]
        moduli[row] = max(stiffened, painted_rigidity(bending, a, b) * least[owner[a]])
    return moduli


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
    return _along_ropes(fabric, vertices, rigidity(fabric), fabric.bending**3)


def rigidity(fabric: Fabric) -> np.ndarray:
    """B = ρ g c³ for each cloth, in N m."""
    return fabric.setting("area_density") * STANDARD_GRAVITY * fabric.setting("bending_length") ** 3


def _along_ropes(fabric: Fabric, vertices: np.ndarray, modulus: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """A rope is as stiff as the ribbon of its cloth that weighs the same."""
    width = fabric.setting("rope_density") / fabric.setting("area_density")
    return (modulus * width)[fabric.owner[vertices]] * painted[vertices]


def inside_quad(fabric: Fabric, net: Net) -> np.ndarray:
    left, right = net.hinges.T // 3
    return fabric.in_quad[left] & (fabric.faces[left] == fabric.faces[right])

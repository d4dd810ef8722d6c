"""The blasts that the artist places: damage by distance, and an outward push. And the regions that weaken."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import apply, load_mat
from ..compute.vec import Vec3, dot, length, lerp, load3, normalized, store3, vec3
from ..geometry.closest import closest_on_segment
from ..geometry.triangle import blend, nearest_weights
from ..ports.bodies import DYNAMIC, Bodies, apply_impulse, to_rest, to_world
from ..rigid.shapes.hulls import Hulls
from .graph import Graph
from .health import Health, blast_seam
from .setup import Impact
from .tuning import BLAST_OFFSET


class Blast(NamedTuple):
    centre: np.ndarray  # (1, 3) m
    damage: float
    radius_min: float
    radius_max: float
    falloff: float
    push: float
    distance: np.ndarray  # (n,) m to each piece; infinite where it is out of reach
    nearest: np.ndarray  # (n, 3) its nearest point, in the rest frame


class Weakening(NamedTuple):
    """Of an impact that weakens."""

    radius_min: float
    radius_max: float
    falloff: float
    remaining: float


def make_weakening(impact: Impact) -> Weakening:
    return Weakening(
        *map(float, (min(impact.radius_min, impact.radius_max), impact.radius_max, impact.falloff, impact.remaining))
    )


def make_blast(impact: Impact, centre: Any, piece_count: int) -> Blast:
    numbers = (impact.damage, min(impact.radius_min, impact.radius_max), impact.radius_max, impact.falloff, impact.push)
    damage, inner, outer, falloff, push = map(float, numbers)
    distance, nearest = np.full(piece_count, np.inf), np.zeros((piece_count, 3))
    return Blast(np.array([centre], float), damage, inner, outer, falloff, push, distance, nearest)


@inline
def falloff_at(distance: float, radius_min: float, radius_max: float, falloff: float) -> float:
    """How much of an impact's damage and push arrives at that distance."""
    if distance <= radius_min:
        return 1.0
    return ((radius_max - distance) / (radius_max - radius_min)) ** falloff if distance < radius_max else 0.0


@inline
def _falloff(blast: Blast, distance: float) -> float:
    return falloff_at(distance, blast.radius_min, blast.radius_max, blast.falloff)


@kernel
def damage_bonds(graph: Graph, health: Health, bodies: Bodies, body_of: np.ndarray, hulls: Hulls, blast: Blast) -> None:
    """A bond is as far away as the nearest point of its face.

    The bonds of the nearest chunk are as near as the chunk itself, or a blast smaller than a chunk would miss them all.
    """
    centre, struck = load3(blast.centre, 0), -1
    for hull in range(len(hulls.piece)):
        piece = hulls.piece[hull]
        origin = load3(hulls.centre, hull)
        point = to_rest(bodies, body_of[piece], centre) - origin
        if length(point) - hulls.radius[hull] <= blast.radius_max:
            nearest = _nearest_on_hull(hulls, hull, point)
            if length(nearest - point) < blast.distance[piece]:
                blast.distance[piece] = length(nearest - point)
                store3(blast.nearest, piece, origin + nearest)
                bonded = _is_bonded(graph, health, piece)
                if bonded and (struck < 0 or blast.distance[piece] < blast.distance[struck]):
                    struck = piece
    health.seam_damage[:] = 0.0
    for bond in range(len(graph.ends)):
        first, second = graph.ends[bond, 0], graph.ends[bond, 1]
        distance = max(blast.distance[first], blast.distance[second] if second >= 0 else 0.0)
        if struck >= 0 and struck in (first, second):
            distance = blast.distance[struck]
        elif distance <= blast.radius_max:
            distance = max(distance, _distance_to_face(graph, bond, to_rest(bodies, body_of[first], centre)))
        if health.left[bond] > 0 or health.has_steel[bond]:
            blast_seam(graph, health, bond, blast.damage * _falloff(blast, distance))


@kernel
def weaken_bonds(
    graph: Graph, bodies: Bodies, body_of: np.ndarray, path: np.ndarray, impact: Weakening, left: np.ndarray
) -> None:
    """Lowers what is `left` of each bond's strength, by how near the straight (2, 3) path comes to its face."""
    for bond in range(len(graph.ends)):
        body = body_of[graph.ends[bond, 0]]
        start, end = to_rest(bodies, body, load3(path, 0)), to_rest(bodies, body, load3(path, 1))
        nearest = lerp(start, end, closest_on_segment(load3(graph.face_centre, bond), start, end))
        fraction = falloff_at(
            _distance_to_face(graph, bond, nearest), impact.radius_min, impact.radius_max, impact.falloff
        )
        left[bond] = min(left[bond], 1 - fraction * (1 - impact.remaining))


@kernel
def push_bodies(graph: Graph, bodies: Bodies, body_of: np.ndarray, blast: Blast) -> None:
    """Each piece takes its own impulse, so a large actor that the blast only grazes hardly moves."""
    for piece in range(len(body_of)):
        body, speed = int64(body_of[piece]), blast.push * _falloff(blast, blast.distance[piece])
        if speed != 0 and bodies.mode[body] == DYNAMIC:
            centre = load3(graph.centre, piece)
            outward = to_world(bodies, body, centre) - load3(blast.centre, 0)
            outward = normalized(outward) if length(outward) > 1e-6 else vec3(0.0, 0.0, 1.0)
            point = to_world(bodies, body, lerp(centre, load3(blast.nearest, piece), BLAST_OFFSET))
            apply_impulse(bodies, body, outward * (speed * graph.mass[piece]), point)


@inline
def _is_bonded(graph: Graph, health: Health, piece: int) -> bool:
    bonded = False
    for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
        bonded |= health.left[graph.links[link]] > 0
    return bonded


@inline
def _distance_to_face(graph: Graph, bond: int, point: Vec3) -> float:
    """Takes the face for the ellipse with the same second moment of area, whose rim is two standard deviations out."""
    offset, normal = point - load3(graph.face_centre, bond), load3(graph.normal, bond)
    height = dot(offset, normal)
    sideways = offset - normal * height
    towards = normalized(sideways)
    rim = 2 * math.sqrt(abs(dot(towards, apply(load_mat(graph.second_moment, bond), towards))))
    return math.hypot(height, max(length(sideways) - rim, 0.0))


@routine
def _nearest_on_hull(hulls: Hulls, hull: int, point: Vec3) -> Vec3:
    """Both are measured from the hull's centre. A point inside is its own nearest."""
    zero = vec3(0.0, 0.0, 0.0)  # adding it widens to float64
    nearest, least = point, math.inf
    for face in range(hulls.face_start[hull], hulls.face_start[hull + 1]):
        if dot(load3(hulls.planes, face) + zero, point) > hulls.planes[face, 3]:
            first = hulls.corner_start[face]
            a = load3(hulls.vertices, hulls.corners[first]) + zero
            for corner in range(first + 1, hulls.corner_start[face + 1] - 1):
                b = load3(hulls.vertices, hulls.corners[corner]) + zero
                c = load3(hulls.vertices, hulls.corners[corner + 1]) + zero
                candidate = blend((a, b, c), nearest_weights((a, b, c), point))
                if length(candidate - point) < least:
                    nearest, least = candidate, length(candidate - point)
    return nearest

"""The stress on a bond's face, how near that is to breaking it, and what a crack still carries."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..compute.jit import inline
from ..compute.rotation import apply, load_mat
from ..compute.vec import cross, dot, length, load3
from ..fracture.structure import WORLD
from .equilibrium import ROTATION, displacement_at
from .graph import Graph
from .health import Health
from .tuning import CRACK_FRICTION


class Traction(NamedTuple):
    """In Pa."""

    pull: float  # the mean over the face
    bending: float  # what bending adds at the face's edge
    shear: float


@inline
def traction_on(graph: Graph, bond: int, twist: np.ndarray) -> Traction:
    """As if the bond were whole."""
    first, second = graph.ends[bond, 0], graph.ends[bond, 1]
    point, normal = load3(graph.face_centre, bond), load3(graph.normal, bond)
    translation, rotation = -displacement_at(graph, twist, first, point), -load3(twist, (first, ROTATION))
    if second != WORLD:
        translation = translation + displacement_at(graph, twist, second, point)
        rotation = rotation + load3(twist, (second, ROTATION))
    traction, curvature = translation * graph.stiffness[bond], rotation * graph.stiffness[bond]
    pull, slope, moment = dot(traction, normal), cross(normal, curvature), load_mat(graph.second_moment, bond)
    # A rectangle's edge is √3 standard deviations from its centre.
    bending = math.sqrt(3 * abs(dot(slope, apply(moment, slope))))
    torsion = abs(dot(curvature, normal)) * math.sqrt(1.5 * (moment[0].x + moment[1].y + moment[2].z))
    return Traction(pull, bending, length(traction - normal * pull) + torsion)


@inline
def usage_of(graph: Graph, health: Health, bond: int, traction: Traction) -> float:
    """Stress over strength, for a sound bond.

    In tension it holds for as long as either its matrix or its steel does.
    """
    (pull, bending, shear), limits = traction, load3(graph.limits, bond) * health.strength[bond]
    tension = (bending + pull) / limits.y
    if health.has_steel[bond]:
        tension = min(tension, _steel_usage(graph, health, bond, traction))
    return max((bending - pull) / limits.x, tension, shear / (limits.z - CRACK_FRICTION * min(pull, 0.0)))


@inline
def is_crushing(graph: Graph, health: Health, bond: int, traction: Traction) -> bool:
    return bool(-2 * traction.pull > graph.limits[bond, 0] * health.strength[bond])


@inline
def _steel_usage(graph: Graph, health: Health, bond: int, traction: Traction) -> float:
    """Evenly spread bars that bear s, in a section that bears c, yield under the moment s A h/2 · c / (c + s)."""
    steel, compression = graph.steel[bond], graph.limits[bond, 0]
    return (traction.pull + traction.bending * (compression + steel) / (3 * compression)) / (
        steel * health.strength[bond]
    )


@inline
def closure_of(graph: Graph, health: Health, bond: int, traction: Traction) -> tuple[float, float]:
    """Secant stiffnesses of a crack, as fractions: along its normal; and against sliding and bending.

    Pressed shut, it carries shear as far as friction holds, and bending as far as its edge stays shut. Bars carry what
    they bear in any direction.
    """
    pull, bending, shear = traction
    bars = 0.0
    if health.has_steel[bond]:
        bars = min(1.0, graph.steel[bond] * health.strength[bond] / (abs(pull) + bending / 3 + shear + 1e-30))
    if pull > 0:
        return bars, bars
    return 1.0, max(bars, min(1.0, -pull / (max(shear / CRACK_FRICTION, bending) + 1e-30)))


@inline
def can_close(graph: Graph, body_of: np.ndarray, bond: int, is_pinned: bool) -> bool:
    """Whether a crack lies inside an actor. Between two bodies it is a contact."""
    first, second = graph.ends[bond, 0], graph.ends[bond, 1]
    if second == WORLD:
        return bool(is_pinned and graph.limits[bond, 0] < math.inf)
    return bool(body_of[first] == body_of[second])

"""What a collision breaks. Like a load, a *blow* is judged by the stress in the bonds, but it has a finite energy.

The striker is followed into the structure in stages, each twice as long as the last. In a stage of duration τ a piece's
inertia acts as a spring m / τ² (one step of backward Euler), so a fast blow is felt only near by. The force is what it
takes to keep up with the striker, up to what crushes the material. The work done so far breaks the most overloaded
bonds. It ends when the energy is spent, or the struck pieces have come free. Cracks carry no force here. The rigid
solver finds whether the freed pieces can move away, and if not, they deliver another blow.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel, routine
from ..compute.rotation import apply, load_mat, load_quat, unrotate
from ..compute.vec import add3, cross, dot, load3, store3, vec3
from ..fracture.structure import WORLD
from ..ports.bodies import Bodies, to_rest
from ..ports.inertia import scaled
from .aggregates import NO_NODE
from .backing import BACKING, backing_spring, clear_backing, find_backing
from .equilibrium import FORCE, ROTATION, TORQUE, TRANSLATION, Workspace, add_spring, begin, solve
from .failure import Traction, traction_on, usage_of
from .graph import Graph
from .health import Health, across, flag_ends, wear
from .resistance import Collided, affordable, resist
from .tuning import BLOW_TOLERANCE, KINETIC_FRACTION, LEAST_REGION, MOST_REGION, MOST_STAGES, OVERLOAD_BAND, REGION_WORK


class Region(NamedTuple):
    """Scratch. Outside the region that is being judged, all is zero."""

    pieces: np.ndarray  # (n,) int32, nearest first
    is_inside: np.ndarray  # (n,) bool
    joined: np.ndarray  # (n,) int32: the struck pieces, and those that are still bonded to them
    is_joined: np.ndarray  # (n,) bool
    load: np.ndarray  # (n, 2, 3) N
    twist: np.ndarray  # (n, 2, 3)
    squeeze: np.ndarray  # (n,) Pa: the force that passes through a piece, over its cross-section
    backing: np.ndarray  # (n,) BACKING
    closure: np.ndarray  # (b, 2) zeros
    bonds: np.ndarray  # (b,) int32: those that may break in this stage
    urgency: np.ndarray  # (b,) the most urgent break first; negative where the material is crushed off its steel


def make_region(graph: Graph) -> Region:
    pieces, bonds = len(graph.mass), len(graph.ends)
    load, twist = np.zeros((2, pieces, 2, 3))
    by_bond = np.zeros((bonds, 2)), np.zeros(bonds, np.int32), np.zeros(bonds)
    (listed, joined), (is_inside, is_joined) = np.zeros((2, pieces), np.int32), np.zeros((2, pieces), bool)
    return Region(
        listed, is_inside, joined, is_joined, load, twist, np.zeros(pieces), np.zeros(pieces, BACKING), *by_bond
    )


@kernel
def judge_blows(
    graph: Graph, health: Health, collided: Collided, blows: np.ndarray, paid: Bodies, trial: Bodies,
    region: Region, work: Workspace,
) -> None:  # fmt: skip
    """Breaks bonds, sets each blow's cost, and takes that from the motion in `paid`. `trial` is scratch.

    The blows on one body from one source must follow each other.
    """
    first, bodies, body_of = 0, collided.bodies, collided.body_of
    while first < len(blows):
        end, energy, needed = first, 0.0, math.inf
        while end < len(blows) and blows[end].body == blows[first].body and blows[end].source == blows[first].source:
            energy, needed = energy + blows[end].energy, min(needed, _crack_energy(graph, health, blows[end].piece))
            end += 1
        budget = affordable(collided, paid, trial, blows[first:end], energy) if energy >= needed else 0.0
        if budget >= needed:  # Griffith's criterion
            find_backing(collided, blows[first:end], region.backing)
            cost = _judge(graph, health, bodies, body_of, blows[first:end], budget, needed, region, work)
            clear_backing(region.backing)
            resist(collided, paid, blows[first:end], cost)
            for blow in blows[first:end]:
                blow.cost = cost * blow.energy / energy
        first = end


@inline
def _cost(graph: Graph, health: Health, bond: int) -> float:
    return graph.energy[bond] * health.strength[bond] * health.left[bond]


@inline
def _crack_energy(graph: Graph, health: Health, piece: int) -> float:
    """Of a typical one of the piece's bonds. Slivers count for little."""
    total = squares = 0.0
    for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
        if graph.limits[graph.links[link], 0] < math.inf:
            cost = _cost(graph, health, graph.links[link])
            total, squares = total + cost, squares + cost * cost
    return squares / total if total > 0 else math.inf


@routine
def _judge(
    graph: Graph, health: Health, bodies: Bodies, body_of: np.ndarray, blows: np.ndarray,
    energy: float, first_work: float, region: Region, work: Workspace,
) -> float:  # fmt: skip
    """Returns the energy that breaking has cost.

    Under the fraction f of the peak forces, the contacts and the structure store f² `stored` / 2, and the striker
    works at the rate f `power`.
    """
    size, power, in_contacts, crushes = _load(graph, bodies, blows, region)
    first_work, visited, struck = min(2 * first_work, energy), 0, size
    time = (
        math.sqrt(2 * first_work * in_contacts) if 2 * first_work < in_contacts else first_work + in_contacts / 2
    ) / power
    spent, lost, done = 0.0, 0.0, first_work / 2
    for _ in range(MOST_STAGES):
        size, visited = _grow(graph, body_of, region, size, visited, REGION_WORK * min(2 * done, energy))
        pieces = region.pieces[:size]
        in_structure, in_motion = _respond(graph, health, pieces, time, region, work)
        stored = in_contacts + in_structure
        fraction = min(1.0, power * time / stored, math.sqrt(2 * energy / stored))
        done = max(done, min(fraction * power * time - fraction**2 * stored / 2, energy))
        count = _list_failing(graph, health, blows, pieces, fraction, crushes and fraction == 1, region)
        cost = _break(graph, health, region, count, done - spent, energy - spent)
        if cost > 0:  # the released strain energy is lost too
            spent, lost = spent + cost, max(lost, fraction**2 * (stored - in_motion) / 2)
        is_loose, is_spent = fraction < 1 and in_motion > KINETIC_FRACTION * stored, done >= energy * (1 - 1e-9)
        if (is_loose and not _is_held(graph, health, region, struck)) or (is_spent and cost == 0):
            break
        time *= 1.0 if is_spent else 2.0
    _clear(region, size)
    return min(max(spent, lost), energy)


@routine
def _is_held(graph: Graph, health: Health, region: Region, struck: int) -> bool:
    """Whether bonds lead out of the region from its first pieces. On a slender bond, a piece at first seems free."""
    count, visited, is_held = struck, 0, False
    for place in range(struck):
        region.joined[place], region.is_joined[region.pieces[place]] = region.pieces[place], True
    while visited < count and not is_held:
        piece, visited = region.joined[visited], visited + 1
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            if health.left[graph.links[link]] > 0:
                other = across(graph, graph.links[link], piece)
                if other == WORLD or not region.is_inside[other]:
                    is_held = True
                elif not region.is_joined[other]:
                    region.joined[count], region.is_joined[other] = other, True
                    count += 1
    for piece in region.joined[:count]:
        region.is_joined[piece] = False
    return is_held


@routine
def _load(graph: Graph, bodies: Bodies, blows: np.ndarray, region: Region) -> tuple[int, float, float, bool]:
    """Starts the region with the struck pieces, under their peak forces."""
    size, power, stored, crushes = 0, 0.0, 0.0, False
    for blow in blows:
        piece, elastic = blow.piece, math.sqrt(2 * blow.energy / blow.compliance)
        blow.force, crushes = min(elastic, blow.crushing), crushes or elastic > blow.crushing
        force = unrotate(load_quat(bodies.orientation, blow.body), load3(blow.inward, ())) * blow.force
        arm = to_rest(bodies, blow.body, load3(blow.point, ())) - load3(graph.centre, piece)
        add3(region.load, (piece, FORCE), force)
        add3(region.load, (piece, TORQUE), cross(arm, force))
        power, stored = power + blow.force * blow.speed, stored + blow.force**2 * blow.compliance
        if not region.is_inside[piece]:
            region.pieces[size], region.is_inside[piece] = piece, True
            size += 1
    return size, power, stored, crushes


@routine
def _grow(graph: Graph, body_of: np.ndarray, region: Region, size: int, visited: int, wanted: float) -> tuple[int, int]:
    """Grows the region breadth first, until shattering it would take `wanted` J. Returns its size and `visited`."""
    for piece in region.pieces[:size]:
        wanted -= graph.mass[piece] * graph.toughness[piece]
    while visited < size and (visited == 0 or size < LEAST_REGION or (wanted > 0 and size < MOST_REGION)):
        piece, visited = region.pieces[visited], visited + 1
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            other = across(graph, graph.links[link], piece)
            if other != WORLD and body_of[other] == body_of[piece] and not region.is_inside[other]:
                region.pieces[size], region.is_inside[other] = other, True
                size, wanted = size + 1, wanted - graph.mass[other] * graph.toughness[other]
    return size, visited


@routine
def _respond(
    graph: Graph, health: Health, pieces: np.ndarray, time: float,
    region: Region, work: Workspace,
) -> tuple[float, float]:  # fmt: skip
    """Solves a stage under the peak forces. Returns twice the energy that the region takes, and twice the kinetic."""
    begin(graph, health, pieces, region.closure, work)
    rate = 1 / time**2
    for piece in pieces:
        turning = scaled(load_mat(graph.inertia, piece), rate)
        axial = backing_spring(graph, region.backing, piece, time)
        add_spring(work, piece, NO_NODE, load3(graph.centre, piece), graph.mass[piece] * rate, axial, turning)
    solve(graph, pieces, region.load, region.twist, BLOW_TOLERANCE, work)
    stored = moving = 0.0
    for piece in pieces:
        translation, rotation = load3(region.twist, (piece, TRANSLATION)), load3(region.twist, (piece, ROTATION))
        stored += dot(translation, load3(region.load, (piece, FORCE))) + dot(
            rotation, load3(region.load, (piece, TORQUE))
        )
        moving += (
            graph.mass[piece] * dot(translation, translation)
            + dot(rotation, apply(load_mat(graph.inertia, piece), rotation))
        ) * rate
    return stored, moving


@routine
def _list_failing(
    graph: Graph, health: Health, blows: np.ndarray, pieces: np.ndarray, fraction: float, crushes: bool, region: Region
) -> int:
    """The overloaded bonds. While the contact crushes, also those of the pieces that are squeezed until they split.

    A lump splits when the force through it, over its cross-section, reaches its tensile strength (Hiramatsu and Oka
    1966). Bonds at the region's edge are not judged: what lies beyond is taken for rigid.
    """
    for piece in pieces if crushes else pieces[:0]:
        forces = math.sqrt(dot(load3(region.load, (piece, FORCE)), load3(region.load, (piece, FORCE))))
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            bond = graph.links[link]
            forces += (
                max(-traction_on(graph, bond, region.twist).pull, 0.0) * graph.area[bond] * (health.left[bond] > 0)
            )
        region.squeeze[piece] = forces / (2 * graph.volume[piece] ** (2 / 3))
    for blow in blows:
        if blow.force == blow.crushing:  # the contact crushes it locally, however small its area
            region.squeeze[blow.piece] = math.inf
    count = 0
    for piece in pieces:
        for link in range(graph.link_starts[piece], graph.link_starts[piece + 1]):
            bond, other = graph.links[link], graph.ends[graph.links[link], 1]
            if (
                graph.ends[bond, 0] != piece
                or health.left[bond] == 0
                or not (other == WORLD or region.is_inside[other])
            ):
                continue
            pull, bending, shear = traction_on(graph, bond, region.twist)
            usage = usage_of(graph, health, bond, Traction(pull * fraction, bending * fraction, shear * fraction))
            usage *= 2 / (1 + health.left[bond])
            limits = load3(graph.limits, bond) * health.strength[bond]
            squeeze = max(region.squeeze[piece], region.squeeze[piece if other == WORLD else other]) if crushes else 0.0
            is_crushed = squeeze > min(limits.y, limits.z) and not graph.is_ductile[bond]
            if usage > 1 or is_crushed:
                urgency = max(usage, min(squeeze / limits.x, 1.0)) / graph.depth[bond]
                region.bonds[count], region.urgency[count] = bond, -urgency if squeeze > limits.x / 2 else urgency
                count += 1
    return count


@routine
def _break(graph: Graph, health: Health, region: Region, count: int, budget: float, energy: float) -> float:
    """Breaks the most urgent bonds until the budget is used, and never beyond the energy. Returns what that took.

    A crack runs along its whole seam if there is enough energy.
    """
    spent, level = 0.0, math.inf
    while spent < budget:
        highest = 0.0
        for index in range(count):
            highest = max(highest, abs(region.urgency[index]) if abs(region.urgency[index]) < level else 0.0)
        if highest == 0:
            break
        above, level = level, highest * OVERLOAD_BAND
        for index in range(count):
            bond = int64(region.bonds[index])
            if spent >= budget or health.left[bond] == 0 or not level <= abs(region.urgency[index]) < above:
                continue
            seam = graph.seam_bonds[graph.seam_starts[graph.seam[bond]] : graph.seam_starts[graph.seam[bond] + 1]]
            whole = 0.0
            for each in seam:
                whole += _cost(graph, health, each)
            runs_on = spent + whole <= energy
            if runs_on or spent + _cost(graph, health, bond) <= energy:
                spent += whole if runs_on else _cost(graph, health, bond)
                wear(graph, health, bond, 1.0, region.urgency[index] < 0 and not graph.is_ductile[bond])
                flag_ends(graph, bond, health.is_crumbled)
                for each in seam if runs_on else seam[:0]:
                    wear(graph, health, each, 1.0, False)
    return spent


@routine
def _clear(region: Region, size: int) -> None:
    for piece in region.pieces[:size]:
        region.is_inside[piece] = False
        for half in range(2):
            store3(region.load, (piece, half), vec3(0.0, 0.0, 0.0))
            store3(region.twist, (piece, half), vec3(0.0, 0.0, 0.0))

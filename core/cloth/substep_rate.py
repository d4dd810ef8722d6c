"""How many substeps a second the cloth takes: as few as keep it from stretching. Tiny edges have no say."""

import math

import numpy as np

from ..compute.jit import allocating_kernel, inline, kernel
from ..compute.lanes import gather_rows, lane_bits, load_lanes
from ..compute.numbers import LANES
from ..compute.reductions import lowest_bit
from ..compute.vec import length, load3, maximum
from ..deformable.constraints.strands import REST, Strands
from ..geometry.bulk import edge_lengths
from ..scene.ticks import TICK_RATE
from ..soft.solid import softening, solid_rate
from .fabric import Fabric
from .material import DIAGONAL, STANDARD_GRAVITY, Links
from .net import Net
from .settings import ClothSettings
from .setup import Cloth
from .tuning import (
    AIMED_STRAIN,
    AMPLE_HINGE_RATE,
    FINE_EDGES,
    HINGE_RATE,
    LEAST_RATE,
    MOST_RATE,
    MOST_STRAINED,
    MOST_WORK,
    RATE_EASING,
    RETAKEN_STRAIN,
    SHORTENING_WEIGHT,
    SNAG_STRAIN,
    WATCHED_EDGES,
)


def rate_limits(fabric: Fabric, net: Net) -> np.ndarray:
    """(cloths, 2) Hz: the rate that each needs unloaded, and the rate past which more would not help."""
    limits = []
    for number, cloth in enumerate(fabric.cloths):
        if cloth.filling:
            limits.append(np.full(2, max(solid_rate(cloth), 2 * LEAST_RATE)))
            continue
        settings, spacing, size = cloth.settings, fabric.spacing[number], fabric.size[number]
        load = STANDARD_GRAVITY * size + abs(settings.pressure) / settings.area_density * size / 4  # tension / ρ
        ripple = math.sqrt(load) / spacing  # edges that a wave across the cloth passes in a second
        painted = fabric.bending[slice(*fabric.vertex_starts[number : number + 2])].max()
        bending = _bending_frequency(settings.bending_length * painted, spacing)
        affordable = MOST_WORK / net.count
        if settings.solver == "MASS_SPRING":
            least = most = max(25 * ripple, min(20 * bending, affordable))
        else:
            sound = math.sqrt(settings.stretch_stiffness / settings.area_density) / spacing
            stiff = max(min(HINGE_RATE * bending, affordable), min(AMPLE_HINGE_RATE * bending, affordable / 10))
            least = max(13 * math.sqrt(ripple), stiff, LEAST_RATE)
            most = max(least, min(max(12 * ripple, 10 * least), affordable, sound))
        limits.append(settings.quality * np.clip([least, most], LEAST_RATE, MOST_RATE))
    return np.array(limits)


def bending_time(fabric: Fabric, links: Links, owner: np.ndarray) -> float:
    """s: the longest step in which the hinges of all these cloths are right. `owner` has each particle's cloth."""
    rates = [TICK_RATE]
    for number, cloth in enumerate(fabric.cloths):
        if len(lengths := links.rest[owner[links.ends[:, 0]] == number]):
            painted = fabric.bending[slice(*fabric.vertex_starts[number : number + 2])].max()
            frequency = _bending_frequency(cloth.settings.bending_length * painted, np.quantile(lengths, FINE_EDGES))
            rates.append(cloth.settings.quality * max(AMPLE_HINGE_RATE * frequency, TICK_RATE))
    return 1 / max(rates)


def is_too_stiff(settings: ClothSettings, spacing: float, count: int) -> bool:
    """Whether so many particles, so far apart, would bend more easily than their material."""
    needed = HINGE_RATE * _bending_frequency(settings.bending_length, spacing)
    return needed > settings.quality * min(MOST_WORK / count, MOST_RATE)


def stiffness_warnings(cloth: Cloth) -> list[str]:
    if cloth.filling:
        cure = "Lower its Stiffness or its Cells, or raise its Quality"
        return [f'"{cloth.name}" has only {softening(cloth):.2%} of its stiffness. {cure}.'] * (softening(cloth) < 1)
    spacing = float(np.median(edge_lengths(cloth.positions, cloth.edges))) if len(cloth.edges) else 0.0
    if not (spacing > 0 and is_too_stiff(cloth.settings, spacing, len(cloth.positions))):
        return []
    return [f'"{cloth.name}" is too dense to be as stiff as it is set. Raise its Quality, or its Proxy Spacing.']


def _bending_frequency(bending_length: float, spacing: float) -> float:
    """Of a hinge, in rad/s."""
    return math.sqrt(STANDARD_GRAVITY * bending_length**3) / spacing**2


def whole_ticks(rate: float) -> float:
    """Then a substep lasts as long whether or not the frame is cut into ticks."""
    return TICK_RATE * max(1, math.ceil(rate / TICK_RATE - 0.2))


class Gauge:
    """Watches a sample of each cloth's edges for strain beyond the material's, which falls with the rate squared."""

    def __init__(self, fabric: Fabric, net: Net, links: Links, strands: Strands, limits: np.ndarray) -> None:
        self._strands, self._limits, self._spacing = strands, limits, fabric.spacing
        self._strictness = fabric.setting("quality") ** 2
        owner = np.append(np.where(links.kinds == DIAGONAL, -1, net.owner[links.ends[:, 0]]), -1)[strands.links.ravel()]
        # Cloth that can tear does that instead, and a soft body's skin stretches freely.
        is_watched = np.append((fabric.setting("tear_strain") == 0) & ~fabric.is_soft, False)[owner]
        self._shortest = np.where(is_watched, fabric.spacing[owner], np.inf).astype(np.float32).reshape(-1, LANES)
        self._found = np.empty(MOST_STRAINED, np.int64)
        self._samples = {}
        for number in np.flatnonzero(limits[:, 1] > limits[:, 0].max()):
            if len(own := np.flatnonzero(owner == number)):
                slots = np.sort(np.random.default_rng(0).permutation(own)[:WATCHED_EDGES])
                self._samples[number] = slots, links.is_yarn[strands.links.ravel()[slots]]

    def overstrained(self, rows: np.ndarray) -> np.ndarray:
        """Particles at links that are stretched far beyond what their material gives."""
        return self._found[: _find_strained(rows, self._strands, self._shortest, self._found)]

    def judge(self, rows: np.ndarray, rate: float, contact_rate: float, duration: float) -> tuple[float, bool]:
        """The rate to go on with after a step at this one, and whether that step had better be taken again."""
        taken = max(rate, contact_rate)
        wanted, again = max(self._limits[:, 0].max(), rate * math.exp(-RATE_EASING * duration)), False
        for number, (slots, is_yarn) in self._samples.items():
            stretch, shortening = _measure(rows, self._strands, slots, is_yarn, self._spacing[number] / 2)
            strain = max(stretch * self._strictness[number], shortening * SHORTENING_WEIGHT)
            needed = min(taken * min(math.sqrt(strain / AIMED_STRAIN), 3), self._limits[number, 1])
            wanted, again = max(wanted, needed), again or bool(strain > RETAKEN_STRAIN and needed > 1.25 * taken)
        return float(wanted), again


@allocating_kernel
def _measure(
    rows: np.ndarray, strands: Strands, slots: np.ndarray, is_yarn: np.ndarray, shortest: float
) -> tuple[float, float]:
    """The stretch that 1% of these links exceed, and the same for the shortening of yarns."""
    worst = np.zeros((2, len(slots) - len(slots) * 99 // 100))
    for sample, slot in enumerate(slots):
        row, lane = slot // LANES, slot % LANES
        a, b, rest = strands.particles[row, lane], strands.particles[row + 1, lane], strands.values[row, REST, lane]
        excess = length(load3(rows, b) - load3(rows, a)) - rest - max(strands.stretches[row, lane], 0)
        strain = excess / max(rest, shortest) * (rows[a, 3] + rows[b, 3] > 0)  # no rate helps between two pins
        _keep_largest(worst[0], strain)
        _keep_largest(worst[1], -strain * is_yarn[sample])
    return worst[0, 0], worst[1, 0]


@inline
def _keep_largest(rising: np.ndarray, value: float) -> None:
    place = 0
    while place < len(rising) and value > rising[place]:
        if place:
            rising[place - 1] = rising[place]
        rising[place], place = value, place + 1


@kernel
def _find_strained(rows: np.ndarray, strands: Strands, shortest: np.ndarray, found: np.ndarray) -> int:
    count = 0
    for row in range(len(shortest) - 1):
        ends = gather_rows(rows, strands.particles, row)[0], gather_rows(rows, strands.particles, row + 1)[0]
        rest, given = load_lanes(strands.values, (row, REST)), abs(load_lanes(strands.stretches, row))
        waiting = lane_bits(
            length(ends[1] - ends[0]) - rest - given > SNAG_STRAIN * maximum(rest, load_lanes(shortest, row))
        )
        while waiting and count < len(found):
            found[count], count = strands.particles[row, lowest_bit(waiting)], count + 1
            waiting &= waiting - 1
    return count

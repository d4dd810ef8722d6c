"""How many substeps a second each cloth needs. Typical edges decide it, never the smallest."""

import math

import numpy as np

from ..domain import TICK_RATE
from ..particles.tracing import Paths
from .fabric import Fabric
from .material import DIAGONAL, STANDARD_GRAVITY, Links
from .net import Net

_LEAST_RATE = 4 * TICK_RATE
_MOST_RATE = 400 * TICK_RATE
_MOST_WORK = 1.5e8  # particle-substeps a second, above which a stiff, dense cloth is allowed to be softer


def substep_rate(fabric: Fabric, net: Net, links: Links, paths: Paths, pose: np.ndarray) -> float:
    """In Hz, a whole number of substeps for each tick."""
    owner = net.owner[links.ends[:, 0]]
    crookedness = _crookedness(links, paths, pose)
    rates = []
    for number, cloth in enumerate(fabric.cloths):
        settings, spacing = cloth.settings, fabric.spacing[number]
        size = float(np.ptp(cloth.positions, axis=0).max())
        load = STANDARD_GRAVITY * size + abs(settings.pressure) / settings.area_density * size / 4  # tension / ρ
        crossing = math.sqrt(load) / spacing  # edges that a ripple crosses in a second
        if settings.solver == "MASS_SPRING":
            rate = 25 * crossing
        else:
            own = crookedness[(owner == number) & (links.kinds != DIAGONAL)]
            rate = max(24 * math.sqrt(crossing), 7 * crossing * math.sqrt(own.mean() if len(own) else 0))
            own_vertices = slice(*fabric.vertex_starts[number : number + 2])
            bending_length = settings.bending_length * fabric.stiffening[own_vertices].max()
            stiff = 3 * math.sqrt(STANDARD_GRAVITY * bending_length**3) / spacing**2
            rate = max(rate, min(stiff, _MOST_WORK / net.count))
        rates.append(settings.quality * min(max(rate, _LEAST_RATE), _MOST_RATE))
    return TICK_RATE * max(1, round(max(rates) / TICK_RATE))


def _crookedness(links: Links, paths: Paths, pose: np.ndarray) -> np.ndarray:
    """For each link, how sharply its strand zigzags there: 0 on a straight or evenly curved strand."""
    link = paths.entries >> 1
    along = pose[links.ends.ravel()[paths.entries ^ 1]] - pose[links.ends.ravel()[paths.entries]]
    along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-30)
    zigzag = np.zeros(len(link))
    zigzag[1:-1] = np.linalg.norm(along[2:] - 2 * along[1:-1] + along[:-2], axis=1) / 2
    zigzag[paths.starts[:-1]] = zigzag[paths.starts[1:] - 1] = 0
    crookedness = np.empty(len(link))
    crookedness[link] = zigzag
    return crookedness

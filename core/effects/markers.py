"""The few moments of a shot that an editor cuts to."""

from typing import NamedTuple

import numpy as np

from ..events import BREAK, IMPACT, REST, Events

MOST_MARKERS = 24
_PAUSE = 0.4  # s without a break, after which the next is a new one
_SLIGHT = 0.02  # of the energy of the greatest of its kind


class Highlight(NamedTuple):
    time: float  # s
    owner: int
    what: str  # "breaks", "hits" or "rests"


def highlights(events: Events, owners: np.ndarray) -> list[Highlight]:
    """For each object: each burst of breaking, its hardest hit, and its last rest. `owners` has each event's."""
    found: list[tuple[float, Highlight]] = []
    for owner in np.unique(owners).tolist():
        own = events.where(owners == owner)
        breaks, hits, rests = (own.where(own.kind == kind) for kind in (BREAK, IMPACT, REST))
        if len(breaks.time):
            firsts = np.flatnonzero(np.diff(breaks.time, prepend=-np.inf) > _PAUSE)
            energies = np.add.reduceat(breaks.energy.astype(float), firsts)
            notable = energies >= _SLIGHT * energies.max()
            found += [(np.inf, Highlight(time, owner, "breaks")) for time in breaks.time[firsts[notable]].tolist()]
        if len(hits.time):
            energy = float(hits.energy.max())
            found.append((energy, Highlight(float(hits.time[hits.energy.argmax()]), owner, "hits")))
            if len(rests.time) and rests.time[-1] >= hits.time[-1]:
                found.append((energy / 2, Highlight(float(rests.time[-1]), owner, "rests")))
    return sorted(each for _, each in sorted(found, key=lambda pair: -pair[0])[:MOST_MARKERS])

"""Which pairs of cloth and an obstacle may pass through each other for now.

Each row has 31 flags: cloth in the low word of an int64, and an obstacle in the high one. A pair is waived if its two
sides have a flag in common. So no waiver can let cloth through cloth.
"""

import numpy as np

from ...compute.jit import inline

SLIPPING = 1  # on cloth that slips, and on all moving colliders
GIVING_WAY = 2  # on all cloth, and on the parts of colliders that give way
SNAG_FLAGS = SLIPPING | GIVING_WAY
_FIRST_TANGLE, _TANGLES = 2, 29
_HIGH = 32


def on_obstacle(flags: int) -> int:
    return flags << _HIGH


def tangle_flags(tangles: np.ndarray, is_obstacle: np.ndarray) -> np.ndarray:
    """For rows in those numbered tangles. Two tangles that share a flag matter only where they also meet."""
    return np.asarray(np.int64(1) << (_FIRST_TANGLE + tangles.astype(np.int64) % _TANGLES + _HIGH * is_obstacle))


def only_snags(waivers: np.ndarray) -> np.ndarray:
    return np.asarray(waivers & np.int64(SNAG_FLAGS | on_obstacle(SNAG_FLAGS)))


def are_let_go(waivers: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For (n, k) rows that meet: whether a snag waives them."""
    both = np.bitwise_or.reduce(waivers[groups.T])
    return np.asarray(both & both >> _HIGH & SNAG_FLAGS != 0)


@inline
def is_waived(waivers: np.ndarray, a: int, b: int, c: int, d: int) -> bool:
    both = waivers[np.uint32(a)] | waivers[np.uint32(b)] | waivers[np.uint32(c)] | waivers[np.uint32(d)]
    return bool(both & both >> _HIGH)

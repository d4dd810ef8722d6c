"""Separates concave bodies that start interlocked. A *knot* is a set of such bodies.

Their contacts' normals oppose each other, so depenetration would never end. So while two such bodies overlap, their
contacts only push their centres apart.
"""

import numpy as np

from ...geometry.runs import owners_of, rows_of, starts_of
from ...geometry.surface import components
from ..tuning import OPPOSED_COSINE, SLOP
from .manifold import MANIFOLD_ROWS, NORMAL, POINTS
from .pairs import COUNT, FIRST, Pairs
from .placement import ASLEEP, AWAKE, WAITING


def _overlaps(hulls: np.ndarray, pairs: Pairs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The two hulls of each overlap between dynamic bodies, and its depth as a vector towards the first."""
    owner, slots = owners_of(starts_of(pairs.lists[:, COUNT])), rows_of(pairs.lists[:, FIRST], pairs.lists[:, COUNT])
    touching = pairs.links["touches"][slots] != 0
    owner, slots = owner[touching], slots[touching]
    other, manifolds = pairs.links["other"][slots], pairs.manifolds.reshape(-1, MANIFOLD_ROWS, 4)
    depth = -manifolds[slots, POINTS : POINTS + 4, 3].min(axis=1, initial=0)
    is_free = np.isin(hulls["state"], (ASLEEP, AWAKE, WAITING))
    counts = (depth > 0) & is_free[owner] & is_free[other]
    return owner[counts], other[counts], (manifolds[slots, NORMAL, :3] * depth[:, None])[counts]


def find_knots(hulls: np.ndarray, pairs: Pairs) -> bool:
    """Gives the hulls of each knot of bodies a number of its own in `knot`. Returns whether there is any."""
    owner, other, direction = _overlaps(hulls, pairs)
    depth = np.linalg.norm(direction, axis=1)
    is_deep = depth > SLOP * np.minimum(hulls["margin"][owner], hulls["margin"][other])
    first, second = hulls["body"][owner[is_deep]].astype(np.int64), hulls["body"][other[is_deep]].astype(np.int64)
    direction = (direction / np.maximum(depth, 1e-30)[:, None])[is_deep] * np.sign(second - first)[:, None]
    keys, couple = np.unique(np.minimum(first, second) * len(hulls) + np.maximum(first, second), return_inverse=True)
    mean = np.zeros((len(keys), 3))
    np.add.at(mean, couple, direction)
    is_opposed = (mean[couple] * direction).sum(axis=1) <= OPPOSED_COSINE * np.linalg.norm(mean, axis=1)[couple]
    if not is_opposed.any():
        return False
    first, second = first[is_opposed], second[is_opposed]
    knot = components(len(hulls), first, second)
    hulls["knot"] = np.where(np.bincount(knot)[knot] > 1, knot + 1, 0)[hulls["body"]]
    return True


def release_knots(hulls: np.ndarray, pairs: Pairs) -> bool:
    """Frees the bodies that no longer overlap any of their knot. Returns whether any is left."""
    owner, other, _ = _overlaps(hulls, pairs)
    is_caught = hulls["knot"][owner] == hulls["knot"][other]
    hulls["knot"] *= np.isin(hulls["body"], hulls["body"][np.concatenate([owner[is_caught], other[is_caught]])])
    return bool(hulls["knot"].any())

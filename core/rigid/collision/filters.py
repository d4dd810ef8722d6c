"""The pairs of objects that pass through each other, as a sorted array of keys."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numba import int64

from ...compute.jit import inline

_FIRST_ALIAS = -(3 << 29)  # below any uid


class Party(NamedTuple):
    """A collider, or those pieces of an object that are in one body."""

    uid: int
    body: int = -1


def assign_filters(
    uids: np.ndarray, body_of: np.ndarray, objects: Iterable[tuple[int, int]], parties: Sequence[tuple[Party, Party]]
) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's uid, and the keys, for pairs of objects' uids and pairs of parties.

    Chunks share their object's uid. So those of a party get an *alias*, which also ignores all that the object does.
    """
    values, counts = np.unique(uids, return_counts=True)
    shared = set(values[counts > 1].tolist())
    aliases, names, renamed = dict[Party, int](), defaultdict[int, list[int]](list), uids.copy()
    for party in dict.fromkeys(party for pair in parties for party in pair if party.uid in shared):
        aliases[party] = renamed[(uids == party.uid) & (body_of == party.body)] = _FIRST_ALIAS - len(aliases)
        names[party.uid].append(aliases[party])
    pairs = [pair for a, b in objects for pair in product([a, *names[a]], [b, *names[b]])]
    pairs += [(aliases.get(a, a.uid), aliases.get(b, b.uid)) for a, b in parties]
    return renamed, np.unique(np.array([(min(pair) << 32) + max(pair) for pair in pairs], np.int64))


@inline
def is_ignored(keys: np.ndarray, uid: int, other_uid: int) -> bool:
    key, low, high = (int64(min(uid, other_uid)) << 32) + max(uid, other_uid), 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low < len(keys) and keys[low] == key

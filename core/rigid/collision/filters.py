"""The pairs of objects that pass through each other, as a sorted array of keys."""

from collections.abc import Iterable

import numpy as np
from numba import int64

from ...compute.jit import inline


def filter_keys(pairs: Iterable[tuple[int, int]]) -> np.ndarray:
    """Takes pairs of uids, in either order."""
    return np.unique(np.array([(min(pair) << 32) + max(pair) for pair in pairs], np.int64))


@inline
def is_ignored(keys: np.ndarray, uid: int, other_uid: int) -> bool:
    key, low, high = (int64(min(uid, other_uid)) << 32) + max(uid, other_uid), 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low < len(keys) and keys[low] == key

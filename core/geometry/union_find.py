"""Connected sets, for work that is done in every step: SciPy's graph search takes half a millisecond to set up."""

import numpy as np
from numba import int64

from ..compute.jit import inline, kernel


def label_components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """As `surface.components`: labels from 0 up, in the order of each set's lowest item."""
    labels = np.empty(count, np.int64)
    _label(np.ascontiguousarray(first, np.int64), np.ascontiguousarray(second, np.int64), labels)
    return labels


@inline
def find_root(root: np.ndarray, item: int) -> int:
    """With path halving."""
    while root[item] != item:
        root[item] = root[root[item]]
        item = int64(root[item])
    return item


@inline
def unite(root: np.ndarray, first: int, second: int) -> None:
    """The lower root becomes that of both."""
    first, second = find_root(root, first), find_root(root, second)
    root[max(first, second)] = min(first, second)


@kernel
def _label(first: np.ndarray, second: np.ndarray, labels: np.ndarray) -> None:
    for item in range(len(labels)):
        labels[item] = item
    for pair in range(len(first)):
        unite(labels, first[pair], second[pair])
    count = 0
    for item in range(len(labels)):  # an item's parent is lower than itself, and so has its label already
        is_root = labels[item] == item
        labels[item] = count if is_root else labels[labels[item]]
        count += is_root

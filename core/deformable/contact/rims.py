"""Drops contacts with inner edges and vertices, on which sliding cloth would trip.

A vertex over one face is also near the rim of the next. That pair's normal leans towards the vertex, so its plane is a
ramp that stands out of the surface. Only a local minimum of the distance is a contact (Merlhiot 2007): a pair goes if
another one has all its rows and more.
"""

import numpy as np

from ...compute.jit import inline, kernel
from .pairs import GAP, Pairs, copy_pair

_ROUNDING = 1e-6  # of a weight


def drop_inner_rims(contacts: Pairs, cloth_rows: int) -> None:
    count = contacts.count
    heads, links = np.full(cloth_rows, -1, np.int32), np.empty(4 * count, np.int32)
    masks, sizes = np.empty(count, np.int64), np.empty(count, np.uint8)
    contacts.count = _drop(contacts.rows, contacts.values, heads, links, masks, sizes)


@kernel
def _drop(
    rows: np.ndarray, values: np.ndarray, heads: np.ndarray, links: np.ndarray, masks: np.ndarray, sizes: np.ndarray
) -> int:
    """`heads` and `links` chain the slots of each row of cloth. A mask has a bit for each row that has weight."""
    for pair in range(len(rows)):
        mask = size = 0
        for slot in range(4):
            row = np.uint32(rows[pair, slot])
            if _sign(values, pair, slot) and values[pair, GAP] > 0:
                mask, size = mask | 1 << (row & 63), size + 1
                if row < len(heads):
                    links[4 * pair + slot], heads[row] = heads[row], 4 * pair + slot
        masks[pair], sizes[pair] = mask, size
    for pair in range(len(rows)):
        if 0 < sizes[pair] < 4:
            lowest = len(heads) - 1
            for slot in range(4):
                lowest = min(lowest, rows[pair, slot] if _sign(values, pair, slot) else lowest)
            link = heads[lowest]
            while link >= 0:
                other = link >> 2
                if not masks[pair] & ~masks[other] and sizes[other] > sizes[pair] and _has(rows, values, other, pair):
                    masks[pair] = 0  # what it has, the other has too
                    break
                link = links[link]
    kept = 0
    for pair in range(len(rows)):
        if masks[pair] or not sizes[pair]:
            copy_pair(rows, values, pair, rows, values, kept)
            kept += 1
    return kept


@inline
def _has(rows: np.ndarray, values: np.ndarray, other: int, pair: int) -> bool:
    """Whether the other has weight on all rows that the pair has, and parts them into the same two sides."""
    alike = weighted = 0
    for slot in range(4):
        weighted += abs(_sign(values, pair, slot))
        for theirs in range(4):
            alike += (
                _sign(values, pair, slot) * _sign(values, other, theirs) * (rows[pair, slot] == rows[other, theirs])
            )
    return abs(alike) == weighted


@inline
def _sign(values: np.ndarray, pair: int, slot: int) -> int:
    return int(values[pair, slot] > _ROUNDING) - int(values[pair, slot] < -_ROUNDING)

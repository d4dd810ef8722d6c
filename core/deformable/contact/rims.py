"""Drops contacts with inner edges and vertices, on which sliding cloth would trip.

A vertex over one face is also near the rim of the next. That pair's normal leans towards the vertex, so its plane is a
ramp that stands out of the surface. Only a local minimum of the distance is a contact: a pair goes if
another one has all its rows and more.
"""

import numpy as np

from ...compute.jit import inline, kernel
from .pairs import GAP, Pairs, copy_pair

_ROUNDING = 1e-6  # of a weight


def drop_inner_rims(contacts: Pairs, cloth_rows: int) -> None:
    count = contacts.count
    heads, links = np.full(cloth_rows + 1, -1, np.int32), np.empty(4 * count, np.int32)
    contacts.count = _drop(contacts.rows, contacts.values, heads, links, *np.empty((3, count), np.int64))


@kernel
def _drop(
    rows: np.ndarray,
    values: np.ndarray,
    heads: np.ndarray,
    links: np.ndarray,
    masks: np.ndarray,
    rims: np.ndarray,
    lowest: np.ndarray,
) -> int:
    """`heads` and `links` chain the slots of each row of cloth.

    A mask has the number of rows that have weight in its low three bits, and above them a hashed bit for each.
    """
    spare, count = len(heads) - 1, 0
    for pair in range(len(rows)):  # without a branch to mispredict
        mask, size, first = 0, 0, spare
        for slot in range(4):
            row, has_weight = rows[pair, slot], abs(_sign(values, pair, slot)) & int(values[pair, GAP] > 0)
            chain = min(row + (1 - has_weight) * spare, spare)
            links[4 * pair + slot], heads[np.uint64(chain)] = heads[np.uint64(chain)], 4 * pair + slot
            mask, size, first = (
                mask | has_weight << 3 + (row & 63) * 15 // 16,
                size + has_weight,
                min(first, chain),
            )
        masks[pair], rims[count], lowest[count] = mask | size, pair, first
        count += int(size < 4) & int(first < spare)
    dropped = 0
    for rim in range(count):
        pair, link = rims[rim], heads[lowest[rim]]
        size = masks[pair] & 7
        while link >= 0:
            other = link >> 2
            if (masks[pair] & ~masks[other] & ~7 == 0) & (masks[other] & 7 > size) and _has(rows, values, other, pair):
                rims[dropped], dropped = pair, dropped + 1
                break
            link = links[np.uint64(link)]
    count = len(rows)
    for rim in range(dropped - 1, -1, -1):
        count -= 1
        copy_pair(rows, values, count, rows, values, rims[rim])
    return count


@inline
def _has(rows: np.ndarray, values: np.ndarray, other: int, pair: int) -> bool:
    """Whether the other has weight on all rows that the pair has, and parts them into the same two sides."""
    alike = size = 0
    for slot in range(4):
        sign = _sign(values, pair, slot)
        size += abs(sign)
        for theirs in range(4):
            alike += sign * _sign(values, other, theirs) * (rows[np.uint64(pair), slot] == rows[other, theirs])
    return abs(alike) == size


@inline
def _sign(values: np.ndarray, pair: int, slot: int) -> int:
    weight = values[np.uint64(pair), slot]
    return int(weight > _ROUNDING) - int(weight < -_ROUNDING)

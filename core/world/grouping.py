"""Which objects are simulated together.

No choice made here changes the motion, because every domain keeps what does not touch apart. It sets the cost: small
groups are cheap to simulate again after an edit, but each has an overhead, and two that meet must be merged.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from ..geometry.runs import starts_of
from ..geometry.surface import components
from ..rigid.setup import Piece
from .overlaps import overlapping_owners
from .setup import Setup

# Merging two groups of solids simulates them again from time zero, so solids start in few, well separated groups.
_MOST_SOLID_GROUPS = 6
_SOLID_ROOM = 2.0  # m around a solid, besides its own size
_FLIGHT_TIME = 3.0  # s for which a solid is expected to keep its start velocity
_CAR_ROOM = 30.0  # m
_SURFACE_ROOM = 0.05  # m
_GROWTH = 0.25  # of its size on each side: solids that spread take in many neighbours at once, not one a frame


def first_groups(setup: Setup, joined: Iterable[frozenset[int]] = ()) -> list[frozenset[int]]:
    """The uids of each group at time zero. Those of each set in `joined` are known to meet."""
    domains = setup.domains
    surfaces = [*getattr(domains.get("water"), "ponds", ()), *getattr(domains.get("cloth"), "cloths", ())]
    groups = [frozenset([each.uid]) for each in surfaces]
    boxes = [_box(each.positions) + [[-_SURFACE_ROOM], [_SURFACE_ROOM]] for each in surfaces]
    ties = list(joined)
    if "rigid" in domains and (pieces := domains["rigid"].pieces):
        uids, tight = np.array([piece.uid for piece in pieces]), _piece_boxes(pieces)
        for members in _solid_groups(setup, uids, tight):
            groups.append(frozenset(uids[members].tolist()))
            boxes.append(_around(tight[members]))
        ties += [
            frozenset([each.uid, *(pieces[piece].uid for piece in np.unique(each.carriers) if piece >= 0)])
            for each in surfaces
            if getattr(each, "carriers", None) is not None
        ]
    number_of = {uid: number for number, group in enumerate(groups) for uid in group}
    tied = ([number_of[uid] for uid in tie if uid in number_of] for tie in ties)
    pairs = [(numbers[0], other) for numbers in tied for other in numbers[1:]]
    pairs += overlapping_owners([box[None] for box in boxes]).tolist()
    return [frozenset().union(*(groups[number] for number in each)) for each in _connected(len(groups), pairs)]


def meetings(reaches: Sequence[np.ndarray], has_solids: Sequence[bool]) -> list[list[int]]:
    """The numbers of the groups that must become one, given the boxes that each has reached."""
    pairs = overlapping_owners(reaches).tolist()
    if not pairs:
        return []
    for number in {each for pair in pairs for each in pair if has_solids[each]}:
        box = _around(reaches[number])
        grown = box + _GROWTH * (box - box[::-1])
        others = [other for other, solid in enumerate(has_solids) if not solid]
        near = overlapping_owners([grown[None], *(reaches[other] for other in others)])
        pairs += [(number, others[second - 1]) for first, second in near.tolist() if first == 0]
    return [each for each in _connected(len(reaches), pairs) if len(each) > 1]


def _connected(count: int, pairs: Sequence[Sequence[int]]) -> list[list[int]]:
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    sets: dict[int, list[int]] = {}
    for number, label in enumerate(components(count, first, second).tolist() if count else ()):
        sets.setdefault(label, []).append(number)
    return list(sets.values())


def _solid_groups(setup: Setup, uids: np.ndarray, tight: np.ndarray) -> list[np.ndarray]:
    """The pieces of each group. It cuts space at the widest gaps between where the solids are likely to go."""
    unit = _units(setup, uids)
    likely = tight.copy()
    flight = _FLIGHT_TIME * np.array([piece.velocity for piece in setup.domains["rigid"].pieces], float)
    likely += np.nan_to_num(np.stack([np.minimum(flight, 0), np.maximum(flight, 0)], axis=1))
    for car in getattr(setup.domains.get("vehicle"), "vehicles", ()):
        path_box = _around(np.stack([likely[car.piece], _box(car.path.points)])) if car.path else likely[car.piece]
        likely[car.piece] = path_box + [[-_CAR_ROOM], [_CAR_ROOM]]
    boxes, own = _boxes_by(unit, likely), _boxes_by(unit, tight)
    room = _SOLID_ROOM + (own[:, 1] - own[:, 0]).max(axis=1) + (own[:, 1, 2] - own[:, 0, 2].min()) / 4
    boxes += room[:, None, None] * [[-1], [1]]

    cells = [(np.arange(len(boxes)), *_widest_gap(boxes))]
    while len(cells) < _MOST_SOLID_GROUPS:
        number = max(range(len(cells)), key=lambda each: cells[each][1])
        if cells[number][1] <= 0:
            break
        members, _, before = cells.pop(number)
        cells += [(side, *_widest_gap(boxes[side])) for side in (members[before], members[~before])]
    return [np.flatnonzero(np.isin(unit, members)) for members, *_ in cells]


def _units(setup: Setup, uids: np.ndarray) -> np.ndarray:
    """Labels the pieces so that those of one object or one body, or bonded or jointed, are alike."""
    rigid, numbers = setup.domains["rigid"], np.arange(len(uids))
    pairs = [np.array([(joint.first.piece, joint.second.piece) for joint in rigid.joints], np.int64).reshape(-1, 2)]
    for labels in (uids, numbers if rigid.piece_bodies is None else rigid.piece_bodies):
        _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
        pairs.append(np.column_stack([numbers, firsts[inverse]]))
    if structures := setup.domains.get("destruction"):
        pairs.append(structures.bonds.chunks)
        pairs += [np.column_stack([each.pieces[:-1], each.pieces[1:]]) for each in structures.breakables]
    ends = np.concatenate(pairs)
    return components(len(uids), *ends[(ends >= 0).all(axis=1)].T)


def _widest_gap(boxes: np.ndarray) -> tuple[float, np.ndarray]:
    """Its width, and which boxes lie before it. It is an upright slab, since what is above a solid may fall on it."""
    best = 0.0, np.zeros(len(boxes), bool)
    for axis in range(2) if len(boxes) > 1 else ():
        order = np.argsort(boxes[:, 0, axis])
        gaps = boxes[order[1:], 0, axis] - np.maximum.accumulate(boxes[order[:-1], 1, axis])
        if gaps.max() > best[0]:
            best = float(gaps.max()), boxes[:, 0, axis] < boxes[order[gaps.argmax() + 1], 0, axis]
    return best


def _piece_boxes(pieces: Sequence[Piece]) -> np.ndarray:
    """Around each piece's bounding sphere. A piece that is not sound is left for the solver to name."""
    vertices = np.concatenate([*(np.reshape(piece.vertices, (-1, 3)) for piece in pieces), np.zeros((1, 3))])
    starts = starts_of([len(piece.vertices) for piece in pieces])[:-1]
    radii = np.sqrt(np.maximum.reduceat(np.einsum("ij,ij->i", vertices, vertices), starts))
    centres = np.array([piece.position for piece in pieces], float)
    return np.nan_to_num(centres[:, None] + radii[:, None, None] * [[-1], [1]], posinf=0, neginf=0)


def _boxes_by(labels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    order, starts = np.argsort(labels, kind="stable"), starts_of(np.bincount(labels))[:-1]
    return np.stack([np.minimum.reduceat(boxes[order, 0], starts), np.maximum.reduceat(boxes[order, 1], starts)], 1)


def _box(points: np.ndarray) -> np.ndarray:
    return np.array([(column.min(initial=np.inf), column.max(initial=-np.inf)) for column in points.T], float).T


def _around(boxes: np.ndarray) -> np.ndarray:
    return np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])

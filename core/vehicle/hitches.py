"""Finds from the joints which car tows each trailer, and where a trailer rests on its hitch."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..rigid.joints.setup import Joint
from .setup import Vehicle


def leaders(vehicles: Sequence[Vehicle], joints: Sequence[Joint]) -> np.ndarray:
    """For each trailer the number of the nearest car along the joints, and otherwise -1."""
    joined = defaultdict(list)
    for joint in joints:
        if min(joint.first.piece, joint.second.piece) >= 0:
            joined[joint.first.piece].append(joint.second.piece)
            joined[joint.second.piece].append(joint.first.piece)
    leader_of = {car.piece: number for number, car in enumerate(vehicles) if not car.layout.is_trailer}
    reached = list(leader_of)
    for piece in reached:  # the list grows
        for other in joined[piece]:
            if other not in leader_of:
                leader_of[other] = leader_of[piece]
                reached.append(other)
    return np.array([leader_of.get(car.piece, -1) if car.layout.is_trailer else -1 for car in vehicles])


def hitch_of(trailer: Vehicle, joints: Sequence[Joint]) -> np.ndarray | None:
    """The foremost joint ahead of its wheels that can bear weight."""
    layout = trailer.layout
    places = [
        np.array(joint.position)
        for joint in joints
        if trailer.piece in (joint.first.piece, joint.second.piece) and joint.kind not in ("ROPE", "SPRING")
    ]
    ahead = [place for place in places if place @ layout.axes[0] > (layout.hubs[:, 0] + layout.radii).max()]
    return max(ahead, key=lambda place: float(place @ layout.axes[0]), default=None)

"""Finds the closed parts of cloths that keep their volume."""

import numpy as np

from ..deformable.constraints.volume import Volumes
from ..errors import FlotsamError
from ..geometry.runs import starts_of
from ..geometry.surface import components, cone_volumes
from .air import facing_out
from .fabric import Fabric
from .net import Net


def make_volumes(fabric: Fabric, net: Net, pose: np.ndarray) -> Volumes:
    """A part keeps what it holds in `pose`, until it tears."""
    members: list[np.ndarray] = []
    rest: np.ndarray = np.empty(0)
    if (keeps := fabric.setting("keep_volume")[net.owner]).any():
        part, is_closed = _closed_parts(net)
        triangles = facing_out(fabric, net)
        rest = np.bincount(part[triangles[:, 0]], cone_volumes(pose[triangles]), len(is_closed))
        chosen = np.unique(part[keeps & is_closed[part]])
        members, rest = [np.flatnonzero(part == each) for each in chosen], rest[chosen]
    particles = np.concatenate([np.empty(0, np.int64), *members])
    return Volumes(starts_of(np.array([len(each) for each in members], int)), particles, rest)


def check_closed(fabric: Fabric, net: Net) -> None:
    """Cloth with seams may still close."""
    if (keeps := fabric.setting("keep_volume")).any():
        part, is_closed = _closed_parts(net)
        for number in np.setdiff1d(
            np.flatnonzero(keeps), [*net.owner[is_closed[part]], *fabric.owner[fabric.seams[:, 0]]]
        ):
            raise FlotsamError(
                f'"{fabric.cloths[number].name}" has no closed part whose volume it could keep. '
                "Fill its holes, or switch Keep Volume off."
            )


def _closed_parts(net: Net) -> tuple[np.ndarray, np.ndarray]:
    """The part of each particle, and whether each part is closed."""
    edges = net.edges[: len(net.edges) - len(net.ropes)]
    part = components(net.count, *edges.T)
    is_closed = np.bincount(part) > 3
    is_closed[part[edges[np.bincount(net.edge_of) % 2 == 1, 0]]] = False
    return part, is_closed

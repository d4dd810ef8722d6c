"""Turns the motion of solids in the world into values for their own location and rotation."""

from collections.abc import Sequence

import numpy as np
from bpy.types import Depsgraph, Object

from ..read.motion import is_animated, may_move
from ..read.stage import Stage

_MOST_SHEAR = 0.01


class Placement:
    """Where some objects stand at time zero, and what they hang from. Lengths are in Blender's units.

    An object's *socket* is the matrix between its own channels and the world: its parent's, with the parent inverse.
    """

    def __init__(self, stage: Stage, objects: Sequence[Object]) -> None:
        self.objects, self._metres = list(objects), stage.metres
        evaluated = [obj.evaluated_get(stage.depsgraph) for obj in objects]
        self._world = np.array([obj.matrix_world for obj in evaluated]).reshape(-1, 4, 4)
        self._scale = np.array([obj.scale * obj.delta_scale for obj in evaluated]).reshape(-1, 1, 3)
        numbers = {obj: number for number, obj in enumerate(objects)}
        self.carriers = np.full(len(objects), -1)  # the nearest ancestor that is among the objects
        self.has_parent = np.zeros(len(objects), bool)
        self.drifts = np.zeros(len(objects), bool)  # its socket is animated, apart from its carrier's motion
        self.sockets = np.tile(np.eye(4), (len(objects), 1, 1))  # in the carrier's frame, if there is one
        for number, obj in enumerate(objects):
            if obj.parent:
                self.has_parent[number] = True
                self.carriers[number], self.drifts[number] = _hanging(obj, numbers)
                self.sockets[number] = self.socket(number, stage.depsgraph)
        hung = np.flatnonzero(self.has_parent)
        for number in hung[_is_skewed(self._socket_in_world(hung, self.sockets[hung]))]:
            stage.warnings.append(
                f'"{objects[number].name}" will skew as it turns, since its parent is scaled unevenly. '
                "Apply the parent's scale, or clear the parent."
            )

    def socket(self, number: int, depsgraph: Depsgraph) -> np.ndarray:
        """As the depsgraph has it, but in the carrier's frame, so that the carrier's preview cancels out."""
        obj = self.objects[number].evaluated_get(depsgraph)
        if obj.parent_type == "OBJECT" and obj.parent.type != "CURVE":
            socket = obj.parent.matrix_world @ obj.matrix_parent_inverse
        else:
            socket = obj.matrix_world @ obj.matrix_basis.inverted_safe()
        if self.carriers[number] >= 0:
            socket = self.objects[self.carriers[number]].evaluated_get(depsgraph).matrix_world.inverted_safe() @ socket
        return np.array(socket)

    def channels(
        self, numbers: np.ndarray, motions: np.ndarray, carrier_motions: np.ndarray, sockets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The locations and rotation matrices that give those objects those motions. Any axes may go in front."""
        local = self._in_units(motions) @ self._world[numbers]
        if self.has_parent[numbers].any():
            carried = (self.carriers[numbers] >= 0)[:, None, None]
            sockets = self._socket_in_world(numbers, sockets)
            if carried.any():
                sockets = np.where(carried, self._in_units(carrier_motions), np.eye(4)) @ sockets
            local = np.linalg.inv(sockets) @ local
        rotations = local[..., :3, :3] * np.sign(self._scale[numbers])
        return local[..., :3, 3], rotations / np.linalg.norm(rotations, axis=-2, keepdims=True)

    def _socket_in_world(self, numbers: np.ndarray, sockets: np.ndarray) -> np.ndarray:
        carriers = self.carriers[numbers]
        return np.where((carriers >= 0)[:, None, None], self._world[carriers], np.eye(4)) @ sockets

    def _in_units(self, motions: np.ndarray) -> np.ndarray:
        scale = np.ones((4, 4))
        scale[:3, 3] = 1 / self._metres
        return motions * scale


def _hanging(obj: Object, numbers: dict[Object, int]) -> tuple[int, bool]:
    """The object's carrier or -1, and whether anything between the two may move."""
    link, drifts = obj, False
    while link.parent and link.parent not in numbers:
        drifts |= link.parent_type != "OBJECT" or is_animated(link.parent) or bool(link.parent.constraints)
        link = link.parent
    if link.parent:
        return numbers[link.parent], drifts
    return -1, drifts or obj.parent.type == "CURVE" or may_move(obj.parent)


def _is_skewed(sockets: np.ndarray) -> np.ndarray:
    stretches = np.linalg.svd(sockets[:, :3, :3], compute_uv=False)
    return stretches[:, 0] > stretches[:, 2] * (1 + _MOST_SHEAR)

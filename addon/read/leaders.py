"""The animated objects that keyframed pieces follow: a body itself, or the source of its chunks."""

from collections.abc import Callable
from functools import partial

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.rigid.setup import Piece, RigidInputs
from ...core.scene.motions import nearest_rotation
from ..objects import carrier_of, role_of
from ..rotations import quaternions_of
from .followers import refuse_if_carried
from .mesh import relative_to
from .movers import Mover
from .stage import Stage


class Leaders:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.rows: list[tuple[Object, Mover, np.ndarray]] = []  # with the origin of the piece's frame
        # Once a body is released the preview displaces it, so earlier frames cannot be read a second time.
        self._known: dict[int, RigidInputs] = {}

    def add(self, obj: Object, piece: Piece, release: int) -> None:
        if not _is_carried_by_keys(obj):
            refuse_if_carried(obj)
        self.follow(obj, piece, release, relative_to(obj, self._stage.matrix(obj), partial(self._stage.matrix, obj)))

    def follow(self, obj: Object, piece: Piece, release: int, moved: Callable[[Depsgraph], np.ndarray]) -> None:
        """`moved` gives the matrix that takes the piece from where it was at time zero."""
        stage, origin = self._stage, np.append(piece.position, 1)

        def read(depsgraph: Depsgraph) -> np.ndarray:
            """Without any animated scale."""
            matrix = moved(depsgraph)
            place = matrix[:3] @ origin
            matrix[:3, :3] = nearest_rotation(matrix[:3, :3])
            matrix[:3, 3] = place - matrix[:3, :3] @ origin[:3]
            return matrix

        mover = Mover(
            piece.name if role_of(obj) == "BONES" else obj.name,
            read,
            piece.vertices + piece.position,
            [obj],
            is_rigid=True,
            last_index=release,
        )
        self.rows.append((obj, stage.movers.add(mover), origin))

    def inputs(self, _: Depsgraph) -> RigidInputs:
        index = self._stage.movers.index
        if index not in self._known:
            inputs, last = self._read(index), self._known.get(index - 1)
            self._known[index] = last if last and _are_equally_still(inputs, last) else inputs
        return self._known[index]

    def _read(self, index: int) -> RigidInputs:
        matrices, trajectories = np.tile(np.eye(4), (len(self.rows), 1, 1)), {}
        for row, (_, mover, _) in enumerate(self.rows):
            if index <= mover.last_index:  # later its pose is the preview's, on which no input may depend
                matrices[row], knots = mover.trajectory.end, mover.knots
                is_sliding = knots is None or (len(knots) == 2 and (knots[0, :3, :3] == knots[1, :3, :3]).all())
                if mover.trajectory.cut or not is_sliding:
                    trajectories[row] = mover.trajectory
        position = np.einsum("nij,nj->ni", matrices[:, :3], [origin for *_, origin in self.rows])
        held = np.array([index < mover.last_index for _, mover, _ in self.rows])
        return RigidInputs(position, quaternions_of(matrices[:, :3, :3]), held, trajectories)


def _are_equally_still(first: RigidInputs, second: RigidInputs) -> bool:
    poses = (
        np.array_equal(getattr(first, name), getattr(second, name)) for name in ("position", "orientation", "held")
    )
    return not (first.trajectories or second.trajectories) and all(poses)


def _is_carried_by_keys(obj: Object) -> bool:
    """Whether its simulated parent follows its own animation for at least as long, so that the scene has its pose."""
    carrier = carrier_of(obj)
    if role_of(carrier) != "RIGID":
        return False
    return carrier.flotsam.rigid.keyframed and carrier.flotsam.rigid.release_frame >= obj.flotsam.rigid.release_frame

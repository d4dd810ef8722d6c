"""The two ways in which animation moves a thing: as a whole, or vertex by vertex. Imports no numba.

A *sample* is a (4, 4) matrix or (n, 3) points. Arrays of them are (things, moments, ...), and `rows` says which things.
"""

import math
from typing import NamedTuple, Protocol

import numpy as np

from .trajectory import MOST_MATRIX_SAMPLES, MOST_POINT_SAMPLES, Cut, Trajectory, screw

_CORNERS = np.array([(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)])
# Regularises a rotation that the points leave undetermined: first towards upright, and then towards none.
_UPRIGHT_BIAS = np.diag([1e-6, 1e-6, 1e-4])
_SAGITTA = 2e-4  # m, between an arc and the chords that stand for it
_FITTED_POINTS = 32


class Tolerance(NamedTuple):
    distance: float  # m
    fraction: float  # of the distance travelled in the frame


class Motion(Protocol):
    most_samples: int  # a frame
    plain: Tolerance  # within which one step from frame to frame will do
    fine: Tolerance  # within which several steps must follow the motion

    def lengths(self, rows: np.ndarray, differences: np.ndarray) -> np.ndarray:
        """(things, moments) m: the largest that each difference of two samples comes to at any vertex."""

    def between(self, first: np.ndarray, second: np.ndarray, fraction: float) -> np.ndarray:
        """As a `Trajectory` joins them."""

    def continued(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Extrapolates by the same step again."""

    def jump(self, row: int, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """(4, 4): the rigid motion that comes closest to taking one sample to the other."""

    def rotated(self, differences: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """Differences of one thing's samples, through a (3, 3) matrix."""


class RigidMotion:
    """Of things whose samples are matrices, which take the world at time zero to their place."""

    most_samples = MOST_MATRIX_SAMPLES
    # Straight steps pack a frame's acceleration into one jolt, which a load slips on. 1 m/s² strays 0.2 mm at 24 fps.
    plain, fine = Tolerance(2e-4, 0.0), Tolerance(1e-4, 0.005)

    def __init__(self, boxes: np.ndarray) -> None:
        """(things, 2, 3) m, at time zero."""
        corners = boxes[:, _CORNERS, range(3)]
        self._corners = np.concatenate([corners, np.ones((len(boxes), 8, 1))], axis=2)[:, None]

    def lengths(self, rows: np.ndarray, differences: np.ndarray) -> np.ndarray:
        return _longest(self._corners[rows] @ differences[:, :, :3].swapaxes(2, 3))

    def between(self, first: np.ndarray, second: np.ndarray, fraction: float) -> np.ndarray:
        if (first[..., :3, :3] == second[..., :3, :3]).all():
            return first + (second - first) * fraction
        return screw(first.reshape(-1, 4, 4), second.reshape(-1, 4, 4), np.array([fraction])).reshape(first.shape)

    def continued(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        is_flat = np.linalg.det(first) == 0  # scaled to nothing
        return np.asarray(second @ np.linalg.solve(np.where(is_flat[..., None, None], np.eye(4), first), second))

    def jump(self, row: int, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        centre = self._corners[row, 0].mean(axis=0)
        return _closest_motion(after[:3, :3] @ before[:3, :3].T, before[:3] @ centre, after[:3] @ centre)

    def rotated(self, differences: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        return np.concatenate([rotation @ differences[:, :3], differences[:, 3:]], axis=1)


class PointMotion:
    """Of one thing that deforms."""

    most_samples = MOST_POINT_SAMPLES

    def __init__(self, is_skinned: bool) -> None:
        """A chord strays from its arc by 3% of its length at a turn of 14°. A rig, slow to evaluate, is given more."""
        self.plain = Tolerance(1e-3, 0.05 if is_skinned else 0.03)
        self.fine = Tolerance(_SAGITTA, 0.03 if is_skinned else 0.01)

    def lengths(self, rows: np.ndarray, differences: np.ndarray) -> np.ndarray:
        return _longest(differences)

    def between(self, first: np.ndarray, second: np.ndarray, fraction: float) -> np.ndarray:
        return first + (second - first) * fraction

    def continued(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.asarray(2 * second - first)

    def jump(self, row: int, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return _fitted_motion(before, after)

    def rotated(self, differences: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        return np.asarray(differences @ rotation.T)


def of_points(points: np.ndarray, trajectory: Trajectory, knots: np.ndarray | None) -> Trajectory:
    """That of (n, 3) points which a trajectory of matrices carries along. Without its knots it stands still."""

    def placed(matrices: np.ndarray) -> np.ndarray:
        return np.asarray(points @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3])

    matrices, cut = trajectory.samples, trajectory.cut
    if knots is not None and (knots[:, :3, :3] != knots[0, :3, :3]).any():
        # Halving the steps of an arc leaves a quarter of the distance between it and its chords.
        middles = placed(screw(knots[:-1], knots[1:], np.array([0.5]))[:, 0])
        sagitta = _longest(middles - placed((knots[:-1] + knots[1:]) / 2)).max()
        parts = min(math.ceil(math.sqrt(sagitta / _SAGITTA)), MOST_POINT_SAMPLES // len(matrices))
        if parts > 1:
            between = screw(knots[:-1], knots[1:], np.arange(1, parts) / parts)
            matrices = np.concatenate([between, matrices[:, None]], axis=1).reshape(-1, 4, 4)
    every = math.ceil(len(matrices) / MOST_POINT_SAMPLES)
    return Trajectory(placed(matrices[every - 1 :: every]), cut and Cut(placed(cut.start), cut.jump))


def along_arc(start: np.ndarray, end: np.ndarray) -> Trajectory:
    """Of points that need no subframes. If they turn as a whole, as a turntable does, chords would shake a load."""
    some = slice(None, None, math.ceil(len(start) / _FITTED_POINTS))
    straight = Trajectory.to(end)
    before, after = (np.linalg.norm(np.diff(each[some], axis=0), axis=1) for each in (start, end))
    if (np.abs(after - before) > _SAGITTA).any() or np.ptp(end[some] - start[some], axis=0).max() <= _SAGITTA:
        return straight
    motion = _fitted_motion(start[some], end[some])
    arc = of_points(start, Trajectory.to(motion), np.array([np.eye(4), motion])).samples
    if len(arc) == 1 or _longest(arc[-1] - end) > _SAGITTA:
        return straight
    arc[-1] = end
    return Trajectory(arc)


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """The rotation of a (3, 3) matrix's polar decomposition."""
    left, _, right = np.linalg.svd(matrix)
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    return np.asarray(left @ right)


def _fitted_motion(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    start, end = before.mean(axis=0), after.mean(axis=0)
    return _closest_motion((after - end).T @ (before - start), start, end)


def _closest_motion(covariance: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Kabsch's method.

    Collinear points leave the rotation about their line undetermined, and a single point all of it.
    """
    singular_values = np.linalg.svd(covariance, compute_uv=False)
    if singular_values[1] <= _UPRIGHT_BIAS.max() * singular_values[0]:
        covariance = covariance + _UPRIGHT_BIAS * (singular_values[0] or 1)
    motion = np.eye(4)
    motion[:3, :3] = nearest_rotation(covariance)
    motion[:3, 3] = end - motion[:3, :3] @ start
    return motion


def _longest(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt((np.square(vectors) @ np.ones(3)).max(axis=-1)))

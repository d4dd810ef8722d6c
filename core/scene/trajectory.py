"""How animation brings something from one frame to the next. Imports no numba."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

MOST_POINT_SAMPLES, MOST_MATRIX_SAMPLES = 16, 64  # a frame


@dataclass(frozen=True)
class Cut:
    """A jump in the animation. It happens as the frame begins, takes no time and sweeps nothing."""

    start: np.ndarray  # one sample: where the trajectory begins, in place of the last frame's end
    jump: np.ndarray  # (4, 4): the rigid motion in world space that comes closest to it


@dataclass(frozen=True)
class Trajectory:
    """Samples at equal steps through a frame. The last is the frame's end; the beginning is the last frame's end.

    They are (k, n, 3) points in m, joined by straight lines, or (k, 4, 4) matrices, joined by `screw`.
    """

    samples: np.ndarray
    cut: Cut | None = None

    @classmethod
    def to(cls, end: np.ndarray) -> Trajectory:
        return cls(np.asarray(end, float)[None])

    @property
    def end(self) -> np.ndarray:
        return np.asarray(self.samples[-1])

    def knots(self, last_end: np.ndarray) -> np.ndarray:
        """The samples, with the frame's beginning in front."""
        return np.concatenate([(self.cut.start if self.cut else last_end)[None], self.samples])


def rotations_between(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(m, 3) rotation vectors, the shorter way, from (m, 4, 4) matrices to others. Scale and shear are left out."""
    left, _, right = np.linalg.svd(second[:, :3, :3] @ first[:, :3, :3].swapaxes(1, 2))
    left[:, :, 2] *= np.linalg.det(left @ right)[:, None]
    rotation = left @ right
    twice_sine = rotation[:, [2, 0, 1], [1, 2, 0]] - rotation[:, [1, 2, 0], [2, 0, 1]]  # times the axis
    twice_cosine = np.trace(rotation, axis1=1, axis2=2) - 1
    size = np.linalg.norm(twice_sine, axis=1)
    return np.asarray(twice_sine * (np.arctan2(size, twice_cosine) / np.maximum(size, 1e-300))[:, None])


def screw(first: np.ndarray, second: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    """(m, fractions, 4, 4) matrices between (m, 4, 4) pairs: a steady rotation about a fixed axis and a slide along it.

    That is exact for a hinge, a roller or a turntable, wherever its pivot lies. A change of scale goes linearly.
    """
    rotation_vector = rotations_between(first, second)
    rotation, slide = (each[:, 0] for each in _exponentials(rotation_vector, np.ones(1)))
    translation = second[:, :3, 3:] - rotation @ first[:, :3, 3:]
    rotations, slides = _exponentials(rotation_vector, fractions)
    unrotated = rotation.swapaxes(1, 2) @ second[:, :3, :3]
    shape = first[:, None, :3, :3] + (unrotated - first[:, :3, :3])[:, None] * fractions[:, None, None]
    between = np.tile(np.eye(4), (len(first), len(fractions), 1, 1))
    between[..., :3, :3] = rotations @ shape
    between[..., :3, 3:] = rotations @ first[:, None, :3, 3:] + slides @ np.linalg.solve(slide, translation)[:, None]
    return between


def _exponentials(rotation: np.ndarray, fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rodrigues' formula at each fraction of each rotation vector, and its integral over the fraction."""
    angle = np.maximum(np.linalg.norm(rotation, axis=1), 1e-9)[:, None, None, None]
    skew = np.cross(np.eye(3), rotation[:, None])[:, None] / angle
    t, square = fractions[:, None, None], skew @ skew
    sine, versine = np.sin(t * angle), 2 * np.sin(t * angle / 2) ** 2
    integral = t * np.eye(3) + versine / angle * skew + (t - sine / angle) * square
    return np.eye(3) + sine * skew + versine * square, integral

"""Finds bones and skin weights that reproduce a mesh's motion (after Le and Deng 2012).

Vertices are clustered by which rigid motion explains them best. Then each takes weights on its nearest few.
"""

from typing import NamedTuple

import numpy as np

INFLUENCES = 4  # bones on one vertex, as game engines allow
_ROUNDS, _WEIGHT_STEPS = 6, 40
_SAMPLED_FRAMES = 24


class Skinning(NamedTuple):
    centres: np.ndarray  # (frames, b, 3)
    rotations: np.ndarray  # (frames, b, 3, 3), since the first frame
    bones: np.ndarray  # (n, k)
    weights: np.ndarray  # (n, k), not negative and adding up to 1


def decompose(frames: np.ndarray, count: int) -> Skinning:
    """Of (frames, n, 3) positions, with at most `count` bones."""
    some = frames[np.unique(np.linspace(0, len(frames) - 1, _SAMPLED_FRAMES).astype(int))]
    labels = _spread_out(some.swapaxes(0, 1).reshape(frames.shape[1], -1), count)
    for _ in range(_ROUNDS):
        labels = np.unique(labels, return_inverse=True)[1]
        centres, rotations = _fitted(some, labels)
        errors = np.stack(
            [
                np.square(_moved(some[0], centres, rotations, [bone]) - some).sum(axis=(0, 2))
                for bone in range(labels.max() + 1)
            ],
            axis=1,
        )
        errors[np.arange(len(labels)), labels] -= 1e-9 * errors.max() + 1e-12  # so that rounding moves none
        labels, fitted_to = errors.argmin(axis=1), labels
    bones = np.argsort(errors, axis=1)[:, :INFLUENCES]
    misses = np.stack([_moved(some[0], centres, rotations, column) - some for column in bones.T])
    return Skinning(*_fitted(frames, fitted_to), bones, _best_weights(np.einsum("afni,bfni->nab", misses, misses)))


def skinned(rest: np.ndarray, skinning: Skinning) -> np.ndarray:
    """(frames, n, 3): what the bones make of the mesh."""
    centres, rotations, bones, weights = skinning
    return np.sum(
        [
            _moved(rest, centres, rotations, own) * weight[:, None]
            for own, weight in zip(bones.T, weights.T, strict=True)
        ],
        axis=0,
    )


def _spread_out(paths: np.ndarray, count: int) -> np.ndarray:
    """Initial labels, by farthest point sampling of the vertices' paths."""
    nearest, labels = np.square(paths - paths[0]).sum(axis=1), np.zeros(len(paths), int)
    for label in range(1, count):
        distances = np.square(paths - paths[nearest.argmax()]).sum(axis=1)
        labels[distances < nearest], nearest = label, np.minimum(nearest, distances)
    return labels


def _fitted(frames: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Kabsch's rigid fit for each cluster."""
    centres, rotations = [], []
    for label in range(labels.max() + 1):
        own = frames[:, labels == label].astype(float)
        centres.append(own.mean(axis=1))
        arms = own - centres[-1][:, None]
        covariance = arms.swapaxes(1, 2) @ arms[0]
        left, _, right = np.linalg.svd(covariance + np.eye(3) * (1e-9 * np.abs(covariance).max() + 1e-30))
        left[..., 2] *= np.linalg.det(left @ right)[:, None]
        rotations.append(left @ right)
    return np.stack(centres, axis=1), np.stack(rotations, axis=1)


def _moved(rest: np.ndarray, centres: np.ndarray, rotations: np.ndarray, bones: np.ndarray | list[int]) -> np.ndarray:
    return np.asarray(centres[:, bones] + (rotations[:, bones] @ (rest - centres[0, bones])[..., None])[..., 0])


def _best_weights(products: np.ndarray) -> np.ndarray:
    """Minimises wᵀ P w for each vertex, by trading weight between two of its bones at a time."""
    count, size = products.shape[:2]
    weights = np.tile(np.eye(size)[0], (count, 1))
    for step in range(_WEIGHT_STEPS if size > 1 else 0):
        a = step % size
        b = (a + 1 + step // size % (size - 1)) % size
        slope = ((products[:, a] - products[:, b]) * weights).sum(axis=1)
        curvature = products[:, a, a] + products[:, b, b] - 2 * products[:, a, b]
        traded = np.clip(-slope / np.maximum(curvature, 1e-30), -weights[:, a], weights[:, b])
        weights[:, a] += traded
        weights[:, b] -= traded
    return weights

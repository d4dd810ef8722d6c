"""Condenses the drops of many frames to one arc each, for a bake."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MOST_ARCS = 1_000_000  # beyond this, drops are thinned evenly


class Arcs(NamedTuple):
    """A drop is at `position + launch t + pull t² + ease t³`, t seconds after its start."""

    position: np.ndarray  # (k, 3) m
    launch: np.ndarray  # (k, 3) m/s
    pull: np.ndarray  # (k, 3) m/s²
    ease: np.ndarray  # (k, 3) m/s³: the drag lessens as it slows
    size: np.ndarray  # (k,) m, its radius
    start: np.ndarray  # (k,) s
    end: np.ndarray


def arcs_of(frames: Sequence[tuple[np.ndarray, np.ndarray]], times: np.ndarray, count: int) -> Arcs:
    """From each frame's `spray` and `drops`, which number `count` in all. An arc is Hermite's cubic."""
    stride = max(math.ceil(count / MOST_ARCS), 1)
    first, last = np.zeros((2, -(-count // stride), 3, 3), np.float32)
    born, seen = np.full((2, len(first)), -1)
    for index, (drops, numbers) in enumerate(frames):
        kept = numbers % stride == 0
        drops, rows = drops[kept], numbers[kept] // stride
        is_new = born[rows] < 0
        first[rows[is_new]], born[rows[is_new]], last[rows], seen[rows] = drops[is_new], index, drops, index
    first, last, born, seen = (each[born >= 0] for each in (first, last, born, seen))
    flight = np.maximum(times[seen] - times[born], 1e-9)[:, None]
    mean = np.where((seen > born)[:, None], (last[:, 0] - first[:, 0]) / flight, first[:, 1])
    launch, ahead, behind = first[:, 1], mean - first[:, 1], last[:, 1] - mean
    pull, ease = (2 * ahead - behind) / flight, (behind - ahead) / flight**2
    steps = np.diff(times, append=2 * times[-1] - times[-2])
    early = 0.01 * steps[born]  # or rounding might hide it in its first frame
    size, end = first[:, 2, 0] * np.cbrt(stride), times[seen] + 0.9 * steps[seen]
    return Arcs(first[:, 0] - launch * early[:, None], launch, pull, ease, size, times[born] - early, end)

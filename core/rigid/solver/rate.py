"""Chooses the substep rate, once for the whole shot: a change would make resting stacks rise or sink."""

import math

import numpy as np

from ...ports.bodies import FREE, Bodies, Pieces
from ..shapes.hulls import Hulls
from ..tolerances import MOST_EXTRA_SUBSTEPS, ORDINARY_RADIUS, STACK_SAG, SUBSTEP_RATE

_GIVE = 1.5e-4  # m that a contact yields for each body's weight on it, at SUBSTEP_RATE; it falls as the rate squared


def substep_rate(bodies: Bodies, pieces: Pieces, hulls: Hulls) -> float:
    """In Hz."""
    smallness = ORDINARY_RADIUS / float(np.median(pieces.radius))
    return SUBSTEP_RATE * min(
        math.sqrt(max(1.0, smallness, _sag(bodies, pieces, hulls) / STACK_SAG)), MOST_EXTRA_SUBSTEPS
    )


def _sag(bodies: Bodies, pieces: Pieces, hulls: Hulls) -> float:
    """The share of its height that the tallest column of loose bodies would lose: n of them lose n² / 2 gives."""
    body = pieces.body[hulls.piece]
    loose = np.flatnonzero((bodies.mode[body] == FREE) & (np.bincount(body)[body] == 1))
    if not len(loose):
        return 0.0
    size = 2 * np.median(hulls.half_size[loose], axis=0)
    columns = np.unique(np.rint(hulls.centre[loose, :2] / size[:2] + 0.23), axis=0, return_counts=True)[1]
    layers = min(columns.max(), 1 + np.ptp(hulls.centre[loose, 2]) / size[2])
    return float(layers * _GIVE / 2 / size[2])

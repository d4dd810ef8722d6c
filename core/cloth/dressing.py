"""The warm-up's spans. In them a posed rig goes from its rest pose, where its clothes fit, to the first frame's."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..domain import Inputs, Span, Surroundings
from ..scene.collider import Collider
from ..scene.ticks import TICK_RATE
from ..scene.trajectory import Trajectory
from .setup import Cloth

_STEP = 3 / TICK_RATE  # s
_MOVING_SHARE = 0.7  # of the warm-up; in the rest the cloth settles


def warm_up_spans(cloths: Sequence[Cloth], surroundings: Surroundings) -> Iterator[Span]:
    """Poses the colliders for each, and leaves them as they are at time zero."""
    inputs, colliders = surroundings.inputs, surroundings.colliders
    steps = math.ceil(max(cloth.settings.warm_up for cloth in cloths) / _STEP - 1e-6)
    duration = max((cloth.settings.warm_up for cloth in cloths if cloth.approach is not None), default=0.0)
    moving = colliders.members[colliders.first_moving :]

    def posed(time: float) -> Inputs:
        share = min(max((time + duration) / (_MOVING_SHARE * duration), 0), 1)
        share *= share * (3 - 2 * share)
        own = tuple(
            given if cloth.approach is None else replace(given, pin_targets=_between(cloth.approach, share))
            for cloth, given in zip(cloths, inputs.domains["cloth"], strict=True)
        )
        poses = tuple(Trajectory.to(_pose_of(each, share)) for each in moving)
        return replace(inputs, colliders=poses, domains={**inputs.domains, "cloth": own})

    after = posed(-steps * _STEP) if duration else inputs
    for left in range(steps, 0, -1):
        before = after
        if duration:
            after = posed((1 - left) * _STEP)
            colliders.advance(before.colliders, after.colliders, _STEP)
        yield Span(-left * _STEP, _STEP, 0.0, 1.0, before, after)
    if duration:
        colliders.rewind(surroundings.frame_time)


def _pose_of(collider: Collider, share: float) -> np.ndarray:
    if collider.approach is not None:
        return _between(collider.approach, share)
    return np.eye(4) if collider.is_rigid else collider.vertices


def _between(poses: np.ndarray, share: float) -> np.ndarray:
    place = share * (len(poses) - 1)
    first = min(int(place), len(poses) - 2)
    return np.asarray(poses[first] + (poses[first + 1] - poses[first]) * (place - first), float)

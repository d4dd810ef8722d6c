"""What the artist animates and what sets in by itself, for each cloth of an island, at any moment of a frame."""

from collections.abc import Sequence

import numpy as np

from ..domain import Inputs, Span
from .setup import Cloth, ClothInputs

_MOST_SHRINK = 0.9
_ANIMATED = ("pin_strength", "pressure", "shrink")


class Controls:
    def __init__(self, cloths: Sequence[Cloth], numbers: Sequence[int]) -> None:
        """`numbers` are their places in the inputs."""
        self._cloths, self._numbers = cloths, numbers
        self._unanimated = [ClothInputs(cloth.positions[cloth.pin_weights > 0]) for cloth in cloths]
        self.warm_up = np.array([cloth.settings.warm_up for cloth in cloths], float)
        self._fitting_time = np.array([max(cloth.settings.fitting_time, 1e-6) for cloth in cloths])
        self._all_fitted = float((self._fitting_time - self.warm_up).max())  # s

    def progress(self, time: float) -> np.ndarray:
        """Of the fitting: eased from 0 to 1."""
        if time >= self._all_fitted:
            return np.ones(len(self._cloths))
        fraction = np.clip((time + self.warm_up) / self._fitting_time, 0, 1)
        return fraction * fraction * (3 - 2 * fraction)

    def pin_path(self, span: Span) -> np.ndarray:
        """(steps + 1, targets, 3): all pin targets at equal steps through the span."""
        knots = [_knots(before, after) for before, after in self._ends(span)]
        fractions = np.linspace(span.first, span.last, max(len(each) for each in knots))
        return np.concatenate([_resampled(each, fractions) for each in knots], axis=1)

    def jumps(self, span: Span) -> list[np.ndarray | None]:
        """For each cloth, the (4, 4) cut that its pins make as the frame begins, if they hold it."""
        return [
            after.pin_trajectory.cut.jump
            if after is not before
            and after.pin_trajectory
            and after.pin_trajectory.cut
            and len(after.pin_targets)
            and _value(cloth, before, "pin_strength") > 0
            else None
            for cloth, (before, after) in zip(self._cloths, self._ends(span), strict=True)
        ]

    def value(self, name: str, span: Span) -> np.ndarray:
        """For each cloth, at the span's end."""
        pairs = zip(self._cloths, self._ends(span), strict=True)
        before, after = np.array([[_value(cloth, each, name) for each in ends] for cloth, ends in pairs], float).T
        return np.asarray(before + (after - before) * span.last)

    def scale(self, span: Span) -> np.ndarray:
        """Each cloth's size at the span's end, as a fraction of its size when cut."""
        return 1 - np.minimum(self.value("shrink", span), _MOST_SHRINK) * self.progress(span.time + span.duration)

    def change_during(self, span: Span) -> bool:
        return span.time < self._all_fitted or any(
            after is not before
            and (
                (_knots(before, after) != before.pin_targets).any()
                or any(_value(cloth, before, name) != _value(cloth, after, name) for name in _ANIMATED)
            )
            for cloth, (before, after) in zip(self._cloths, self._ends(span), strict=True)
        )

    def _ends(self, span: Span) -> list[tuple[ClothInputs, ClothInputs]]:
        return list(zip(self._own(span.before), self._own(span.after), strict=True))

    def _own(self, inputs: Inputs) -> list[ClothInputs]:
        given = inputs.domains.get("cloth")
        return [given[number] for number in self._numbers] if given else self._unanimated


def _value(cloth: Cloth, given: ClothInputs, name: str) -> float:
    animated = getattr(given, name)
    return float(getattr(cloth.settings, name) if animated is None else animated)


def _knots(before: ClothInputs, after: ClothInputs) -> np.ndarray:
    if after.pin_trajectory and after is not before:
        return after.pin_trajectory.knots(before.pin_targets)
    return np.array([before.pin_targets, after.pin_targets], float)


def _resampled(knots: np.ndarray, fractions: np.ndarray) -> np.ndarray:
    places = fractions * (len(knots) - 1)
    first = np.minimum(places.astype(int), len(knots) - 2)
    return np.asarray(knots[first] + (knots[first + 1] - knots[first]) * (places - first)[:, None, None])

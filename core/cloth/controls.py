"""What the artist animates and what sets in by itself, for each cloth, at any moment of a frame."""

from collections.abc import Sequence

import numpy as np

from ..domain import Inputs, Span
from .setup import Cloth

_MOST_SHRINK = 0.9
_ANIMATED = ("pin_strength", "pressure", "shrink")


class Controls:
    """`share` is a share of the frame that the span belongs to."""

    def __init__(self, cloths: Sequence[Cloth]) -> None:
        self._cloths = cloths
        self._still_targets = np.concatenate([cloth.positions[cloth.pin_weights > 0] for cloth in cloths])
        self.warm_up = np.array([cloth.settings.warm_up for cloth in cloths], float)
        self._fitting_time = np.array([max(cloth.settings.fitting_time, 1e-6) for cloth in cloths])
        self._all_fitted = float((self._fitting_time - self.warm_up).max())  # s

    def progress(self, time: float) -> np.ndarray:
        """Of the fitting: eased from 0 to 1."""
        if time >= self._all_fitted:
            return np.ones(len(self._cloths))
        share = np.clip((time + self.warm_up) / self._fitting_time, 0, 1)
        return share * share * (3 - 2 * share)

    def pin_targets(self, span: Span, share: float) -> np.ndarray:
        if span.before is span.after:
            return self._targets(span.after)
        before, after = self._targets(span.before), self._targets(span.after)
        return before + (after - before) * share

    def value(self, name: str, span: Span, share: float) -> np.ndarray:
        if span.before is span.after:
            return self._values(name, span.after)
        before, after = self._values(name, span.before), self._values(name, span.after)
        return before + (after - before) * share

    def scale(self, span: Span) -> np.ndarray:
        """Each cloth's size at the span's end, as a share of its size when cut."""
        shrink = np.minimum(self.value("shrink", span, span.last), _MOST_SHRINK)
        return 1 - shrink * self.progress(span.time + span.duration)

    def change_during(self, span: Span) -> bool:
        if span.time < self._all_fitted or not np.array_equal(self._targets(span.before), self._targets(span.after)):
            return True
        return any((self._values(name, span.before) != self._values(name, span.after)).any() for name in _ANIMATED)

    def _targets(self, inputs: Inputs) -> np.ndarray:
        given = inputs.domains.get("cloth")
        return np.concatenate([each.pin_targets for each in given]) if given else self._still_targets

    def _values(self, name: str, inputs: Inputs) -> np.ndarray:
        values = np.array([getattr(cloth.settings, name) for cloth in self._cloths], float)
        for number, given in enumerate(inputs.domains.get("cloth", ())):
            if (animated := getattr(given, name)) is not None:
                values[number] = animated
        return values

"""What the artist animates and what sets in by itself, for each cloth of an island, at any moment of a frame."""

from collections.abc import Sequence

import numpy as np

from ..domain import Inputs, Span
from .settings import KEYED_MATERIAL
from .setup import Cloth, ClothInputs

_MOST_SHRINK = 0.9
_ANIMATED = ("pin_strength", "pressure", "shrink")


class Controls:
    def __init__(self, cloths: Sequence[Cloth], numbers: Sequence[int]) -> None:
        """`numbers` are their places in the inputs."""
        self._cloths, self._numbers = cloths, numbers
        guides = [cloth.guide_rows() for cloth in cloths]
        self._rows = [rows[rows >= 0] for rows in guides]
        self._unanimated = [ClothInputs(np.zeros((rows.max() + 1, 3))) for rows in guides]
        for cloth, rows, given in zip(cloths, guides, self._unanimated, strict=True):
            given.pin_targets[rows[rows >= 0]] = cloth.positions[rows >= 0]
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
        knots = []
        for cloth, ends, rows, own in zip(self._cloths, self._ends(span), self._rows, self._unanimated, strict=True):
            if cloth.pin_mix and ends[0] is not own:
                knots.append(np.einsum("kpij,pi->kpj", _knots(*ends)[:, cloth.pin_mix[0]], cloth.pin_mix[1]))
            else:
                knots.append(_knots(*ends)[:, rows])
        if span.first == 0 and span.last == 1 and len({len(each) for each in knots}) == 1:
            return np.concatenate(knots, axis=1)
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
        ends = [(_value(cloth, before, name), _value(cloth, after, name)) for cloth, (before, after) in pairs]
        return np.array([before + (after - before) * span.last for before, after in ends])

    def pin_weights(self, span: Span) -> np.ndarray | None:
        """For all pin targets at the span's end, if any are animated."""
        if not any(cloth.has_animated_pins for cloth in self._cloths):
            return None
        weights = []
        for cloth, rows, (before, after) in zip(self._cloths, self._rows, self._ends(span), strict=True):
            if before.pin_weights is None or after.pin_weights is None:
                weights.append(cloth.pin_weights[cloth.guide_rows() >= 0])
            else:
                weights.append((before.pin_weights + (after.pin_weights - before.pin_weights) * span.last)[rows])
        return np.concatenate(weights)

    def materials(self, inputs: Inputs | None = None) -> np.ndarray:
        """For each cloth, the settings that `KEYED_MATERIAL` names."""
        given = self._own(inputs) if inputs else self._unanimated
        return np.array(
            [
                each.material or [getattr(cloth.settings, name) for name in KEYED_MATERIAL]
                for cloth, each in zip(self._cloths, given, strict=True)
            ],
            float,
        )

    def scale(self, span: Span) -> np.ndarray:
        """Each cloth's size at the span's end, as a fraction of its size when cut."""
        return 1 - np.minimum(self.value("shrink", span), _MOST_SHRINK) * self.progress(span.time + span.duration)

    def change_during(self, span: Span) -> bool:
        return span.time < self._all_fitted or any(
            after is not before
            and (
                (_knots(before, after) != before.pin_targets).any()
                or before.material != after.material
                or (before.pin_weights is not after.pin_weights and np.any(before.pin_weights != after.pin_weights))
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

"""Follows animation through a frame with as few samples as its motion needs, and finds its jumps. Imports no numba.

A sample costs an evaluation of the whole scene, which all things should share. So the work is a generator: it yields
the samples that it wants and is sent them. What is decided for a thing depends on that thing's samples alone.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeAlias, TypeVar

import numpy as np

from .motions import Motion, Tolerance
from .trajectory import Cut, Trajectory

_INSTANT = 2.0**-10  # of a frame: what happens within this is a jump
# Bisection aliases whole revolutions. A probe at this fraction, near the golden section, does not.
_PROBE = 391 * _INSTANT
_ROUNDING = 2.0**-22  # of a distance from the origin: Blender's positions are float32
_SHAKE = 0.005  # m: a vibration that is too fast to follow, and no larger than this, is no error


class Request(NamedTuple):
    """The answer has one sample for each entry."""

    rows: np.ndarray
    fractions: np.ndarray  # of the frame


Result = TypeVar("Result")
Sampling: TypeAlias = Generator[Request, np.ndarray, Result]


class TooFastError(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


class Traced(NamedTuple):
    trajectory: Trajectory
    gaps: list[tuple[float, float]]  # the fractions just before and after each jump that its cut stands for, in turn


class _Jump(NamedTuple):
    fraction: float  # the last before it
    before: np.ndarray
    after: np.ndarray
    rotation: np.ndarray  # (3, 3)


def trajectories(motion: Motion, frames: np.ndarray, least_steps: np.ndarray) -> Sampling[dict[int, Traced]]:
    """By row, for those that one step from frame to frame does not describe.

    `frames` are (things, 3, ...): the samples a frame before this one begins, at its beginning, and at its end. A thing
    that goes on as before is taken to be plain, unless its `least_steps` is above 0. Below 0 it always is.
    """
    return _Sampler(motion, frames, least_steps).run()


class _Sampler:
    def __init__(self, motion: Motion, frames: np.ndarray, least_steps: np.ndarray) -> None:
        self._motion, self._frames, self._least_steps = motion, frames, least_steps
        self._jumps: dict[int, list[_Jump]] = {}
        self._probes = frames[:, :1].copy()
        self._rounding = np.zeros(len(frames))

    def run(self) -> Sampling[dict[int, Traced]]:
        motion, frames, found = self._motion, self._frames, dict[int, Traced]()
        rows = np.arange(len(frames))
        # An acceleration takes the middle of a frame off its chord by an eighth of the second difference.
        second_difference = frames[:, 2:] - motion.continued(frames[:, :1], frames[:, 1:2])
        bend, travel, distance = motion.lengths(
            rows, np.concatenate([second_difference / 8, frames[:, 2:] - frames[:, 1:2], frames[:, 2:]], axis=1)
        ).T
        self._rounding = _ROUNDING * distance
        plain = self._allowed(motion.plain, rows, travel)
        suspects = rows[self._least_steps > 0]
        if not len(suspects) and (bend <= plain).all():
            return found
        self._probes[suspects] = yield from self._samples(suspects, np.array([_PROBE]))
        bend[suspects] = self._miss(suspects, frames[suspects, 1:])
        rows = rows[((bend > plain) & (self._least_steps >= 0)) | (self._least_steps > 1)]
        knots = frames[rows, 1:]

        while len(rows):
            steps = 2 * (knots.shape[1] - 1)
            middles = yield from self._samples(rows, np.arange(1, steps, 2) / steps)
            knots = np.insert(knots, np.arange(1, knots.shape[1]), middles, axis=1)
            errors, fine = self._errors(rows, knots)
            # Halving the steps of a smooth motion leaves a quarter of the error.
            if (yield from self._take_out_jumps(rows, knots, errors.max(axis=1) > 4 * fine, fine)):
                errors, fine = self._errors(rows, knots)
            error, miss, least = errors.max(axis=1), self._miss(rows, knots), self._least_steps[rows]
            is_done = (np.maximum(error, miss) <= 4 * fine) & (steps >= least)
            if steps >= motion.most_samples:
                self._refuse_if_lost(rows[~is_done], knots[~is_done], errors[~is_done], miss[~is_done])
                is_done[:] = True
            half_will_do = (np.maximum(error, miss) <= np.minimum(fine, plain[rows])) & (steps >= 2 * least)
            for row, own, is_halved in zip(rows[is_done].tolist(), knots[is_done], half_will_do[is_done], strict=True):
                if trajectory := self._trajectory(row, own[::2] if is_halved else own):
                    fractions = sorted(jump.fraction for jump in self._jumps.get(row, ()))
                    found[row] = Traced(trajectory, [(each, each + _INSTANT) for each in fractions])
            rows, knots = rows[~is_done], knots[~is_done]
        return found

    def _trajectory(self, row: int, knots: np.ndarray) -> Trajectory | None:
        if row in self._jumps:
            return Trajectory(knots[1:], Cut(knots[0], self._motion.jump(row, self._frames[row, 1], knots[0])))
        return Trajectory(knots[1:]) if len(knots) > 2 else None

    def _samples(self, rows: np.ndarray, fractions: np.ndarray) -> Sampling[np.ndarray]:
        """(things, moments, ...), as if the jumps that have been found had come as the frame began."""
        fractions = np.broadcast_to(fractions, (len(rows), fractions.shape[-1]))
        answer = yield Request(np.repeat(rows, fractions.shape[1]), fractions.ravel())
        samples = answer.reshape(*fractions.shape, *self._frames.shape[2:])
        for place, row in enumerate(rows.tolist()) if self._jumps else ():
            for jump in self._jumps.get(row, ()):
                self._carry(samples[place], fractions[place], jump)
        return samples

    def _carry(self, samples: np.ndarray, fractions: np.ndarray, jump: _Jump) -> None:
        earlier = fractions <= jump.fraction
        samples[earlier] = jump.after + self._motion.rotated(samples[earlier] - jump.before, jump.rotation)

    def _allowed(self, tolerance: Tolerance, rows: np.ndarray, travel: np.ndarray) -> np.ndarray:
        return np.asarray(tolerance.distance + tolerance.fraction * travel + self._rounding[rows])

    def _errors(self, rows: np.ndarray, knots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far the odd knots are from where the even ones would put them, and how far a thing may be."""
        motion = self._motion
        errors = motion.lengths(rows, knots[:, 1::2] - motion.between(knots[:, :-1:2], knots[:, 2::2], 0.5))
        return errors, self._allowed(motion.fine, rows, motion.lengths(rows, knots[:, 1:] - knots[:, :1]).max(axis=1))

    def _miss(self, rows: np.ndarray, knots: np.ndarray) -> np.ndarray:
        """How far the probe is from where the knots would put it; 0 for those without one."""
        miss = np.zeros(len(rows))
        if (chosen := self._least_steps[rows] > 0).any():
            step, fraction = divmod(_PROBE * (knots.shape[1] - 1), 1)
            expected = self._motion.between(
                knots[chosen, int(step), None], knots[chosen, int(step) + 1, None], fraction
            )
            miss[chosen] = self._motion.lengths(rows[chosen], self._probes[rows[chosen]] - expected)[:, 0]
        return miss

    def _take_out_jumps(
        self, rows: np.ndarray, knots: np.ndarray, is_rough: np.ndarray, least: np.ndarray
    ) -> Sampling[bool]:
        """Bisects each rough thing's longest step for as long as one half has most of the way. Changes `knots`."""
        steps, places, has_found = knots.shape[1] - 1, np.flatnonzero(is_rough), False
        if not len(places):
            return False
        first = self._motion.lengths(rows[places], np.diff(knots[places], axis=1)).argmax(axis=1) // 2 * 2
        chosen = first[:, None] + np.arange(3)
        fractions, samples = chosen / steps, knots[places[:, None], chosen]  # the ends and the middle of each bracket
        while len(places):
            halves = self._motion.lengths(rows[places], np.diff(samples, axis=1))
            kept = halves.argmax(axis=1)[:, None] + np.arange(2)
            fractions, samples = (each[np.arange(len(places))[:, None], kept] for each in (fractions, samples))
            is_abrupt = halves.max(axis=1) > np.maximum(2 * halves.min(axis=1), least[places])
            is_narrow = fractions[:, 1] - fractions[:, 0] <= _INSTANT
            for each in np.flatnonzero(is_abrupt & is_narrow):
                row, (before, after), has_found = int(rows[places[each]]), samples[each], True
                jump = _Jump(fractions[each, 0], before, after, self._motion.jump(row, before, after)[:3, :3])
                self._jumps.setdefault(row, []).append(jump)
                self._carry(knots[places[each]], np.arange(steps + 1) / steps, jump)
                self._carry(self._probes[row], np.array([_PROBE]), jump)
            places, fractions, samples = (each[is_abrupt & ~is_narrow] for each in (places, fractions, samples))
            if len(places):
                middles = _next_guesses(*fractions.T)[:, None]
                samples = np.insert(samples, [1], (yield from self._samples(rows[places], middles)), axis=1)
                fractions = np.insert(fractions, [1], middles, axis=1)
        return has_found

    def _refuse_if_lost(self, rows: np.ndarray, knots: np.ndarray, errors: np.ndarray, miss: np.ndarray) -> None:
        """Raises if the motion is aliased.

        A corner makes one step's error large, but too fast a rotation makes all so: at half a revolution per step, the
        error over the step's length is sin(π / 4).
        """
        step = self._motion.lengths(rows, np.diff(knots, axis=1)).max(axis=1)
        is_lost = (np.median(errors, axis=1) > 0.7 * step + _SHAKE) | (miss > 0.5 * step + _SHAKE)
        if is_lost.any():
            raise TooFastError(int(rows[is_lost.argmax()]))


def _next_guesses(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Where to sample next. Most jumps are at a key and most keys on a frame, so the ends are tried first."""
    return np.where(
        high == 1, 1 - _INSTANT, np.where(low == 0, _INSTANT, np.round((low + high) / 2 / _INSTANT) * _INSTANT)
    )

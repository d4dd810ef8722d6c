"""Chips that fly from broken faces, bounce and lie. A flight is a few parabolas, so it plays at any time exactly."""

from typing import NamedTuple

import numpy as np

from ..events import BREAK, Events
from ..geometry.surface import norms, unit
from ..scene.air import AIR_DENSITY
from .forcing import Forcing
from .rays import Scenery

MOST_CHIPS = 50_000
_CHIPS_PER_BREAK = 6
_CHIP_SIZE = 0.045  # of the width of its face
_SCATTER = 1.0  # m/s, for a face 0.2 m wide
_BOUNCES = 5
_RESTITUTION, _TANGENTIAL_RESTITUTION = 0.3, 0.55  # the fractions of its normal and tangential speed that a chip keeps
_FLIGHT_STEP = 1 / 20  # s: a parabola strays 3 mm from its chord
_LONGEST_FLIGHT = 8.0  # s; by then it has left the picture
_DRAG = 3 / 8 * AIR_DENSITY / 2400  # times speed² over radius, in m/s²: a lump of stone with a drag coefficient of 1
_BEND = 0.15  # of the pull on a chip: a larger change begins a new parabola


class Arcs(NamedTuple):
    """From `start` to `end` a chip is at position + velocity t + pull t² / 2, with t counted from `start`."""

    chip: np.ndarray  # (k,) int32
    start: np.ndarray  # (k,) s
    end: np.ndarray  # (k,) s; infinite for its last
    position: np.ndarray  # (k, 3) m
    velocity: np.ndarray  # (k, 3) m/s
    pull: np.ndarray  # (k, 3) m/s²: of gravity, air and fields, or zero once it lies
    size: np.ndarray  # (k,) m: its radius
    piece: np.ndarray  # (k,): the one that it broke off


def on_faces(events: Events, scenery: Scenery, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A point on each event's face, and the direction from the face's centre to it."""
    outward = unit(np.cross(events.normal, rng.normal(size=events.normal.shape)))
    offsets = outward * np.sqrt(events.area * rng.random(len(outward)) / np.pi)[:, None]
    # The face is taken for a disc, which may lie on the ground or reach into it.
    centres = events.position - 0.02 * events.normal * np.sqrt(events.area)[:, None]
    fractions = np.minimum(0.9 * scenery.cast(centres, centres + offsets)[0], 1)
    return centres + offsets * fractions[:, None], outward


def make_debris(
    events: Events,
    amount: float,
    forcing: Forcing,
    scenery: Scenery,
    duration: float,
    rng: np.random.Generator,
    most: int = MOST_CHIPS,
) -> Arcs:
    breaks = events.where((events.kind == BREAK) & (events.area > 0))
    count = min(round(amount * _CHIPS_PER_BREAK * len(breaks.area)), most)
    widths = np.sqrt(breaks.area.astype(float))
    born = breaks.where(rng.choice(len(widths), count, p=widths / widths.sum()) if count else np.empty(0, int))
    positions, outward = on_faces(born, scenery, rng)
    widths = np.sqrt(born.area)
    sizes = _CHIP_SIZE * widths * np.minimum(rng.lognormal(0, 0.6, count), 4)
    scatter = (_SCATTER * np.sqrt(widths / 0.2) + 0.15 * norms(born.velocity)) * rng.gamma(2, 0.5, count)
    directions = outward + 0.5 * rng.normal(size=(count, 3))
    velocities = born.velocity * rng.uniform(0.4, 1.15, (count, 1)) + directions * scatter[:, None]
    return _Flight(born, positions, velocities, sizes, forcing, scenery).until(duration)


class _Flight:
    """Each chip's present arc, and all that have begun."""

    def __init__(
        self, born: Events, positions: np.ndarray, velocities: np.ndarray, sizes: np.ndarray, forcing: Forcing,
        scenery: Scenery,
    ) -> None:  # fmt: skip
        self._forcing, self._scenery, times, count = forcing, scenery, born.time, len(born.time)
        self._born = times.astype(float)
        self._times = times.astype(float)  # to which each has been followed
        ends, pulls = np.full(count, np.inf), np.zeros((count, 3))
        motion = positions.astype(float), velocities.astype(float), pulls
        self._arcs = Arcs(np.arange(count, dtype=np.int32), self._born.copy(), ends, *motion, sizes, born.pieces[:, 0])
        self._bounces, self._is_flying = np.zeros(count, int), np.ones(count, bool)
        self._ended: list[Arcs] = []

    def until(self, duration: float) -> Arcs:
        while len(flying := np.flatnonzero(self._is_flying)):
            steps = np.floor(self._times[flying] / _FLIGHT_STEP + 1e-6)
            self._advance(flying[steps == steps.min()], steps.min() * _FLIGHT_STEP)
            self._is_flying &= self._times <= np.minimum(self._born + _LONGEST_FLIGHT, duration)
        return Arcs(*map(np.concatenate, zip(*self._ended, self._arcs, strict=True)))

    def _advance(self, chips: np.ndarray, time: float) -> None:
        """To the end of the step that begins at that time, or to what they hit before."""
        arcs, times = self._arcs, self._times[chips]
        positions, velocities = self._motion(chips, times)
        wind, pull, rate = self._forcing.sample(positions, velocities, time, _FLIGHT_STEP)
        gravity, drag = self._forcing.gravity_at(time), _DRAG * norms(velocities - wind) / arcs.size[chips]
        pull += gravity + drag[:, None] * (wind - velocities) - rate[:, None] * velocities
        pull /= 1 + (drag + rate)[:, None] * _FLIGHT_STEP
        bends = (norms(pull - arcs.pull[chips]) > _BEND * norms(pull)) | (times == arcs.start[chips])
        self._begin_arcs(chips[bends], times[bends], positions[bends], velocities[bends], pull[bends])

        end = time + _FLIGHT_STEP
        ends = self._motion(chips, end)[0]
        fractions, normals = self._scenery.cast(positions, ends)
        self._times[chips], hit = times + (end - times) * np.minimum(fractions, 1), np.isfinite(fractions)
        self._bounce(chips[hit], positions[hit] + (ends - positions)[hit] * fractions[hit, None], normals[hit], gravity)

    def _bounce(self, chips: np.ndarray, hits: np.ndarray, normals: np.ndarray, gravity: np.ndarray) -> None:
        positions, velocities = self._motion(chips, self._times[chips])
        across = np.einsum("ij,ij->i", velocities, normals)[:, None] * normals
        velocities = _TANGENTIAL_RESTITUTION * (velocities - across) - _RESTITUTION * across
        self._bounces[chips] += 1
        is_floor = normals @ gravity < -0.5 * norms(gravity)
        flies = ~(is_floor & (norms(velocities) < 0.3)) & (self._bounces[chips] <= _BOUNCES)
        sunk = np.maximum(np.einsum("ij,ij->i", hits - positions, normals), 0)  # the arc may pass under its chord
        positions += (sunk + 0.1 * self._arcs.size[chips])[:, None] * normals
        motion = (each * flies[:, None] for each in (velocities, self._arcs.pull[chips]))
        self._begin_arcs(chips, self._times[chips], positions, *motion)
        self._is_flying[chips] = flies

    def _motion(self, chips: np.ndarray, times: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        arcs = self._arcs
        age, pull = (times - arcs.start[chips])[:, None], arcs.pull[chips]
        return arcs.position[chips] + (arcs.velocity[chips] + pull * age / 2) * age, arcs.velocity[chips] + pull * age

    def _begin_arcs(self, chips: np.ndarray, times: np.ndarray, *motion: np.ndarray) -> None:
        arcs = self._arcs
        has_lasted = times > arcs.start[chips]
        self._ended.append(Arcs(*(column[chips[has_lasted]] for column in arcs))._replace(end=times[has_lasted]))
        arcs.start[chips], (arcs.position[chips], arcs.velocity[chips], arcs.pull[chips]) = times, motion

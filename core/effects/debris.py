"""Chips that fly from broken faces, bounce and lie. A flight is a few parabolas, so it plays at any time exactly."""

from typing import NamedTuple

import numpy as np

from ..events import BREAK, Events
from ..geometry.surface import norms, unit
from .rays import Scenery

MOST_CHIPS = 50_000
_CHIPS_A_BREAK = 6
_CHIP_SIZE = 0.045  # of the width of its face
_SCATTER = 1.0  # m/s, for a face 0.2 m wide
_BOUNCES = 5
_RESTITUTION, _GRIP = 0.3, 0.55  # the shares of its speed, across and along a surface, that a chip keeps
_FLIGHT_STEP = 1 / 20  # s: a parabola strays 3 mm from its chord


class Arcs(NamedTuple):
    """From `start` to `end` a chip is at position + velocity t + pull t² / 2, with t counted from `start`."""

    chip: np.ndarray  # (k,) int32
    start: np.ndarray  # (k,) s
    end: np.ndarray  # (k,) s; infinite for its last
    position: np.ndarray  # (k, 3) m
    velocity: np.ndarray  # (k, 3) m/s
    pull: np.ndarray  # (k, 3) m/s²: gravity, or zero once it lies
    size: np.ndarray  # (k,) m: its radius


def on_faces(events: Events, scenery: Scenery, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A point on each event's face, and the direction from the face's centre to it."""
    outward = unit(np.cross(events.normal, rng.normal(size=events.normal.shape)))
    offsets = outward * np.sqrt(events.area * rng.random(len(outward)) / np.pi)[:, None]
    # The face is taken for a disc, which may lie on the ground or reach into it.
    centres = events.position - 0.02 * events.normal * np.sqrt(events.area)[:, None]
    shares = np.minimum(0.9 * scenery.cast(centres, centres + offsets)[0], 1)
    return centres + offsets * shares[:, None], outward


def make_debris(
    events: Events, amount: float, gravity: np.ndarray, scenery: Scenery, duration: float, rng: np.random.Generator
) -> Arcs:
    breaks = events.where((events.kind == BREAK) & (events.area > 0))
    count = min(round(amount * _CHIPS_A_BREAK * len(breaks.area)), MOST_CHIPS)
    widths = np.sqrt(breaks.area.astype(float))
    born = breaks.where(rng.choice(len(widths), count, p=widths / widths.sum()) if count else np.empty(0, int))
    positions, outward = on_faces(born, scenery, rng)
    widths = np.sqrt(born.area)
    sizes = _CHIP_SIZE * widths * np.minimum(rng.lognormal(0, 0.6, count), 4)
    scatter = (_SCATTER * np.sqrt(widths / 0.2) + 0.15 * norms(born.velocity)) * rng.gamma(2, 0.5, count)
    directions = outward + 0.5 * rng.normal(size=(count, 3))
    velocities = born.velocity * rng.uniform(0.4, 1.15, (count, 1)) + directions * scatter[:, None]
    return _fly(born.time, positions, velocities, sizes, np.asarray(gravity, float), scenery, duration)


def _fly(
    times: np.ndarray,
    positions: np.ndarray,
    velocities: np.ndarray,
    sizes: np.ndarray,
    gravity: np.ndarray,
    scenery: Scenery,
    duration: float,
) -> Arcs:
    chips, parts = np.arange(len(times), dtype=np.int32), []
    for bounce in range(_BOUNCES + 1):
        flights, normals = _next_hits(positions, velocities, gravity, scenery, duration - times)
        pulls = np.tile(gravity, (len(chips), 1))
        parts.append(Arcs(chips, times, times + flights, positions, velocities, pulls, sizes[chips]))
        hit = np.isfinite(flights)
        chips, flight, normals, times = chips[hit], flights[hit, None], normals[hit], (times + flights)[hit]
        positions = (
            positions[hit] + velocities[hit] * flight + gravity * flight**2 / 2 + 0.1 * sizes[chips, None] * normals
        )
        velocities = velocities[hit] + gravity * flight
        across = np.einsum("ij,ij->i", velocities, normals)[:, None] * normals
        velocities = _GRIP * (velocities - across) - _RESTITUTION * across

        is_floor = normals @ gravity < -0.5 * norms(gravity)
        lies = (is_floor & (norms(velocities) < 0.3)) | (bounce == _BOUNCES)
        still, forever = np.zeros((lies.sum(), 3)), np.full(lies.sum(), np.inf)
        parts.append(Arcs(chips[lies], times[lies], forever, positions[lies], still, still, sizes[chips[lies]]))
        chips, times, positions, velocities = chips[~lies], times[~lies], positions[~lies], velocities[~lies]
    return Arcs(*map(np.concatenate, zip(*parts, strict=True)))


def _next_hits(
    positions: np.ndarray, velocities: np.ndarray, gravity: np.ndarray, scenery: Scenery, time_left: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How long each flies, which is infinite if the shot ends first, and the normal of what it hits."""
    flights, normals = np.full(len(positions), np.inf), np.zeros_like(positions)
    flying, time = np.arange(len(positions)), 0.0
    while len(flying := flying[time_left[flying] > time]):
        step = max(_FLIGHT_STEP, (time - 4) / 4)  # after a few seconds it has missed the scenery
        ends = (positions[flying] + velocities[flying] * t + gravity * t**2 / 2 for t in (time, time + step))
        shares, found = scenery.cast(*ends)
        hit = np.isfinite(shares)
        flights[flying[hit]], normals[flying[hit]] = time + step * shares[hit], found[hit]
        flying, time = flying[~hit], time + step
    return flights, normals

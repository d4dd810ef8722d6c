"""The velocity of the air at a point and a time: steady wind, gusts and turbulence.

Gusts and eddies are sums of travelling waves that move the air across their own direction. Such a flow has no
sources, needs no state, and is the same at any frame rate.
"""

import functools
from typing import NamedTuple

import numpy as np

from ..compute.elementary import nearest_integer, power
from ..compute.jit import inline, kernel
from ..compute.vec import Real, Vec3, dot, length, like, load3, maximum, select, store3
from .fields import WIND, ForceFields

_WAVES = 12  # for each field
_SCALES = np.geomspace(1.0, 0.2, _WAVES)  # wavelengths, as shares of the longest
_GUST_LENGTH = 8.0  # m, the longest wave in a wind
_EDDY_SIZE = 1.0  # m, when a turbulence field gives none
_GUST_SHARE = 0.25  # r.m.s. speed of the gusts over that of the wind, at a Noise Amount of 1


class Wind(NamedTuple):
    fields: ForceFields
    steady: np.ndarray  # (k, 3) m/s
    waves: np.ndarray  # (k, _WAVES, 3) cycles/m
    swings: np.ndarray  # (k, _WAVES, 3) m/s
    timing: np.ndarray  # (k, _WAVES, 2): Hz, and cycles at time zero


def make_wind(fields: ForceFields, paced_by: ForceFields | None = None) -> Wind:
    """`paced_by` sets how fast gusts travel. Pass the fields at time zero if their speed is animated.

    A frequency that followed the animation would sweep the phase, which is frequency × time, ever faster.
    """
    count = len(fields.kind)
    pace = paced_by if paced_by is not None and len(paced_by.kind) == count else fields
    waves, swings, timing = np.zeros((count, _WAVES, 3)), np.zeros((count, _WAVES, 3)), np.zeros((count, _WAVES, 2))
    blows = fields.kind == WIND
    for field in range(count):
        heading, across, churn, phase = _pattern(int(fields.seed[field]))
        longest = _GUST_LENGTH if blows[field] else 2 * (fields.size[field] or _EDDY_SIZE)
        strength = _GUST_SHARE * np.sqrt(fields.gusts[field]) if blows[field] else 1.0
        speed = np.copysign(max(abs(pace.speed[field]), 2.0), pace.speed[field])
        waves[field] = heading / (longest * _SCALES[:, None])
        swings[field] = across * strength * fields.speed[field]
        carried = waves[field] @ pace.direction[field] * blows[field]
        timing[field] = np.c_[speed * (churn / (longest * _SCALES) - carried), phase]
    return Wind(fields, fields.direction * (fields.speed * blows)[:, None], waves, swings, timing)


def air_velocities(fields: ForceFields, points: np.ndarray, time: float) -> np.ndarray:
    """(n, 3) m/s at (n, 3) points."""
    velocities = np.zeros((len(points), 3))
    if len(fields.kind):
        _sample(make_wind(fields), np.ascontiguousarray(points, float), float(time), velocities)
    return velocities


@inline
def air_velocity(wind: Wind, point: Vec3, time: float) -> Vec3:
    """At one point in world space, or at eight."""
    total = like(point, 0)
    for field in range(len(wind.steady)):
        offset = point - like(point, load3(wind.fields.origin, field))
        velocity = like(point, load3(wind.steady, field))
        if wind.fields.kind[field] != WIND or wind.fields.gusts[field] > 0:
            for wave in range(_WAVES):
                cycles = (wind.timing[field, wave, 0] * time + wind.timing[field, wave, 1]) % 1.0
                swing = _sine(dot(point, like(point, load3(wind.waves, (field, wave)))) + like(point.x, cycles))
                velocity += like(point, load3(wind.swings, (field, wave))) * swing
        total += velocity * _reach(wind.fields, field, offset)
    return total


@functools.lru_cache(maxsize=64)
def _pattern(seed: int) -> tuple[np.ndarray, ...]:
    """For each wave: its heading, its swing (Kolmogorov's spectrum, r.m.s. 1 in all), its churn and its phase."""
    random = np.random.default_rng(abs(seed))
    heading = random.normal(size=(_WAVES, 3))
    across = np.cross(heading, random.normal(size=(_WAVES, 3)))
    heading, across = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (heading, across))
    size = np.cbrt(_SCALES)
    size *= np.sqrt(2 / np.sum(size**2))
    return heading, across * size[:, None], random.uniform(0.1, 0.4, _WAVES), random.random(_WAVES)


@inline
def _sine(cycles: Real) -> Real:
    """sin(2π cycles) within 0.1%, from two parabolas."""
    turn = cycles - nearest_integer(cycles)
    rough = turn * (like(turn, 8) - like(turn, 16) * abs(turn))
    return rough * (like(turn, 0.775) + like(turn, 0.225) * abs(rough))


@inline
def _reach(fields: ForceFields, field: int, offset: Vec3) -> Real:
    distance = length(offset)
    if fields.from_plane[field]:
        distance = abs(dot(offset, like(offset, load3(fields.direction, field))))
    one = like(distance, 1)
    reach = one
    if fields.power[field] > 0:
        reach = power(maximum(one + distance - like(one, fields.near[field]), one), like(one, -fields.power[field]))
    return select(distance > like(one, fields.far[field]), like(one, 0), reach)


@kernel
def _sample(wind: Wind, points: np.ndarray, time: float, velocities: np.ndarray) -> None:
    for index in range(len(points)):
        store3(velocities, index, air_velocity(wind, load3(points, index), time))

"""Force fields as kernels read them, with what all kinds share: the shape, the falloff and the eddies.

Eddies are sums of travelling waves that move the air across their own direction. Such a flow has no sources, needs no
state, and is the same at any frame rate. All functions take one point in world space, or eight.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from ..compute.elementary import arctan2, nearest_integer, power
from ..compute.jit import inline
from ..compute.vec import Real, Vec3, dot, length, like, load3, maximum, select
from .fields import CONE, LINE, PLANE, POINT, SPHERE, TURBULENCE, VORTEX, WIND, ForceFields, is_active, is_restless

ORIGIN, AXIS, _ANCHOR = range(3)  # rows of `Effectors.vectors`
_WAVES = 12  # for each field
_SCALES = np.geomspace(1.0, 0.2, _WAVES)  # wavelengths, as fractions of the longest
_GUST_LENGTH = 8.0  # m, the longest wave in a wind
_EDDY_SIZE = 1.0  # m, when a field gives none
_SCALARS = [name for name in ForceFields._fields if name not in ("origin", "direction", "pace", "anchor", "seed")]
_ROW = np.dtype([*((name, np.float64) for name in _SCALARS), ("has_eddies", np.bool_)], align=True)


class Effectors(NamedTuple):
    """One row for each field that does something."""

    rows: np.ndarray  # (k,) records, with the names of `ForceFields`
    vectors: np.ndarray  # (k, 3, 3)
    waves: np.ndarray  # (k, _WAVES, 3, 3): wave vector in cycles/m; amplitude; Hz, phase in cycles, and 0
    blows: bool  # whether any of them moves the air
    pulls: bool  # whether any accelerates things


_recent: tuple[tuple[ForceFields, Effectors], ...] = ()


def make_effectors(fields: ForceFields) -> Effectors:
    """Cheap when it is asked again for the same object."""
    global _recent
    for known, effectors in _recent:
        if known is fields:
            return effectors
    active = is_active(fields)
    effectors = _prepare(ForceFields(*(column[active] for column in fields)))
    _recent = ((fields, effectors), *_recent[:3])
    return effectors


def _prepare(fields: ForceFields) -> Effectors:
    rows, waves = np.zeros(len(fields.kind), _ROW), np.zeros((len(fields.kind), _WAVES, 3, 3))
    for name in _SCALARS:
        rows[name] = getattr(fields, name)
    rows["shape"][(fields.kind == VORTEX) & (fields.shape == PLANE)] = LINE  # Blender measures it from its axis
    rows["has_eddies"] = is_restless(fields)
    for field in np.flatnonzero(rows["has_eddies"]):
        heading, amplitude, change_rate, phase = _pattern(int(fields.seed[field]))
        kind, pace = fields.kind[field], fields.pace[field]
        longest = _GUST_LENGTH if kind == WIND else 2 * ((kind == TURBULENCE and fields.size[field]) or _EDDY_SIZE)
        cycles = heading / (longest * _SCALES[:, None])
        carried = (cycles * pace).sum(axis=1) * (kind == WIND)
        waves[field, :, 0], waves[field, :, 1], waves[field, :, 2, 1] = cycles, amplitude, phase
        waves[field, :, 2, 0] = math.hypot(*pace) * change_rate / (longest * _SCALES) - carried
    is_air = (fields.kind == WIND) | (fields.kind == TURBULENCE)
    blows = is_air | (fields.kind == VORTEX) & (fields.shape != POINT)
    vectors = np.stack([fields.origin, fields.direction, fields.anchor], axis=1)
    return Effectors(rows, vectors, waves, bool(blows.any()), not is_air.all())


@functools.lru_cache(maxsize=64)
def _pattern(seed: int) -> tuple[np.ndarray, ...]:
    """For each wave: its direction, amplitude (Kolmogorov's spectrum, r.m.s. 1 in all), rate of change and phase."""
    random = np.random.default_rng(abs(seed))
    heading = random.normal(size=(_WAVES, 3))
    across = np.cross(heading, random.normal(size=(_WAVES, 3)))
    heading, across = (each / np.linalg.norm(each, axis=1, keepdims=True) for each in (heading, across))
    size = np.cbrt(_SCALES)
    size *= np.sqrt(2 / np.sum(size**2))
    return heading, across * size[:, None], random.uniform(0.1, 0.4, _WAVES), random.random(_WAVES)


@inline
def vector_of(effectors: Effectors, field: int, row: int, model: Vec3) -> Vec3:
    return like(model, load3(effectors.vectors, (field, row)))


@inline
def from_shape(effectors: Effectors, field: int, point: Vec3) -> Vec3:
    """To the point, from the nearest place on the field's shape."""
    offset, shape = point - vector_of(effectors, field, ORIGIN, point), effectors.rows[field].shape
    if shape == POINT:
        return offset
    axis = vector_of(effectors, field, AXIS, point)
    along = axis * dot(offset, axis)
    return offset - along if shape == LINE else along


@inline
def falloff_at(effectors: Effectors, field: int, point: Vec3) -> Real:
    """From 0 to 1. Where it is 0 the field changes no bit."""
    row, axis = effectors.rows[field], vector_of(effectors, field, AXIS, point)
    offset = point - vector_of(effectors, field, ORIGIN, point)
    along = dot(offset, axis)
    distance = length(from_shape(effectors, field, point)) if row.falloff == SPHERE else abs(along)
    falloff = _power_law(distance, row.near, row.far, row.power)
    if row.falloff != SPHERE:
        radial = length(offset - axis * along)
        if row.falloff == CONE:
            radial = arctan2(radial, along) * like(along, 180 / math.pi)
        falloff *= _power_law(radial, row.radial_near, row.radial_far, row.radial_power)
    return select(along * like(along, row.side) < like(along, 0), like(along, 0), falloff)


@inline
def _power_law(distance: Real, near: float, far: float, exponent: float) -> Real:
    falloff = one = like(distance, 1)
    if exponent > 0:
        falloff = power(maximum(one + distance - like(one, near), one), like(one, -exponent))
    return select(distance > like(one, far), like(one, 0), falloff)


@inline
def eddies_at(effectors: Effectors, field: int, point: Vec3, time: float) -> Vec3:
    """Of r.m.s. length 1."""
    total, waves, place = like(point, 0), effectors.waves, point - vector_of(effectors, field, _ANCHOR, point)
    for wave in range(_WAVES):
        cycles = waves[field, wave, 2, 0] * time + waves[field, wave, 2, 1]
        phase = dot(place, like(point, load3(waves, (field, wave, 0)))) + like(point.x, cycles - np.floor(cycles))
        total += like(point, load3(waves, (field, wave, 1))) * _sine(phase)
    return total


@inline
def strength_at(effectors: Effectors, field: int, point: Vec3, time: float) -> Real:
    row = effectors.rows[field]
    strength = like(point.x, row.strength)
    if row.has_eddies:
        eddies = eddies_at(effectors, field, point, time)
        strength += (eddies.x + eddies.y + eddies.z) * like(strength, row.noise)
    return strength


@inline
def _sine(cycles: Real) -> Real:
    """sin(2π cycles) within 0.1%, from two parabolas."""
    phase = cycles - nearest_integer(cycles)
    rough = phase * (like(phase, 8) - like(phase, 16) * abs(phase))
    return rough * (like(phase, 0.775) + like(phase, 0.225) * abs(rough))

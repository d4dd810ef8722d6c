"""What describes force fields. Their shapes and falloffs are Blender's. Imports no numba."""

from typing import Any, NamedTuple

import numpy as np

WIND, TURBULENCE, FORCE, VORTEX, DRAG, HARMONIC = range(6)
POINT, LINE, PLANE = range(3)  # shapes: what a field's distance is measured from
SPHERE, TUBE, CONE = range(3)  # falloffs


class ForceFields(NamedTuple):
    """One row a field. Wind and Turbulence move the air. The others accelerate all things alike, whatever they weigh.

    A falloff is 1 / (1 + d - near)^power beyond `near`, and nothing beyond `far`. For a SPHERE, d is the distance from
    the shape. For a TUBE or a CONE it is the distance along the axis, and a second, radial falloff multiplies it.
    """

    kind: np.ndarray  # (k,) int32
    origin: np.ndarray  # (k, 3) m
    direction: np.ndarray  # (k, 3) unit: its axis, along which a wind blows
    speed: np.ndarray  # m/s: of a wind, or of eddies
    gusts: np.ndarray  # their r.m.s. speed over that of the wind
    strength: np.ndarray  # Force: m/s². Vortex: rad/s, or 1/s² as a POINT. Drag: 1/m. Harmonic: 1/s²
    noise: np.ndarray  # the r.m.s. change of `strength` from place to place and with time
    damping: np.ndarray  # 1/s; of a Harmonic, the damping ratio
    size: np.ndarray  # m: of eddies, or 0 for the usual; of a Harmonic, the rest length
    is_gravitational: np.ndarray  # bool: a Force is divided by the square of the distance
    seed: np.ndarray  # int32
    pace: np.ndarray  # (k, 3) m/s at which gusts travel. It stays fixed, or their phase would sweep ever faster
    anchor: np.ndarray  # (k, 3) m: the origin of the pattern of eddies
    shape: np.ndarray  # int32
    falloff: np.ndarray  # int32
    side: np.ndarray  # int32: 1 or -1 if it acts only on that side of its plane, else 0
    power: np.ndarray
    near: np.ndarray  # m
    far: np.ndarray  # m; infinite without a limit
    radial_power: np.ndarray
    radial_near: np.ndarray  # m from the axis, or for a CONE degrees
    radial_far: np.ndarray


_ORIGIN = (0.0, 0.0, 0.0)
_DEFAULTS: dict[str, Any] = dict.fromkeys(ForceFields._fields, 0.0) | {
    "kind": WIND,
    "origin": _ORIGIN,
    "direction": (1.0, 0.0, 0.0),
    "is_gravitational": False,
    "seed": 0,
    "pace": _ORIGIN,
    "anchor": _ORIGIN,
    "shape": POINT,
    "falloff": SPHERE,
    "side": 0,
    "far": np.inf,
    "radial_far": np.inf,
}
_LAYOUT = [
    (name, default, np.int32 if type(default) is int else np.asarray(default).dtype, np.shape(default))
    for name, default in _DEFAULTS.items()
]
_LEAST_PACE = 2.0  # m/s


def force_fields(*rows: dict[str, Any]) -> ForceFields:
    """Fields from one dict each, with the names of `ForceFields`. What is left out means a steady wind along +X."""
    rows = tuple({"pace": _pace_of(_DEFAULTS | row)} | row for row in rows)
    return ForceFields(
        *(
            np.array([row.get(name, default) for row in rows], dtype).reshape(len(rows), *shape)
            for name, default, dtype, shape in _LAYOUT
        )
    )


def _pace_of(row: dict[str, Any]) -> list[float]:
    speed = float(np.copysign(max(abs(row["speed"]), _LEAST_PACE), row["speed"]))
    return [speed * each for each in row["direction"]]


def is_active(fields: ForceFields) -> np.ndarray:
    """(k,) bool. A Vortex without strength still holds things back, unless it is a point."""
    moves_something = (fields.speed != 0) | (fields.strength != 0) | (fields.noise != 0)
    damps = (fields.damping != 0) & (fields.kind != HARMONIC) | (fields.kind == VORTEX) & (fields.shape != POINT)
    return np.asarray(moves_something | damps)


def field_boxes(fields: ForceFields) -> np.ndarray:
    """(k, 2, 3) m: a box outside which each field does exactly nothing. It may be infinite, or inside out if empty."""
    is_sphere, is_cone = fields.falloff == SPHERE, fields.falloff == CONE
    is_line = (fields.shape == LINE) | (fields.shape == PLANE) & (fields.kind == VORTEX)
    is_narrow = is_cone & (fields.radial_far < 89)
    # Each lies within a cylinder about its axis.
    half_length = np.where(is_sphere & is_line, np.inf, fields.far)
    radius = np.where(is_sphere, np.where(is_line | (fields.shape == POINT), fields.far, np.inf), fields.radial_far)
    slope = np.tan(np.radians(np.clip(fields.radial_far, 0, 89) + 0.1))
    radius = np.where(is_cone, np.where(is_narrow, _times(fields.far, slope), np.inf), radius)
    back, front = np.where((fields.side > 0) | is_narrow, 0, -half_length), np.where(fields.side < 0, 0, half_length)
    ends = _times(np.stack([back, front])[..., None], fields.direction)
    across = _times(radius[:, None], np.sqrt(np.maximum(1 - fields.direction**2, 0)))
    ball = np.where(is_sphere & (fields.shape == POINT), fields.far, np.inf)[:, None]
    low, high = np.maximum(ends.min(axis=0) - across, -ball), np.minimum(ends.max(axis=0) + across, ball)
    rounding = 1e-3 + 1e-5 * np.abs(fields.origin)  # cloth samples the fields in float32
    boxes = fields.origin[:, None] + 1.00001 * np.stack([low - rounding, high + rounding], axis=1)
    return np.where(is_active(fields)[:, None, None], boxes, np.array([[np.inf], [-np.inf]]))


def fields_reaching(fields: ForceFields, box: np.ndarray) -> np.ndarray:
    """(k,) bool: those that may act somewhere in a (2, 3) box."""
    if not len(fields.kind):
        return np.zeros(0, bool)
    boxes = field_boxes(fields)
    return np.asarray(((boxes[:, 0] <= box[1]) & (box[0] <= boxes[:, 1])).all(axis=1))


def is_restless(fields: ForceFields) -> np.ndarray:
    """(k,) bool: those that change with time by themselves."""
    return np.asarray((fields.speed != 0) & ((fields.kind == TURBULENCE) | (fields.gusts > 0)) | (fields.noise != 0))


def fields_stir(before: ForceFields, after: ForceFields, box: np.ndarray) -> bool:
    """Whether the fields in a (2, 3) box change during a frame. What has come to rest in steady ones stays at rest."""
    if not (len(before.kind) or len(after.kind)):
        return False
    was, now = fields_reaching(before, box), fields_reaching(after, box)
    if is_restless(after)[now].any():
        return True
    return before is not after and not all(np.array_equal(a[was], b[now]) for a, b in zip(before, after, strict=True))


def _times(length: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """With infinity × 0 = 0."""
    return np.asarray(np.where(factor == 0, 0, length) * factor)

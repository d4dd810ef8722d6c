"""The scene's gravity, and Blender's force fields."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from bpy.types import Depsgraph, FieldSettings, Object, Scene

from ...core.errors import FlotsamError
from ...core.scene import fields as core
from ...core.scene.fields import ForceFields, force_fields
from ..objects import DOMAIN_OF_ROLE, is_baked, role_of
from .stage import Stage

_KINDS = {name: getattr(core, name) for name in ("WIND", "TURBULENCE", "FORCE", "VORTEX", "DRAG", "HARMONIC")}
_SHAPES = {"POINT": core.POINT, "LINE": core.LINE, "PLANE": core.PLANE}
_FALLOFFS = {"SPHERE": core.SPHERE, "TUBE": core.TUBE, "CONE": core.CONE}
_SIDES = {"POSITIVE": 1, "NEGATIVE": -1, "BOTH": 0}
_GUSTS = 0.25  # their r.m.s. speed over that of the wind, at a Noise Amount of 1
_NOISE = 0.41  # the r.m.s. of what Blender adds to a strength, at a Noise Amount of 1
_MOST_STRENGTH = 1e6
_FACTORY_GRAVITY = np.array([0, 0, -9.81], np.float32)


def is_air_field(obj: Object) -> bool:
    """Whether it is a force field of any kind."""
    return obj.field is not None and obj.field.type != "NONE"


def acting_fields(objects: list[Object]) -> list[Object]:
    """Those of a kind that Flotsam follows."""
    return [obj for obj in objects if obj.field.type in _KINDS]


def read_gravity(scene: Scene, metres: float) -> np.ndarray:
    """As the Scene tab shows it. But Blender's untouched default means the Earth's at any unit scale."""
    gravity = np.array(scene.gravity) * scene.use_gravity
    return gravity if (gravity == _FACTORY_GRAVITY).all() else gravity * metres


def read_fields(
    objects: list[Object], stage: Stage, depsgraph: Depsgraph, first: ForceFields | None = None
) -> ForceFields:
    """`first` are the same fields at time zero."""
    rows = [_read_field(obj, stage, depsgraph) for obj in objects]
    for row, pace in zip(rows, first.pace, strict=True) if first else ():
        row["pace"] = pace
    return force_fields(*rows)


def field_warnings(objects: list[Object]) -> Iterator[str]:
    for obj in objects:
        field, name = obj.field, f'"{obj.name}"'
        if field.type not in _KINDS:
            kind = field.bl_rna.properties["type"].enum_items[field.type].name
            yield (
                f"{name} is a {kind} field, which does not act on Flotsam's objects. "
                "Use Wind, Turbulence, Force, Vortex, Drag or Harmonic."
            )
            continue
        if field.shape not in _SHAPES:
            yield f"{name} acts from its origin, not from its mesh or curve. Set its Shape to Point, Line or Plane."
        if role_of(obj) in DOMAIN_OF_ROLE and not is_baked(obj):
            yield f"The field of {name} does not follow its simulated motion. Use Bake Selected on it first."
        if field.use_absorption:
            yield f"{name} has Absorption, but nothing shelters from a field. Limit it with its Falloff."
        if field.type in ("WIND", "TURBULENCE") and field.flow not in (0, 1):
            yield f"The Flow of {name} does nothing: its Strength is the speed of the air. Set Flow to 1."
        elif _damping(field) < 0 or (field.type == "DRAG" and field.quadratic_drag < 0):
            yield f"{name} has a negative drag, damping or flow, which counts as none. Use a Force to speed things up."


def _read_field(obj: Object, stage: Stage, depsgraph: Depsgraph) -> dict[str, Any]:
    evaluated, metres = obj.evaluated_get(depsgraph), stage.metres
    field = evaluated.field
    if field.type not in _KINDS:
        return {}
    matrix = stage.matrix(obj, depsgraph)
    if not (abs(field.strength) <= _MOST_STRENGTH and np.isfinite(matrix).all()):
        raise FlotsamError(f'The field "{obj.name}" is too strong, or nowhere. Keep its Strength under a million.')
    axis = matrix[:3, 2] * (np.abs(matrix[:3, 2]) > 1e-6 * np.abs(matrix[:3, 2]).max())  # less a rotation's rounding
    row = {"kind": _KINDS[field.type], "origin": matrix[:3, 3], "direction": axis / (math.hypot(*axis) or 1)}
    if evaluated.hide_viewport or not field.apply_to_location:
        return row | {"kind": core.WIND}
    row |= {"seed": field.seed} | _read_falloff(field, metres)
    if field.type == "WIND":
        gusts = math.hypot(depsgraph.scene_eval.flotsam.gusts, _GUSTS * math.sqrt(field.noise))
        return row | {"speed": field.strength, "gusts": gusts}
    if field.type == "TURBULENCE":
        speed = math.copysign(math.hypot(field.strength, _NOISE * field.noise), field.strength)
        anchor = (0, 0, 0) if field.use_global_coords else row["origin"]
        return row | {"speed": speed, "size": field.size * metres, "anchor": anchor}
    return row | {
        "strength": field.quadratic_drag if field.type == "DRAG" else field.strength,
        "noise": _NOISE * field.noise,
        "damping": max(_damping(field), 0),
        "size": field.rest_length * metres,
        "is_gravitational": field.use_gravity_falloff,
    }


def _damping(field: FieldSettings) -> float:
    return float({"DRAG": field.linear_drag, "HARMONIC": field.harmonic_damping}.get(field.type, field.flow))


def _read_falloff(field: FieldSettings, metres: float) -> dict[str, Any]:
    radial_unit = 1.0 if field.falloff_type == "CONE" else metres
    return {
        "shape": _SHAPES.get(field.shape, core.POINT),
        "falloff": _FALLOFFS[field.falloff_type],
        "side": _SIDES[field.z_direction],
        "power": field.falloff_power,
        "near": field.distance_min * metres if field.use_min_distance else 0.0,
        "far": field.distance_max * metres if field.use_max_distance else np.inf,
        "radial_power": field.radial_falloff,
        "radial_near": field.radial_min * radial_unit if field.use_radial_min else 0.0,
        "radial_far": field.radial_max * radial_unit if field.use_radial_max else np.inf,
    }

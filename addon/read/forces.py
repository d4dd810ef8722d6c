"""The scene's gravity, and Blender's Wind and Turbulence force fields."""

import numpy as np
from bpy.types import Depsgraph, Object, Scene

from ...core.scene.fields import TURBULENCE, WIND, ForceFields, force_fields
from .stage import Stage

_KINDS = {"WIND": WIND, "TURBULENCE": TURBULENCE}
_FACTORY_GRAVITY = np.array([0, 0, -9.81], np.float32)


def is_air_field(obj: Object) -> bool:
    return obj.field is not None and obj.field.type in _KINDS


def read_gravity(scene: Scene, metres: float) -> np.ndarray:
    """As the Scene tab shows it. But Blender's untouched default means the Earth's at any unit scale."""
    gravity = np.array(scene.gravity) * scene.use_gravity
    return gravity if (gravity == _FACTORY_GRAVITY).all() else gravity * metres


def read_fields(objects: list[Object], stage: Stage, depsgraph: Depsgraph) -> ForceFields:
    rows = []
    for obj in objects:
        field, matrix = obj.evaluated_get(depsgraph).field, stage.matrix(obj, depsgraph)
        axis = matrix[:3, 2]
        rows.append(
            {
                "kind": _KINDS[field.type],
                "origin": matrix[:3, 3],
                "direction": axis / (np.linalg.norm(axis) or 1),
                "speed": field.strength,
                "gusts": field.noise,
                "size": field.size * stage.metres,
                "seed": field.seed,
                "power": field.falloff_power,
                "near": field.distance_min * stage.metres if field.use_min_distance else 0.0,
                "far": field.distance_max * stage.metres if field.use_max_distance else np.inf,
                "from_plane": field.shape == "PLANE",
            }
        )
    return force_fields(*rows)

"""Hook modifiers that tie cloth to solids."""

import numpy as np
from bpy.types import Mesh, Modifier, Object

from ..objects import DEFORMING_ROLES, MEMBER_ROLES, carrier_of, is_baked, role_of
from .dependencies import modifiers_above
from .mesh import group_weights, local_positions

_BODIES = ("RIGID", "VEHICLE", *MEMBER_ROLES)


def hooks_of(obj: Object) -> list[Modifier]:
    """Those that are on, above Flotsam's modifier."""
    return [each for each in modifiers_above(obj) if each.type == "HOOK" and each.show_viewport and each.object]


def is_on_solid(hook: Modifier) -> bool:
    """Simulated or baked: its object is a solid, or is parented to one."""
    target = hook.object
    while target and role_of(target) not in _BODIES:
        target = target.parent
    return target is not None


def hooked_body(hook: Modifier) -> Object | None:
    """The solid that it follows, if that is being simulated."""
    target = hook.object
    return target if role_of(target) in _BODIES and not is_baked(target) else carrier_of(target)


def carrying_hooks(obj: Object) -> list[Modifier]:
    """Those whose motion a cloth gets from the solver, and not from the scene."""
    return [hook for hook in hooks_of(obj) if hooked_body(hook)] if role_of(obj) in DEFORMING_ROLES else []


def hook_weights(obj: Object, mesh: Mesh, hook: Modifier) -> np.ndarray:
    """A hook with a radius holds all that is within it."""
    weights, listed = np.zeros(len(mesh.vertices)), np.array(hook.vertex_indices, int)
    weights[listed[listed < len(weights)]] = 1
    if hook.vertex_group in obj.vertex_groups:
        weights = group_weights(obj, mesh, hook.vertex_group, "Vertex Group") * (weights if len(listed) else 1)
    if hook.falloff_radius and hook.falloff_type != "NONE":
        weights *= np.linalg.norm(local_positions(mesh) - hook.center, axis=1) <= hook.falloff_radius
    return np.asarray(weights * hook.strength)

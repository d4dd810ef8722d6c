"""Finds muted constraints again. Unlike modifiers, they have no id that outlives a renaming."""

from collections.abc import Sequence

from bpy.types import Constraint, Object


def muted_constraints(obj: Object, names: Sequence[str]) -> dict[str, Constraint]:
    """By the names that they had when all were muted. Names that have gone take the other muted ones, in order."""
    found = {name: constraint for name in names if (constraint := obj.constraints.get(name))}
    renamed = (each for each in obj.constraints if each.mute and each.name not in found)
    return found | dict(zip((name for name in names if name not in found), renamed, strict=False))

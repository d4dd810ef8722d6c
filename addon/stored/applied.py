"""Gives an object that is no longer posed or stood in for the transform that Blender applied to it meanwhile."""

from collections import defaultdict
from contextlib import ExitStack
from functools import cached_property

import bpy
from bpy.types import Mesh, Object
from mathutils import Matrix

from ..blender.transforms import CHANNELS, animated_channels, is_close, set_basis
from .footing import IDENTITY
from .notices import TAKEN_BACK, note

_INDIFFERENT = ("SUBSURF", "TRIANGULATE")  # modifiers that give the same shape about any origin and at any scale


class Applier:
    """Where the transform would change what is modelled, it is taken back. `undo.close()` undoes all its work."""

    def __init__(self) -> None:
        self.undo = ExitStack()
        self.taken_back: dict[Object, Matrix] = {}

    def place(self, obj: Object, basis: Matrix) -> None:
        if not is_close(obj.matrix_basis, basis):
            for channel in CHANNELS:
                self.undo.callback(setattr, obj, channel, getattr(obj, channel)[:])
            set_basis(obj, basis)

    def settle_posed(self, obj: Object, applied: Matrix) -> None:
        """Its own mesh has been transformed, by a pose that its own keys know nothing of."""
        if applied != IDENTITY and not _suits_animation(obj, applied) and obj.type == "MESH" and obj.data.users == 1:
            self._transform(obj.data, applied.inverted())
            self._take_back(obj, applied)

    def settle_stand_in(self, obj: Object, applied: Matrix, stood_in_for: list[bpy.types.Modifier]) -> None:
        """It has its own mesh back, which has not been transformed."""
        if applied == IDENTITY:
            return
        is_private = obj.data.users == 1 and not obj.data.library
        is_plain = obj.parent_type == "OBJECT" and all(each.type in _INDIFFERENT for each in stood_in_for)
        if is_private and is_plain and not applied.is_negative and _suits_animation(obj, applied):
            self._transform(obj.data, applied)
        else:
            self._take_back(obj, applied)

    def report(self) -> None:
        for obj in self.taken_back:
            note(TAKEN_BACK, f'"{obj.name}"')

    def _transform(self, mesh: Mesh, matrix: Matrix) -> None:
        _transform(mesh, matrix)
        self.undo.callback(_transform, mesh, matrix.inverted())

    def _take_back(self, obj: Object, applied: Matrix) -> None:
        self.place(obj, obj.matrix_basis @ applied)
        for child in self._children[obj]:
            self.undo.callback(setattr, child, "matrix_parent_inverse", child.matrix_parent_inverse.copy())
            child.matrix_parent_inverse = applied.inverted() @ child.matrix_parent_inverse
        self.taken_back[obj] = applied

    @cached_property
    def _children(self) -> defaultdict[Object | None, list[Object]]:
        children = defaultdict(list)
        for obj in bpy.data.objects:
            if obj.parent_type == "OBJECT" and not obj.library:
                children[obj.parent].append(obj)
        return children


def _transform(mesh: Mesh, matrix: Matrix) -> None:
    mesh.transform(matrix, shape_keys=True)
    mesh.update()


def _suits_animation(obj: Object, applied: Matrix) -> bool:
    """Keys and constraints would not follow a new origin, but do not mind a scale that they do not set."""
    animated = animated_channels(obj)
    is_scale = is_close(applied, Matrix.Diagonal([*(applied[axis][axis] for axis in range(3)), 1]))
    return not (animated or obj.constraints) or (is_scale and "scale" not in animated)

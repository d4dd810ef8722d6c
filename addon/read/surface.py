"""The mesh that a cloth or a pond is made of: the artist's own, after its shape keys and the modifiers above ours."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, cast

import bpy
import numpy as np
from bpy.types import Depsgraph, Mesh, Modifier, Object

from ...core.errors import FlotsamError
from ..objects import carrier_of
from ..stored.preview_modifier import SOURCE_INDEX, SOURCE_POSITION
from .checks import check_scale
from .dependencies import modifiers_above
from .hooks import carrying_hooks
from .mesh import group_weights, local_positions, read_array, world_positions
from .motion import may_deform, may_move
from .stage import Stage

if TYPE_CHECKING:
    from .chain_pins import ChainPins

_WEIGHT_MODIFIERS = ("VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY", "DYNAMIC_PAINT", "NODES")


class Surface:
    """The object must have a preview modifier."""

    def __init__(self, obj: Object, stage: Stage) -> None:
        self.obj, self.stage = obj, stage
        check_scale(obj.evaluated_get(stage.depsgraph))
        above = self.modifiers_above()
        deformed_by_parent = obj.parent is not None and obj.parent_type in ("ARMATURE", "LATTICE")
        self.is_modified = bool(
            obj.data.shape_keys or deformed_by_parent or any(m.show_viewport or m.show_render for m in above)
        )
        self.deforms = may_deform(obj, [each for each in above if each not in carrying_hooks(obj)])
        self.carrier = carrier_of(obj)  # the simulated solid that it is parented to
        # What rides on a simulated solid gets its motion from the solver, not from the scene.
        self.is_animated = self.carrier is None and (self.deforms or may_move(obj))
        self.matrix = stage.matrix(obj)
        self._local = np.empty((0, 3), np.float32)
        self.chain_pins: ChainPins | None = None  # once it has been read, if a bone chain moves its pins
        self.hook_weights = np.empty(0)  # and how firmly hooks on solids hold each vertex

    def modifiers_above(self) -> list[Modifier]:
        return modifiers_above(self.obj)

    @contextmanager
    def mesh(self) -> Iterator[Mesh]:
        """The source mesh at time zero. Call it while the stage is being read, before `positions`."""
        with self._source(self.stage.clock.refreshed) as mesh:
            self._local = local_positions(mesh)
            if not len(self._local):
                raise FlotsamError(f'"{self.obj.name}" has no vertices. Check its modifiers, or click Remove.')
            yield mesh

    def copy_mesh(self, refreshed: Callable[[], Depsgraph]) -> Mesh:
        """A new mesh like the source at the current frame, with its materials, UVs and vertex groups."""
        if not self.is_modified:
            return cast(Mesh, self.obj.data).copy()
        with self._ours_and_below_off():
            depsgraph = refreshed()
            evaluated = self.obj.evaluated_get(depsgraph)
            return bpy.data.meshes.new_from_object(evaluated, preserve_all_data_layers=True, depsgraph=depsgraph)

    def positions(self, depsgraph: Depsgraph | None = None, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """(n, 3) m: where the artist's animation has these vertices at the depsgraph's frame, or at time zero."""
        if depsgraph is None or not self.is_animated:
            return world_positions(self.obj, self._local[rows], self.matrix)
        local = self._deformed(depsgraph) if self.deforms else self._local
        return world_positions(self.obj, local[rows], self.stage.matrix(self.obj, depsgraph))

    def may_change_weights(self) -> bool:
        weighing = [each for each in self.modifiers_above() if each.type in _WEIGHT_MODIFIERS and each.show_viewport]
        return bool(weighing) and may_deform(self.obj, weighing)

    def weights(self, depsgraph: Depsgraph, group: str, purpose: str) -> np.ndarray:
        """In a vertex group, at the depsgraph's frame."""
        shown = self.obj.evaluated_get(depsgraph).data
        read = partial(group_weights, self.obj, name=group, purpose=purpose)
        if self._stored_source(shown) is None:
            return self._read_again(depsgraph, read)
        return read(shown)[: len(self._local)]

    def _deformed(self, depsgraph: Depsgraph) -> np.ndarray:
        local = self._stored_source(self.obj.evaluated_get(depsgraph).data)
        return self._read_again(depsgraph, local_positions) if local is None else local

    def _read_again(self, depsgraph: Depsgraph, read: Callable[[Mesh], np.ndarray]) -> np.ndarray:
        """A modifier below has reordered the vertices, so this evaluates once more without it."""
        with self._source(lambda: depsgraph.update() or depsgraph) as mesh:
            values = read(mesh)
        depsgraph.update()
        if len(values) != len(self._local):
            raise topology_changed(self.obj, depsgraph)
        return values

    def _stored_source(self, shown: Mesh) -> np.ndarray | None:
        """Most modifiers keep the vertices that they were given first, and with them what the preview stored."""
        positions, numbers = shown.attributes.get(SOURCE_POSITION), shown.attributes.get(SOURCE_INDEX)
        if positions is None or numbers is None or numbers.domain != "POINT":
            return None
        count, order = len(self._local), read_array(numbers.data, "value", np.int32)
        if not np.array_equal(order[:count], np.arange(count)) or order.max() >= count:
            return None
        return read_array(positions.data, "vector", np.float32, 3)[:count]

    @contextmanager
    def _source(self, refreshed: Callable[[], Depsgraph]) -> Iterator[Mesh]:
        if not self.is_modified:
            yield cast(Mesh, self.obj.data)
            return
        mesh = self.copy_mesh(refreshed)
        try:
            yield mesh
        finally:
            bpy.data.meshes.remove(mesh)

    @contextmanager
    def _ours_and_below_off(self) -> Iterator[None]:
        below = [each for each in self.obj.modifiers[len(self.modifiers_above()) :] if each.show_viewport]
        for modifier in below:
            modifier.show_viewport = False
        try:
            yield
        finally:
            for modifier in below:
                modifier.show_viewport = True


def topology_changed(obj: Object, depsgraph: Depsgraph) -> FlotsamError:
    return FlotsamError(
        f'"{obj.name}" changes its number of vertices at frame {depsgraph.scene.frame_current}. '
        "Apply or switch off the modifier that does it, or move it below the Flotsam modifier."
    )

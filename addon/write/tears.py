"""Previews and bakes a cloth that can tear.

The preview is split along the edges that have torn so far. The bake, whose topology cannot change, is split along
all that tear by its last frame: until then the two sides of each lie in exactly the same place.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import bmesh
import numpy as np
from bpy.types import Mesh, Object

from ...core.domain import Frame
from ..read.mesh import mesh_faces
from ..read.surface import Surface
from ..stored.preview_modifier import carrier_object, find_preview
from .surface import SurfaceOutput, SurfaceWriter
from .writer import Bake, Moment

_WELD_DISTANCE = 1e-6


class TearWriter:
    def __init__(self, surface: Surface, number: int) -> None:
        self._surface, self._number = surface, number
        self._whole: Any = None  # the source, as a BMesh
        self._torn: np.ndarray | None = None  # the edges along which the carrier is split
        self._torn_at_last: np.ndarray | None = None  # and those of the bake being written
        self._resting: np.ndarray | None = None  # the positions that are shown, unless those are a blend
        self._rows = np.empty(0, int)  # for each vertex of the split mesh, a row of the corners, then the vertices
        output = SurfaceOutput(surface, "split", len(surface.positions()), reshape=self._reshape)
        self._writer = SurfaceWriter("cloth", [output])

    def show(self, moment: Moment) -> None:
        torn = moment.after["cloth"][f"torn/{self._number}"]
        positions = [frame["cloth"][f"positions/{self._number}"] for frame in (moment.before, moment.after)]
        if positions[0] is positions[1] is self._resting and not self._surface.is_animated:
            return
        self._resting = positions[0] if positions[0] is positions[1] else None
        if self._torn is None or not np.array_equal(torn, self._torn):
            self._split(torn, carrier_object(find_preview(self._surface.obj)).data)
            self._torn = torn
        self._writer.show(
            replace(moment, before=self.of_split_mesh(moment.before), after=self.of_split_mesh(moment.after))
        )

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        return self._writer.bake_bytes(owners, count)

    def bake(self, bake: Bake) -> Iterator[float]:
        obj = self._surface.obj
        if obj not in bake.owners:
            return
        self._torn, self._torn_at_last = None, bake.frames[bake.count - 1]["cloth"][f"torn/{self._number}"]
        yield from self._writer.bake(replace(bake, frames=cast(Any, _SplitFrames(bake, self))))
        if obj.flotsam.cloth.hide_tears and self._torn_at_last.any():
            weld = bake.recorder(obj).add_modifier("Flotsam Tears", "WELD")
            weld.merge_threshold = _WELD_DISTANCE
            obj.modifiers.move(len(obj.modifiers) - 1, list(obj.modifiers).index(find_preview(obj)) + 1)

    def of_split_mesh(self, frame: Frame) -> Frame:
        arrays = [frame["cloth"][f"{name}/{self._number}"] for name in ("corners", "positions")]
        return {"cloth": {"split": np.concatenate(arrays)[self._rows]}}

    def _reshape(self, mesh: Mesh) -> None:
        """Is given a copy of the source: first the one for the preview, then one for each bake."""
        self._whole = bmesh.new()
        self._whole.from_mesh(mesh)
        if self._torn_at_last is not None:
            self._split(self._torn_at_last, mesh)

    def _split(self, torn: np.ndarray, mesh: Mesh) -> None:
        """Splitting keeps the order of the faces and of their corners."""
        draft = self._whole.copy()
        source = draft.verts.layers.int.new(".flotsam_vertex")
        for number, vertex in enumerate(draft.verts):
            vertex[source] = number
        draft.edges.ensure_lookup_table()
        bmesh.ops.split_edges(draft, edges=[draft.edges[edge] for edge in np.flatnonzero(torn).tolist()])
        vertices = np.array([vertex[source] for vertex in draft.verts])
        draft.verts.layers.int.remove(source)
        draft.to_mesh(mesh)
        draft.free()
        corners = mesh_faces(mesh)[0]
        self._rows = len(corners) + vertices
        self._rows[corners] = np.arange(len(corners))


@dataclass(frozen=True)
class _SplitFrames:
    bake: Bake
    writer: TearWriter

    def __getitem__(self, index: int) -> Frame:
        return self.writer.of_split_mesh(self.bake.frames[index])

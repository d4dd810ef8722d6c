"""Hides a baked source from exporters. The chunks themselves are posed with the rigid bodies."""

from collections.abc import Iterator

import bpy
from bpy.types import Depsgraph, Object

from ..blender.materials import copy_materials
from ..objects import Cast
from ..read.stage import Reading, Stage
from ..stored.kept_looks import note_looks
from ..stored.records import Recorder
from .writer import Bake, Moment, Writer


class SourceWriter:
    """A source is not rendered, but glTF and FBX would export it, unbroken, on top of its chunks."""

    def __init__(self, sources: list[Object]) -> None:
        self._sources = sources

    def show(self, moment: Moment) -> None:
        """A live source keeps its mesh."""

    def bake_bytes(self, owners: set[Object], count: int) -> int:
        return 0

    def bake(self, bake: Bake) -> Iterator[float]:
        sources = [obj for obj in self._sources if obj in bake.owners and obj.type == "MESH"]
        depsgraph = bake.clock.at(0) if sources else None
        for number, source in enumerate(sources):
            _keep_only_bounds(bake.recorder(source), source, depsgraph)
            yield number / len(sources)


def _keep_only_bounds(recorder: Recorder, source: Object, depsgraph: Depsgraph) -> None:
    mesh = recorder.own(bpy.data.meshes.new(f"{source.name} Bounds"))
    mesh.from_pydata([corner[:] for corner in source.evaluated_get(depsgraph).bound_box], [], [])
    copy_materials(source.data, mesh)
    for modifier in source.modifiers:
        for flag in ("show_viewport", "show_render"):
            recorder.set(modifier, flag, False)
    recorder.set(source, "active_shape_key_index", 0)
    recorder.set(source, "data", mesh)
    note_looks(source)


def writer(stage: Stage, reading: Reading) -> Writer:
    return SourceWriter(reading.objects)


def hide(cast: Cast) -> None:
    """There is no preview to take down."""

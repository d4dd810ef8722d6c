"""Keeps a rigid body in the shape of time zero, where its modifiers would bend it as it leaves its rig behind."""

from collections.abc import Sequence

from bpy.types import Object

from ..blender.datablocks import delete_unused
from ..read.stage import Stage
from ..read.surface import Surface
from ..stored.kept_looks import note_looks
from ..stored.preview_modifier import attach_preview, carrier_object, detach_preview, find_preview, set_showing
from .surface import swap_in
from .writer import Bake


class FrozenShapes:
    def __init__(self, stage: Stage, bodies: Sequence[Object]) -> None:
        for obj in set(stage.cast.live("RIGID")).difference(bodies):
            detach_preview(obj)
        for obj in bodies:
            attach_preview(obj)
        self._surfaces = [Surface(obj, stage) for obj in bodies]
        for surface in self._surfaces:
            carrier = carrier_object(find_preview(surface.obj))
            previous, carrier.data = carrier.data, surface.copy_mesh(stage.clock.refreshed)
            delete_unused([previous])
            carrier.data.name = carrier.name

    def show(self) -> None:
        for surface in self._surfaces:
            set_showing(find_preview(surface.obj), True)

    def bake(self, bake: Bake) -> None:
        for surface in (each for each in self._surfaces if each.obj in bake.owners):
            bake.clock.at(0)
            recorder = bake.recorder(surface.obj)
            mesh = recorder.own(surface.copy_mesh(bake.clock.refreshed))
            mesh.name = f"{surface.obj.name} Bake"
            swap_in(recorder, surface, mesh)
            note_looks(surface.obj)

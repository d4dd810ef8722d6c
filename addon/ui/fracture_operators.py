"""The fracture operators."""

import importlib
import threading
from contextlib import ExitStack, suppress

from bpy.props import BoolProperty, EnumProperty, IntProperty
from bpy.types import Context, Object

from ...core.compute.pinned import require_numba
from ...core.errors import FlotsamError
from ...core.fracture.settings import MOST_CHUNKS
from .. import baking
from ..objects import is_baked, owner_of, role_of
from ..properties.fracture import CHUNKS, LEVELS, PATTERN, SEED
from ..roles.role import all_roles, check_editable, check_free_for
from ..stored.chunks import chunks_of, has_packed_chunks, is_packed
from .base.operators import (
    AddEmpty,
    FlotsamOperator,
    LongOperator,
    Steps,
    compile_ahead,
    selection,
)

_OPTIONS = ("chunks", "levels", "pattern", "seed")


def _sources(context: Context) -> list[Object]:
    """Chunks stand for their source. Empties, lights and another's Points object may be selected by the way."""
    chosen = list(dict.fromkeys(owner_of(obj) for obj in selection(context)))
    guides = {obj.flotsam.fracture.points_object for obj in chosen if obj.is_property_set("flotsam")}
    return [obj for obj in chosen if obj not in guides and obj.type not in ("EMPTY", "LIGHT", "CAMERA")] or chosen


def _load() -> None:
    with suppress(FlotsamError):  # the operator reports it
        require_numba()
        importlib.import_module("...core.fracture.cut", __package__)


def _loading(is_interactive: bool) -> Steps:
    """numba and scipy take seconds to import, in which the window would not answer."""
    if is_interactive:
        loader = threading.Thread(target=_load, daemon=True)
        loader.start()
        while loader.is_alive():
            loader.join(0.02)
            yield 0.0, "Loading"
    require_numba()


class FLOTSAM_OT_fracture(LongOperator):
    """Cut the selected objects into bonded chunks, in place of any earlier ones. The objects themselves are kept"""

    bl_idname, bl_label = "flotsam.fracture", "Fracture"
    # One that is not given is taken from each object's own settings.
    chunks: IntProperty(**CHUNKS, options={"SKIP_SAVE"})
    levels: IntProperty(**LEVELS, options={"SKIP_SAVE"})
    pattern: EnumProperty(**PATTERN, options={"SKIP_SAVE"})
    seed: IntProperty(**SEED, options={"SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        for obj in _sources(context):
            check_free_for(obj, "FRACTURE")
            all_roles()["FRACTURE"].check(obj)

    def steps(self, context: Context, is_interactive: bool) -> Steps:
        sources = _sources(context)
        options = {name: getattr(self, name) for name in _OPTIONS if self.properties.is_property_set(name)}
        if options.get("chunks", 0) > MOST_CHUNKS:
            raise FlotsamError(f'"{sources[0].name}" can have up to {MOST_CHUNKS:,} chunks. Ask for fewer.')
        were_baked = [obj.name for obj in sources if is_baked(obj)]
        yield from _loading(is_interactive)
        from ..fracture.job import fracture_steps  # late: it brings in numba

        yield from fracture_steps(context, sources, options, is_interactive)
        for name in _OPTIONS:  # for the redo panel
            setattr(self, name, getattr(sources[0].flotsam.fracture, name))
        for obj in sources:
            if report := obj.flotsam.fracture.report:
                self.report({"INFO"}, f'Repaired a copy of "{obj.name}": {report}')
        if were_baked:
            baking.settle(context.scene)
        for name in were_baked:
            self.report({"WARNING"}, f'The bake of "{name}" went with its old chunks. Bake again.')
        compile_ahead(context)


def _fractured(context: Context) -> list[Object]:
    for obj in _sources(context):
        check_editable(obj)
        if role_of(obj) != "FRACTURE":
            raise FlotsamError(f'"{obj.name}" has no chunks. Fracture it first.')
    return _sources(context)


class FLOTSAM_OT_refine_at_impacts(LongOperator):
    """Play the shot, and cut the selected objects again, finer where they were hit"""

    bl_idname, bl_label = "flotsam.refine_at_impacts", "Refine at Impacts"
    clear: BoolProperty(name="Clear", description="Cut again without any refinement", options={"SKIP_SAVE"})

    @classmethod
    def require(cls, context: Context) -> None:
        for obj in _fractured(context):
            if obj.flotsam.fracture.pattern == "BRICKS":
                raise FlotsamError(f'"{obj.name}" is cut into bricks, which have one size. Choose another pattern.')

    def steps(self, context: Context, is_interactive: bool) -> Steps:
        yield from _loading(is_interactive)
        from ..fracture.job import fracture_steps  # late: they bring in numba
        from ..fracture.refining import find_hits

        sources = _fractured(context)
        hits = dict.fromkeys(sources, "") if self.clear else (yield from find_hits(context.scene, sources))
        if not hits:
            raise FlotsamError(f'Nothing breaks "{sources[0].name}" in this frame range. Hit it harder.')
        with ExitStack() as on_failure:
            for source, found in hits.items():
                on_failure.callback(setattr, source.flotsam.fracture, "hits", source.flotsam.fracture.hits)
                source.flotsam.fracture.hits = found
            yield from fracture_steps(context, list(hits), {}, is_interactive, keeps_families=True)
            on_failure.pop_all()
        baking.settle(context.scene)


class FLOTSAM_OT_unpack(LongOperator):
    """Give each packed chunk of the selected objects an object of its own"""

    bl_idname, bl_label = "flotsam.unpack", "Unpack"

    @classmethod
    def require(cls, context: Context) -> None:
        for obj in _fractured(context):
            if not has_packed_chunks(obj):
                raise FlotsamError(f'"{obj.name}" is not packed.')
            if is_baked(obj):
                raise FlotsamError(f'"{obj.name}" is baked. Free its bake first.')

    def steps(self, context: Context, is_interactive: bool) -> Steps:
        yield from _loading(is_interactive)
        from ..fracture.job import unpack_steps  # late: it brings in numba

        for source in _fractured(context):
            for packed in [each for each in chunks_of(source) if is_packed(each)][:1]:
                yield from unpack_steps(context, source, packed)


class FLOTSAM_OT_texture_inside(FlotsamOperator):
    """Choose how the broken faces of the selected objects are textured"""

    bl_idname, bl_label = "flotsam.texture_inside", "Texture Inside"
    method: EnumProperty(
        name="Method",
        items=[
            ("IMAGE", "Image", "Bake the inner material's colour to an image, which survives export to glTF", 0),
            ("PROCEDURAL", "Procedural", "Use the inner material itself", 1),
        ],
        options={"SKIP_SAVE"},
    )
    size: IntProperty(name="Image Size", default=2048, min=64, max=16384, subtype="PIXEL")

    @classmethod
    def require(cls, context: Context) -> None:
        _fractured(context)

    def run(self, context: Context) -> None:
        require_numba()
        from ..fracture import image  # late: it brings in numba

        for obj in _sources(context):
            if self.method == "IMAGE":
                image.use_image(obj, self.size)
            else:
                image.use_procedural(obj)


class FLOTSAM_OT_add_anchor(AddEmpty, FlotsamOperator):
    """Add a box that pins the chunks inside it to the world. Move, turn and scale it as you like"""

    bl_idname, bl_label = "flotsam.add_anchor", "Add Anchor"
    role, shape = "ANCHOR", "CUBE"

    def set_up(self, context: Context, empty: Object) -> None:
        empty.empty_display_size = 1


CLASSES = (
    FLOTSAM_OT_fracture,
    FLOTSAM_OT_refine_at_impacts,
    FLOTSAM_OT_unpack,
    FLOTSAM_OT_texture_inside,
    FLOTSAM_OT_add_anchor,
)

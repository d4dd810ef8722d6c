"""Handlers that keep the modelled scene safe while objects are previewed or baked."""

from contextlib import ExitStack

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ..blender.versions import COPIES_OLD_SETTINGS
from ..objects import peek, role_of
from ..read.clock import is_working, working
from ..stored.bone_preview import suspend_bones
from ..stored.footing import Survey, has_footing, store_footing
from ..stored.overrides import keep_settings_of
from ..stored.preview_modifier import find_preview, is_showing, set_showing
from ..stored.rekeying import rekey
from ..stored.unsealed import seal_earlier_work
from .live_objects import has_live_objects, suspend_live_objects
from .pose_preview import borrow_again, suspend_poses

_after_saving = ExitStack()


def _follow(objects: list[Object], survey: Survey) -> None:
    footings = {obj: footing for obj in objects if (footing := survey.footing(obj)) and obj in survey.changed}
    with working():
        borrow_again([obj for obj in footings if obj.flotsam.pose.stash], survey)
        for obj, footing in footings.items():
            if peek(obj, "bake_record").version:
                store_footing(obj, footing)
                if footing.is_posed and obj in survey.rewritten:
                    rekey(obj, *survey.rewritten[obj])


def _is_followed(obj: Object) -> bool:
    return has_footing(obj) and not (obj.library or obj.override_library)


@persistent
def _after_edit(scene: Scene, depsgraph: Depsgraph) -> None:
    """Edits are followed one at a time, since modelling or a move would hide a Set Origin that came before."""
    if is_working() or not depsgraph.id_type_updated("OBJECT") or _is_dragging():
        return
    updates = (each for each in depsgraph.updates if each.is_updated_transform or each.is_updated_geometry)
    reshaped = {each.id.original: each.is_updated_geometry for each in updates if isinstance(each.id, Object)}
    survey, objects = Survey(depsgraph.scene_eval.frame_current_final), []
    # by parent: of the thousands that may only have moved with it, one is checked
    child_has_changed: dict[Object, bool] = {}
    for obj, is_reshaped in reshaped.items():
        parent = None if is_reshaped or obj.parent not in reshaped else obj.parent
        if (not parent or child_has_changed.get(parent, True)) and _is_followed(obj) and survey.footing(obj):
            objects.append(obj)
            if parent:
                child_has_changed.setdefault(parent, obj in survey.changed)
    _follow(objects, survey)


def _is_dragging() -> bool:
    windows = bpy.context.window_manager.windows
    return any(op and op.bl_idname.startswith("TRANSFORM_OT") for window in windows for op in window.modal_operators)


@persistent
def _after_undo(*_: object) -> None:
    """An undo step, or a file that was edited without Flotsam, may hold an edit that has not been followed."""
    _follow(list(filter(_is_followed, bpy.data.objects)), Survey())


@persistent
def after_loading(*_: object) -> None:
    with working():
        _drop_twin_settings()
        seal_earlier_work()
    _after_undo()


def _drop_twin_settings() -> None:
    """Blender 5 leaves a copy of an older file's settings as a custom property, whose pointers count as users."""
    for obj in bpy.data.objects if COPIES_OLD_SETTINGS else ():
        if "flotsam" in obj and obj.is_property_set("flotsam") and not (obj.library or obj.override_library):
            del obj["flotsam"]


@persistent
def _before_saving(*_: object) -> None:
    """The file gets the scene as modelled, which is what it must show without Flotsam."""
    _after_saving.close()
    live = [obj for obj in bpy.data.objects if role_of(obj) != "NONE" and not obj.library]
    posed = [obj for obj in live if peek(obj, "pose").stash]
    previews = [modifier for obj in live if (modifier := find_preview(obj)) and is_showing(modifier)]
    rigs = [obj for obj in live if role_of(obj) == "BONES"]
    for rig in rigs:
        keep_settings_of(rig)
    if not (posed or previews or rigs or has_live_objects()):
        return
    _evaluate()  # the artist's own edits, which must not pass for these
    _after_saving.callback(_evaluate)
    with working():
        suspend_poses(posed, _after_saving)
        suspend_bones(rigs, _after_saving)
        suspend_live_objects(_after_saving)
        for modifier in previews:
            set_showing(modifier, False)
            _after_saving.callback(set_showing, modifier, True)


def _evaluate() -> None:
    if view_layer := getattr(bpy.context, "view_layer", None):
        view_layer.update()


@persistent
def _resume(*_: object) -> None:
    with working():
        _after_saving.close()


HANDLERS = {
    "depsgraph_update_post": _after_edit,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_post": after_loading,
    "save_pre": _before_saving,
    "save_post": _resume,
    "save_post_fail": _resume,
}

"""Notices the edits that may make a scene's cache stale. A false alarm costs a new reading, never a wrong frame."""

from bpy.types import Collection, Depsgraph, Object, Scene

from .blender.curves import curves_of
from .blender.units import metres_in_a_unit
from .read.clock import is_working, view_layer_of
from .read.motion import is_animated, may_have_keyed_settings
from .read.scenery import layout_of, may_be_an_input
from .session import Session, sessions

# Not SCENE: moving the playhead tags that too.
_INPUT_TYPES = ("OBJECT", "MESH", "ACTION", "KEY", "ARMATURE", "CURVE", "LATTICE", "NODETREE", "TEXTURE", "COLLECTION")


def note_setting_changed() -> None:
    if not is_working():
        for session in sessions.values():
            session.invalidate()


def has_pending_edits(depsgraph: Depsgraph | None) -> bool:
    """Before a frame change: whether a script has edited anything since the last evaluation.

    Afterwards such edits cannot be told from animation. The list of updates is not safe to read yet, since it may
    hold data that has been deleted.
    """
    return depsgraph is None or any(depsgraph.id_type_updated(kind) for kind in _INPUT_TYPES)


def scene_settings_changed(session: Session, scene: Scene) -> bool:
    render = scene.render
    gravity = None if _gravity_is_animated(scene) else (scene.use_gravity, scene.gravity.to_tuple())
    timing = render.fps, render.fps_base, render.frame_map_old, render.frame_map_new
    layout = layout_of(scene, view_layer_of(scene))
    before, session.signature = session.signature, (gravity, timing, metres_in_a_unit(scene), layout)
    return before != session.signature or bool(session.shot and session.shot.stage.ignored.has_changed())


def inputs_were_edited(session: Session, scene: Scene, depsgraph: Depsgraph) -> bool:
    """Whether the evaluation that has just ended touched anything that the simulation was read from."""
    watched, keyed = (session.shot.watched, session.shot.keyed) if session.shot else (set(), set())
    for update in depsgraph.updates:
        data = update.id.original
        if isinstance(data, Object):
            # A key or a driver on a setting, such as a throttle or a wind's strength, changes no transform or geometry.
            is_keyed = data.session_uid in keyed or may_have_keyed_settings(data)
            has_changed = update.is_updated_transform or update.is_updated_geometry or is_keyed
            if has_changed and (data.session_uid in watched or may_be_an_input(data)):
                return True
        elif isinstance(data, Collection) and _has_lost_any(scene, watched):
            return True
    return is_animated(scene) and depsgraph.id_type_updated("ACTION")


def _gravity_is_animated(scene: Scene) -> bool:
    if not is_animated(scene):
        return False
    curves = *curves_of(scene), *scene.animation_data.drivers
    return bool(scene.animation_data.nla_tracks) or any(curve.data_path.endswith("gravity") for curve in curves)


def _has_lost_any(scene: Scene, watched: set[int]) -> bool:
    """Without a reading to compare with, it may have."""
    return not watched or not watched <= {obj.session_uid for obj in scene.objects}

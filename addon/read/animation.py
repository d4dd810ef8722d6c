"""What an object's animation does and until when, whether it comes from keys, the NLA, drivers or other objects."""

import math
from collections.abc import Iterator

from bpy.types import ID, CacheFile, FCurve, NlaStrip, Object, Scene

from ..blender.curves import curves_in_strip, curves_of
from ..objects import is_baked, owner_of, role_of
from .dependencies import constraint_sources, driver_sources, upstream
from .timeline import timeline_of

_MOVES = ("location", "rotation_", "delta_location", "delta_rotation_", "constraints")
_NEVER, _ALWAYS = -math.inf, math.inf  # as the frame of a last change


def animated_paths(data: ID) -> set[str]:
    return {curve.data_path for curve in (*(curve for curve, _ in keyed_curves(data)), *drivers_of(data))}


def varies(data: ID, paths: tuple[str, ...]) -> bool:
    """Whether any property whose path begins so takes more than one value. Keys that only hold a value do not count."""
    return any(
        curve.modifiers or len({key.co.y for key in curve.keyframe_points}) > 1
        for curve, _ in keyed_curves(data)
        if curve.data_path.startswith(paths)
    ) or any(_driven_until(curve) > _NEVER for curve in drivers_of(data) if curve.data_path.startswith(paths))


def last_move(obj: Object, scene: Scene) -> int | None:
    """The frame at which its animation stops moving it, if it has any. An endless one stops with the scene."""
    last = _moved_until(obj, set())
    if last == _NEVER:
        return None
    return math.ceil(scene.frame_end * timeline_of(scene).stretch) if last == _ALWAYS else round(last)


def _moved_until(obj: Object, seen: set[Object]) -> float:
    seen.add(obj)
    ends = [_animated_until(obj, _MOVES), _ALWAYS if obj.rigid_body and obj.rigid_body.type == "ACTIVE" else _NEVER]
    # Each leader, and whether its bones, its vertices or its path matter too.
    leaders: list[tuple[ID, bool]] = [(obj.parent, obj.parent_type != "OBJECT")] if obj.parent else []
    for constraint in (each for each in obj.constraints if not each.mute):
        by_part = bool(getattr(constraint, "subtarget", "")) or constraint.type in ("ARMATURE", "SHRINKWRAP", "ACTION")
        leaders += [(data, by_part) for data in constraint_sources(constraint)]
    for leader, by_part in leaders:
        if not isinstance(leader, Object):
            ends.append(_changed_until(leader))
        elif role_of(leader) in ("RIGID", "CHUNK", "VEHICLE", "WHEEL") and not is_baked(leader):
            settings = owner_of(leader).flotsam.rigid  # past its release a simulated leader is no animation
            ends.append(settings.release_frame if settings.keyframed else _NEVER)
        elif leader not in seen:
            ends.append(_changed_until(leader) if by_part or leader.type == "CURVE" else _moved_until(leader, seen))
    return max(ends)


def _changed_until(data: ID) -> float:
    """In any way, with all that it is made from."""
    return max(
        _ALWAYS if isinstance(each, CacheFile) else _animated_until(each, ("",), False) for each in upstream(data)
    )


def _animated_until(data: ID, paths: tuple[str, ...], follows_drivers: bool = True) -> float:
    ends = [_NEVER]
    for curve, strip in keyed_curves(data):
        is_endless = any(not each.mute for each in curve.modifiers)
        if curve.data_path.startswith(paths) and (is_endless or len(curve.keyframe_points) > 1):
            ends.append(strip.frame_end if strip else _ALWAYS if is_endless else curve.range()[1])
    for curve in (each for each in drivers_of(data) if each.data_path.startswith(paths)):
        ends.append(_driven_until(curve) if follows_drivers else _ALWAYS if reads_the_clock(curve) else _NEVER)
    return max(ends)


def _driven_until(curve: FCurve) -> float:
    return _ALWAYS if reads_the_clock(curve) else max(map(_changed_until, driver_sources([curve])), default=_NEVER)


def reads_the_clock(curve: FCurve) -> bool:
    driver = curve.driver
    paths = (target.data_path for variable in driver.variables for target in variable.targets)
    return (driver.type == "SCRIPTED" and "frame" in driver.expression) or any("frame_" in path for path in paths)


def drivers_of(data: ID) -> list[FCurve]:
    animation = getattr(data, "animation_data", None)
    return [curve for curve in animation.drivers if not curve.mute] if animation else []


def keyed_curves(data: ID) -> Iterator[tuple[FCurve, NlaStrip | None]]:
    """The curves that play, each with its strip if it is in the NLA."""
    animation = getattr(data, "animation_data", None)
    if not animation:
        return
    yield from ((curve, None) for curve in curves_of(data) if not curve.mute)
    tracks = [track for track in animation.nla_tracks if not track.mute] if animation.use_nla else []
    for strip in (strip for track in tracks for strip in track.strips):
        yield from ((curve, strip) for curve in curves_in_strip(strip) if not curve.mute)

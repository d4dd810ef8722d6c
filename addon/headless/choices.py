"""Applies the command line's choices to the open file. Blender would clamp or ignore a bad one; here it is an error."""

import difflib
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...batch.shots import Override
from ...core.errors import FlotsamError
from ..blender.curves import curves_of
from ..objects import DOMAIN_OF_ROLE, Cast, carrier_of, owner_of, role_of
from ..properties.common import FlotsamObject
from ..properties.declare import UNITLESS_SUFFIX
from ..properties.fracture import FOR_THE_NEXT_CUT

_BOOLEANS = {"true": True, "on": True, "yes": True, "1": True, "false": False, "off": False, "no": False, "0": False}
# The roles that use each group of `object.flotsam`, where that is not just the role of the same name.
_USERS = {"body": (*DOMAIN_OF_ROLE, "COLLIDER"), "rigid": ("RIGID", "FRACTURE"), "destruction": ("FRACTURE",)}


@contextmanager
def chosen_scene(name: str | None) -> Iterator[Scene]:
    window, usual = bpy.context.window_manager.windows[0], bpy.context.scene
    scene = usual if name is None else _named(bpy.data.scenes, name, "scene in the file")
    if name is None and not Cast(scene).simulated():
        for other in bpy.data.scenes:
            if Cast(other).simulated():
                raise FlotsamError(f'The scene "{scene.name}" has nothing to simulate. Try --scene "{other.name}".')
    if scene == usual:
        yield scene
        return
    layer, window.scene = window.view_layer, scene
    with bpy.context.temp_override(scene=scene, view_layer=window.view_layer):
        yield scene
    window.scene, window.view_layer = usual, layer


def chosen_objects(scene: Scene, names: Sequence[str]) -> list[Object] | None:
    objects = [_named(scene.objects, name, "object in the scene") for name in names]
    for obj in objects:
        if role_of(owner_of(obj)) not in DOMAIN_OF_ROLE and not carrier_of(obj):
            raise FlotsamError(f'"{obj.name}" is not simulated, so there is nothing of it to bake.')
    return objects or None


def set_frames(scene: Scene, first: int, last: int) -> None:
    """Time zero stays where it is, so the motion does too."""
    if not scene.flotsam.has_start:
        scene.flotsam.start_frame = scene.frame_start
    scene.frame_start, scene.frame_end = first, last


def apply_override(scene: Scene, override: Override) -> None:
    try:
        for holder in _holders(scene, override):
            _assign(holder, override.name, override.value)
    except FlotsamError as error:
        raise FlotsamError(f"Cannot set {override}. {error}") from error


def _holders(scene: Scene, override: Override) -> list[Any]:
    """The groups of settings that it concerns."""
    group = override.group
    if group == "scene":
        if override.owner:
            raise FlotsamError("A scene's setting takes no object. Choose the scene with --scene.")
        blenders_own = {"gravity": scene, "use_gravity": scene, "fps": scene.render, "fps_base": scene.render}
        return [blenders_own.get(override.name, scene.flotsam)]
    own = [each.identifier for each in FlotsamObject.bl_rna.properties if _is_group(each)]
    if group not in (*own, "field"):
        raise FlotsamError(f'There is no group "{group}".{_suggestion(group, [*own, "field", "scene"])}')
    if group == "fracture" and override.name in FOR_THE_NEXT_CUT:
        raise FlotsamError("It takes effect at the next cut, and a bake does not cut. Fracture the object in Blender.")
    named = override.owner and _named(scene.objects, override.owner, "object in the scene")
    objects = [obj for obj in ([owner_of(named)] if named else scene.objects) if _concerns(group, obj)]
    if not objects:
        raise FlotsamError(f'"{named.name}" has no {group} settings.' if named else f"No object has {group} settings.")
    return [obj.field if group == "field" else getattr(obj.flotsam, group) for obj in objects]


def _is_group(setting: Any) -> bool:
    is_pointer = setting.type == "POINTER" and setting.is_readonly
    return is_pointer and setting.identifier != "rna_type" and bool(_settings(setting.fixed_type))


def _concerns(group: str, obj: Object) -> bool:
    if group == "field":
        return bool(obj.field) and obj.field.type != "NONE"
    return role_of(obj) in _USERS.get(group, (group.upper(),))


def _settings(holder: Any) -> dict[str, Any]:
    offered = [each for each in holder.bl_rna.properties if not (each.is_readonly or each.is_hidden)]
    unwanted = {"name", *(each.identifier + UNITLESS_SUFFIX for each in offered)}
    return {each.identifier: each for each in offered if each.identifier not in unwanted}


def _assign(holder: Any, name: str, text: str) -> None:
    part, _, rest = name.partition(".")
    if rest:
        parts = [each.identifier for each in holder.bl_rna.properties if _is_group(each)]
        if part not in parts:
            raise FlotsamError(f'There is no group "{part}".{_suggestion(part, parts)}')
        _assign(getattr(holder, part), rest, text)
        return
    settings, block = _settings(holder), holder.id_data
    if name not in settings:
        raise FlotsamError(f'There is no setting "{name}".{_suggestion(name, settings)}')
    if block.library:
        raise FlotsamError(f'"{block.name}" is linked from a library, so it cannot be changed.')
    if _is_animated(block, holder.path_from_id(name)):
        raise FlotsamError(f'It is keyed or driven on "{block.name}", which would overrule the value.')
    setting = settings[name]
    if length := getattr(setting, "array_length", 0):
        parts = text.strip().strip("()[]").split(",")
        if len(parts) != length:
            raise FlotsamError(f"It takes {length} numbers with commas between them.")
        setattr(holder, name, [_parse(setting, part) for part in parts])
    else:
        setattr(holder, name, _parse(setting, text))


def _parse(setting: Any, text: str) -> Any:
    word = text.strip()
    match setting.type:
        case "STRING":
            return text
        case "BOOLEAN":
            if word.lower() not in _BOOLEANS:
                raise FlotsamError("It takes true or false.")
            return _BOOLEANS[word.lower()]
        case "ENUM":
            choices = {_plain(item.identifier): item.identifier for item in setting.enum_items}
            if _plain(word) not in choices:
                raise FlotsamError(f"It takes one of {', '.join(choices.values())}.")
            return choices[_plain(word)]
        case "POINTER":
            blocks = bpy.data.user_map(key_types={setting.fixed_type.identifier.upper()})
            return _named(blocks, text, f"{setting.fixed_type.name.lower()} in the file") if text else None
    return _number(setting, word)


def _plain(choice: str) -> str:
    return choice.upper().replace("-", "_").replace(" ", "_")


def _number(setting: Any, word: str) -> float:
    is_whole = setting.type == "INT"
    try:
        number = int(word) if is_whole else float(word)
    except ValueError:
        raise FlotsamError(f"It takes a {'whole ' * is_whole}number, with no unit and no comma.") from None
    # The limits are stored in single precision: 0.1 must pass for a minimum of 0.1.
    nearest = min(max(number, setting.hard_min), setting.hard_max)
    if abs(number) > 1e300 or not math.isclose(number, nearest, rel_tol=1e-6):
        raise FlotsamError(f"It takes a number from {setting.hard_min:g} to {setting.hard_max:g}.")
    return nearest


def _is_animated(block: Any, path: str) -> bool:
    curves = [*curves_of(block), *(block.animation_data.drivers if block.animation_data else ())]
    return any(curve.data_path == path and not curve.mute for curve in curves)


def _named(blocks: Iterable[Any], name: str, kind: str) -> Any:
    by_name = {block.name: block for block in sorted(blocks, key=lambda block: block.library is None)}
    if name not in by_name:
        raise FlotsamError(f'There is no {kind} named "{name}".{_suggestion(name, by_name)}')
    return by_name[name]


def _suggestion(name: str, names: Iterable[str]) -> str:
    names = list(names)
    if close := difflib.get_close_matches(name, names, 1):
        return f' Did you mean "{close[0]}"?'
    return f" There {'is' if len(names) == 1 else 'are'} {', '.join(names)}." if 0 < len(names) <= 30 else ""

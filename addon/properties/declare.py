"""Gives every setting the same options and update callback, so that declaring one takes a single line."""

from collections.abc import Callable
from functools import cache
from typing import Any

import bpy

KEYED: Any = {"ANIMATABLE"}
OVERRIDABLE: Any = {"LIBRARY_OVERRIDABLE"}  # a rig that is linked into a shot can be given chains there
UNITLESS_SUFFIX = "_si"
# Blender multiplies these by the scene's unit scale when it shows them.
_SCALED_UNITS = {"LENGTH": "m", "AREA": "m²", "VOLUME": "m³", "VELOCITY": "m/s", "ACCELERATION": "m/s²", "MASS": "kg"}
_SCALED_SUBTYPES = {"DISTANCE": "m", "TRANSLATION": "m", "VELOCITY": "m/s", "XYZ_LENGTH": "m"}

edit_listeners: list[Callable[[], None]] = []
_is_relaying = False


def note_edit(_group: object = None, _context: object = None) -> None:
    """Makes the cache stale. A setting with an `update` of its own calls this, unless it only changes the display."""
    for listener in () if _is_relaying else edit_listeners:
        listener()


def number(name: str, description: str, limits: tuple[float, float], **options: Any) -> Any:
    least, most = limits
    return bpy.props.FloatProperty(name=name, description=description, min=least, max=most, **options)


def bookkeeping(kind: Callable[..., Any], **options: Any) -> Any:
    """A property that Flotsam alone writes. `kind` is one of `bpy.props`."""
    return kind(options={"HIDDEN"}, update=None, **options)


@cache
def complete(group: type) -> None:
    """Fills in the options that the group's settings do not give.

    A setting makes the cache stale unless it has `update=None`, or its group has `makes_stale = False`. It takes
    keyframes only with `options=KEYED`. Without a default it takes that of its namesake in the group's `defaults`,
    which are the core's settings.
    """
    for base in group.__bases__:
        if base not in (bpy.types.PropertyGroup, object):  # a part of the group, mixed in
            complete(base)
    annotations, defaults = vars(group).get("__annotations__", {}), vars(group).get("defaults", ())
    for name, declared in list(annotations.items()):
        keywords = getattr(declared, "keywords", None)
        if keywords is None:
            continue
        keywords.setdefault("options", set())
        is_list = declared.function is bpy.props.CollectionProperty
        keywords.setdefault("override", OVERRIDABLE | {"USE_INSERTION"} if is_list else OVERRIDABLE)
        for settings in defaults:
            if getattr(settings, name, None) is not None:
                keywords.setdefault("default", getattr(settings, name))
        if declared.function is not bpy.props.CollectionProperty and vars(group).get("makes_stale", True):
            keywords.setdefault("update", note_edit)
        if keywords.get("update") is None:
            keywords.pop("update", None)
        if symbol := _SCALED_UNITS.get(keywords.get("unit")) or _SCALED_SUBTYPES.get(keywords.get("subtype")):
            annotations[name + UNITLESS_SUFFIX] = _unitless_twin(name, declared, symbol)


def _unitless_twin(name: str, declared: Any, symbol: str) -> Any:
    """What the panel shows in place of a setting when the scene's unit scale would falsify its value."""

    def relay(group: Any, value: Any) -> None:
        """Keys on the twin set it too, which is no edit. Blender calls the twin's own `update` for those that are."""
        global _is_relaying
        _is_relaying = True
        try:
            setattr(group, name, value)
        finally:
            _is_relaying = False

    kept = ("description", "default", "min", "max", "soft_min", "soft_max", "precision", "step", "size", "options")
    return declared.function(
        name=f"{declared.keywords.get('name', name)} ({symbol})",
        get=lambda group: getattr(group, name),
        set=relay,
        **{key: value for key, value in declared.keywords.items() if key in (*kept, "update")},
    )

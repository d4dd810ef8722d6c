"""What an object's place and shape are made from. Blender's own graph of that is not open to Python."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from bpy.types import ID, Collection, Constraint, Curve, Material, Modifier, NodeTree, Object, ParticleSettings

from ..blender.versions import node_input_values
from ..stored.preview_modifier import find_preview


def modifiers_above(obj: Object) -> list[Modifier]:
    """Those above Flotsam's own, or all if it has none. The others act only on the result."""
    modifiers, preview = list(obj.modifiers), find_preview(obj)
    return modifiers[: modifiers.index(preview) if preview else None]


def shaping_modifiers(obj: Object) -> list[Modifier]:
    """Those that are on and shape what is read. A bake switches Flotsam's off, and then all are read."""
    preview = find_preview(obj)
    return [
        each
        for each in (modifiers_above(obj) if preview and preview.show_viewport else obj.modifiers)
        if each.show_viewport
    ]


def active_constraints(obj: Object) -> list[Constraint]:
    """Its own and its bones'."""
    bones = obj.pose.bones if obj.pose else ()
    return [each for holder in (obj, *bones) for each in holder.constraints if not each.mute]


def instanced_collection(obj: Object) -> Collection | None:
    return obj.instance_collection if obj.instance_type == "COLLECTION" else None


def instances_without_nodes(obj: Object) -> bool:
    """On its vertices, on its faces or as particles."""
    return obj.instance_type in ("VERTS", "FACES") or any(
        system.settings.render_type in ("OBJECT", "COLLECTION") for system in obj.particle_systems
    )


def may_scatter(obj: Object) -> bool:
    """Whether it may have instances other than of a whole collection."""
    if not obj.modifiers:
        return obj.instance_type in ("VERTS", "FACES")
    return instances_without_nodes(obj) or any(each.type == "NODES" for each in shaping_modifiers(obj))


def has_node(data: ID, kinds: set[str]) -> bool:
    return isinstance(data, NodeTree) and any(node.bl_idname in kinds for node in data.nodes)


def modifier_sources(modifier: Modifier) -> list[ID]:
    """What it points at, with all that is inside its node groups and collections."""
    pending, found = _pointers(modifier), dict[ID, None]()
    if modifier.type == "NODES":
        pending += filter(_is_source, node_input_values(modifier))
    elif modifier.type == "PARTICLE_SYSTEM":
        pending.append(modifier.particle_system.settings)
    while pending:
        if (data := pending.pop()) not in found:
            found[data] = None
            pending += () if isinstance(data, Object) else _contents(data)
    return list(found)


def constraint_sources(constraint: Constraint) -> list[ID]:
    return [data for holder in (constraint, *getattr(constraint, "targets", ())) for data in _pointers(holder)]


def driver_sources(curves: Iterable[Any]) -> list[ID]:
    variables = (variable for curve in curves if not curve.mute for variable in curve.driver.variables)
    return [target.id for variable in variables for target in variable.targets if target.id]


def sources_of(data: ID) -> Iterator[ID]:
    """The data that it takes something from directly."""
    if animation := getattr(data, "animation_data", None):
        yield from driver_sources(animation.drivers)
    if not isinstance(data, Object):
        yield from _contents(data)
        return
    yield from filter(None, (data.parent, data.data, instanced_collection(data)))
    if data.instance_type in ("VERTS", "FACES"):
        yield from data.children
    for constraint in active_constraints(data):
        yield from constraint_sources(constraint)
    for modifier in shaping_modifiers(data):
        yield from modifier_sources(modifier)


def upstream(data: ID, seen: set[ID] | None = None) -> Iterator[ID]:
    """The data itself and all that it is made from. What is in `seen` is left out, and the rest is added to it."""
    seen, pending = set() if seen is None else seen, [data]
    while pending:
        if (data := pending.pop()) not in seen:
            seen.add(data)
            yield data
            pending += sources_of(data)


def _contents(data: ID) -> Iterator[ID]:
    if isinstance(data, Collection):
        yield from data.all_objects
    elif isinstance(data, NodeTree):
        for node in (each for each in data.nodes if not each.mute):
            yield from _pointers(node)
            yield from (value for socket in node.inputs if not socket.is_linked for value in _pointers(socket))
    elif isinstance(data, ParticleSettings):
        shown = {"OBJECT": data.instance_object, "COLLECTION": data.instance_collection}.get(data.render_type)
        yield from filter(None, [shown])
    elif isinstance(data, Curve):
        yield from filter(None, (data.bevel_object, data.taper_object, data.shape_keys))
    elif keys := getattr(data, "shape_keys", None):
        yield keys


def _pointers(holder: Any) -> list[ID]:
    return [value for name in _pointer_names(type(holder)) if _is_source(value := getattr(holder, name))]


@cache
def _pointer_names(kind: Any) -> tuple[str, ...]:
    return tuple(each.identifier for each in kind.bl_rna.properties if each.type == "POINTER" and not each.is_readonly)


def _is_source(value: object) -> bool:
    return isinstance(value, ID) and not isinstance(value, Material)

"""Deletes and renames datablocks, and finds what they use."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import bpy
from bpy.types import ID, Material, Mesh, NodeTree, Object

_NUMBER = re.compile(r"(?<=.)\.\d{3,}$")
_USER_TYPES: Any = {"OBJECT", "COLLECTION", "SCENE", "NODETREE", "MATERIAL", "CAMERA", "CURVE", "KEY", "WORLD", "LIGHT"}


def delete_unused(candidates: Iterable[ID]) -> None:
    """Deletes those that nothing uses, then those that only they used.

    It is for scratch data. What the artist can have edited goes through `stored.seals.discard`.
    """
    left = set(candidates)
    while unused := set(filter(is_unused, left)):
        left -= unused
        bpy.data.batch_remove(unused)


def is_unused(data: ID) -> bool:
    """Being in a scene does not count as a use."""
    if isinstance(data, Object):
        return not data.users or data.users <= len(data.users_collection)
    return data.users <= int(isinstance(data, bpy.types.Collection) and not data.all_objects)


def users_of(objects: Iterable[Object]) -> dict[Any, set[Any]]:
    """Their collections and scenes, and what points at them, which Blender mostly does not count as a user."""
    subset = list(objects)
    return bpy.data.user_map(subset=subset, value_types=_USER_TYPES) if subset else {}


def used_by(data: ID) -> Iterator[ID]:
    """The data that may lose its last user when this is deleted."""
    found: list[Any] = []
    if isinstance(data, Object):
        found += [data.data, *(getattr(modifier, "node_group", None) for modifier in data.modifiers)]
    elif isinstance(data, Mesh):
        found += [*data.materials, getattr(getattr(data.shape_keys, "animation_data", None), "action", None)]
    elif isinstance(data, (Material, NodeTree)):
        tree = data.node_tree if isinstance(data, Material) else data
        for node in tree.nodes if tree else ():
            found += [getattr(node, "image", None), getattr(node, "node_tree", None)]
            found += [getattr(socket, "default_value", None) for socket in node.inputs]
    return (each for each in found if isinstance(each, ID) and not isinstance(each, (Object, bpy.types.Collection)))


def plain_name(data: ID) -> str:
    """ "Name", for "Name.001"."""
    return _NUMBER.sub("", data.name)


def drop_number(data: ID) -> None:
    """If the plain name is taken, Blender gives it a number again."""
    if (plain := plain_name(data)) != data.name:
        data.name = plain

"""Deletes and renames the datablocks that Flotsam has made."""

import re
from collections.abc import Iterable

import bpy
from bpy.types import ID, Object


def delete_unused(candidates: Iterable[ID]) -> None:
    """Deletes those that nothing uses, then those that only they used. Being in a scene does not count as a use."""
    left = set(candidates)
    while unused := {data for data in left if data.users <= _links(data)}:
        left -= unused
        bpy.data.batch_remove(unused)


def drop_number(data: ID) -> None:
    """Renames "Name.001" to "Name". If that is taken, Blender gives it a number again."""
    if numbered := re.fullmatch(r"(.+)\.\d{3,}", data.name):
        data.name = numbered[1]


def _links(data: ID) -> int:
    if isinstance(data, Object):
        return len(data.users_collection) if data.users else 0
    return int(isinstance(data, bpy.types.Collection) and not data.all_objects)

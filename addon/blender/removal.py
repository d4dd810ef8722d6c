"""Deletes thousands of datablocks in a time that grows with their number, and not with its square.

For each one that it deletes, Blender searches its queue of redraw notices. Without a window nothing ever empties that
queue, which then holds several for every chunk.
"""

from collections.abc import Collection
from typing import TypeVar

import bpy
from bpy.types import ID, Object

Data = TypeVar("Data", bound=ID)

_LISTS = {"ACTION": "actions", "MESH": "meshes", "OBJECT": "objects"}
_MANY = 200  # below this the search costs less than finding out what can be spared it
_never_shown: set[int] = set()  # session_uids


def note_new(data: Data) -> Data:
    """Made without a window, it can be in no editor's memory, and needs no search."""
    if bpy.app.background:
        _never_shown.add(data.session_uid)
    return data


def remove_all(doomed: Collection[ID]) -> None:
    unseen = [data for data in doomed if data.session_uid in _never_shown]
    _never_shown.difference_update(data.session_uid for data in doomed)
    quick = _unlink(unseen) if len(unseen) >= _MANY else set()
    others = [data for data in doomed if data not in quick]
    for data in quick:
        getattr(bpy.data, _LISTS[data.id_type]).remove(data, do_unlink=False, do_ui_user=False)
    if others:
        bpy.data.batch_remove(others)


def _unlink(doomed: list[ID]) -> set[ID]:
    """Takes objects out of their collections. Returns those at which nothing points any more."""
    if objects := [data for data in doomed if isinstance(data, Object)]:
        for obj, users in bpy.data.user_map(subset=objects, value_types={"COLLECTION"}).items():
            for collection in users:
                collection.objects.unlink(obj)
        for view_layer in (each for scene in bpy.data.scenes for each in scene.view_layers):
            view_layer.objects.active  # noqa: B018  # asking for this makes Blender drop their bases
    return {data for data, users in bpy.data.user_map(subset=doomed).items() if not (users or data.users)}

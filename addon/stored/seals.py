"""Flotsam deletes only what it made and what is unchanged since.

What it makes gets a *seal*: the checksums of its parts. All else stays in the file, and a notice names it.
"""

import json
from collections.abc import Collection, Iterable
from typing import Any

import bpy
from bpy.types import ID, Image, Material, Object
from mathutils import Matrix

from ..blender.datablocks import is_unused, used_by, users_of
from ..blender.digests import Parts, parts_of
from ..blender.removal import remove_all
from ..blender.transforms import animated_channels, is_close, set_basis
from ..objects import role_of
from . import notices
from .footing import IDENTITY, ParentMotion, Survey

SEAL = "flotsam_seal"
UNKNOWN = "/unknown"  # counts as changed in data that has no seal
_SHELF, _SHELF_MARK = "Flotsam Kept", "flotsam_kept"
_KINDS = {"NODETREE": "node group"}


def seal(data: Any, parts: Parts | None = None) -> Any:
    data[SEAL] = json.dumps(parts_of(data) if parts is None else parts)
    return data


def reseal(data: ID, names: Iterable[str]) -> None:
    """After Flotsam itself has changed those parts."""
    if SEAL in data:
        now = parts_of(data)
        seal(data, json.loads(data[SEAL]) | {name: now[name] for name in names if name in now})


def changed_parts(data: ID) -> set[str]:
    if SEAL not in data:
        return {UNKNOWN}
    then, now = json.loads(data[SEAL]), parts_of(data)
    return set() if then == now else {name for name in then | now if then.get(name) != now.get(name)}


def discard(candidates: Iterable[ID], spent: Collection[ID] = ()) -> None:
    """Deletes or keeps each that nothing uses, and then what only those that were deleted used.

    Those in `spent` are known to hold nothing that is not elsewhere too.
    """
    left = {data for data in candidates if not data.library}
    while unused := set(filter(is_unused, left)):
        left -= unused
        doomed = {data for data in unused if data in spent or not changed_parts(data)}
        for data in sorted(unused - doomed, key=lambda data: data.name):
            if not isinstance(data, Object):
                keep(data, notices.EDITED if SEAL in data or not _is_flotsams(data) else notices.UNSEALED)
        objects = {data for data in unused if isinstance(data, Object)}
        left |= delete_objects(objects & doomed, objects - doomed)
        left |= {each for data in doomed - objects for each in used_by(data) if not each.library}
        left -= doomed
        remove_all(doomed - objects)


def keep(data: ID, reason: str) -> None:
    """So that it is saved, though nothing uses it."""
    if isinstance(data, Image) and data.is_dirty:
        data.pack()
    if not isinstance(data, Material):  # the next bake or pond takes those up again
        disown(data)
    data.use_fake_user = True
    notices.note(reason, f'{_KINDS.get(data.id_type, data.id_type.lower())} "{data.name}"')


def disown(data: ID) -> None:
    """From now on it is the artist's."""
    for key in [key for key in data.keys() if key.startswith("flotsam_")]:  # noqa: SIM118
        del data[key]


def delete_objects(unchanged: Iterable[Object], edited: Iterable[Object] = ()) -> set[ID]:
    """Shelves those that are edited or pointed at. Returns what the others used, to be discarded."""
    doomed, shelved = set(unchanged), set(edited)
    users = users_of(doomed | shelved)
    for obj in doomed:
        others = (each for each in users[obj] if each.id_type not in ("SCENE", "COLLECTION") and each not in doomed)
        if any(getattr(each, "parent", None) != obj and not _finds_it_again(each, obj) for each in others):
            shelved.add(obj)
    doomed -= shelved
    children = {each for obj in doomed for each in users[obj] if getattr(each, "parent", None) == obj} - doomed
    _hang_elsewhere(children, doomed)
    for obj in sorted(shelved, key=lambda obj: obj.name):
        _shelve(obj, users[obj])
    used = {each for obj in doomed for each in used_by(obj) if not each.library}
    remove_all(doomed)
    return used


def _finds_it_again(user: ID, obj: Object) -> bool:
    """A joint remembers where its chunk was."""
    if not isinstance(user, Object) or role_of(user) != "JOINT":
        return False
    joint = user.flotsam.joint
    return any(getattr(joint, end) == obj and getattr(joint, f"{end}_memory").source for end in ("first", "second"))


def _is_flotsams(data: ID) -> bool:
    return any(key.startswith("flotsam_") for key in data.keys()) or "Flotsam" in data.name  # noqa: SIM118


def _hang_elsewhere(children: set[Object], doomed: set[Object]) -> None:
    """Each stays where it is modelled. If it or its parent is animated, it goes over to its parent's parent."""
    survey = Survey()
    if any(child.parent_type != "OBJECT" for child in children):
        bpy.context.view_layer.update()
    plans: list[tuple[Object, Object | None, Matrix]] = []
    for child in children:
        heir, (world, hanging) = child.parent, survey.world(child.parent)
        while heir in doomed:
            heir = heir.parent
        by_vertices = child.parent_type != "OBJECT"
        socket = (
            child.matrix_world @ child.matrix_basis.inverted_safe()
            if by_vertices
            else world @ child.matrix_parent_inverse
        )
        is_driven = bool(animated_channels(child)) or survey.footing(child) is not None
        is_skewed = not (socket @ child.matrix_basis).to_3x3().is_orthogonal_axis_vectors
        if heir and (hanging == ParentMotion.ANIMATED or is_skewed or (is_driven and not is_close(socket, IDENTITY))):
            plans.append((child, heir, survey.world(heir)[0].inverted_safe() @ socket))
        else:
            plans.append((child, None, socket))
    for child, heir, socket in plans:
        child.parent, child.parent_type = heir, "OBJECT"
        if heir:
            child.matrix_parent_inverse = socket
        elif not is_close(socket, IDENTITY):
            set_basis(child, socket @ child.matrix_basis)


def _shelve(obj: Object, users: set[Any]) -> None:
    scene = next((each for each in users if each.id_type == "SCENE"), bpy.context.scene)
    shelf = next((each for each in scene.collection.children if _SHELF_MARK in each), None)
    if shelf is None:
        shelf = bpy.data.collections.new(_SHELF)
        shelf[_SHELF_MARK] = shelf.hide_viewport = shelf.hide_render = True
        scene.collection.children.link(shelf)
    homes = {each.collection if each.id_type == "SCENE" else each for each in users}
    for home in homes - {shelf}:
        if isinstance(home, bpy.types.Collection) and home.objects.get(obj.name) == obj:
            home.objects.unlink(obj)
    if shelf not in homes:
        shelf.objects.link(obj)
    for data in filter(None, (obj, obj.data)):
        disown(data)
    notices.note(notices.SHELVED, f'"{obj.name}"')

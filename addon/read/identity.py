"""Gives each input a lasting number, its *uid*. The setup is in that order, so names and collections do not matter."""

import itertools
import zlib
from collections.abc import Iterable

import bpy
from bpy.types import Object

from ..objects import Cast, is_linked, is_set, owner_of, peek, role_of

_FIRST_LINKED = 2**30  # stored uids stay below this


def number_cast(cast: Cast, others: Iterable[Object] = ()) -> None:
    """Numbers the cast and those other inputs where they need it, fills `cast.uids`, and puts the cast in order."""
    objects = [obj for obj in dict.fromkeys((*cast.everyone(), *others)) if role_of(obj) != "CHUNK"]
    cast.uids = uids = _stored_uids([obj for obj in objects if not is_linked(obj)])
    uids |= {obj: _linked_uid(obj) for obj in objects if is_linked(obj)}
    for group in (*cast.by_role.values(), *cast.members.values()):
        group.sort(key=lambda obj: rank_of(obj, cast))


def rank_of(obj: Object, cast: Cast) -> tuple[int, int]:
    """Its place in the setup. Chunks share their source's uid, and follow one another as they were cut."""
    if obj in cast.uids:
        return cast.uids[obj], -1
    return cast.uids.get(owner_of(obj), 0), obj.flotsam.chunk.lineage[0]


def _stored_uids(objects: list[Object]) -> dict[Object, int]:
    """A duplicate or an appended object comes with another's uid. The one that had it first keeps it."""
    identities = {obj: obj.flotsam.identity for obj in objects}
    holders: dict[int, Object] = {}
    for obj in sorted(objects, key=lambda obj: (identities[obj].known_as != obj.name, obj.session_uid)):
        holders.setdefault(identities[obj].uid, obj)
    uids = {obj: uid for uid, obj in holders.items() if 0 < uid < _FIRST_LINKED}
    if fresh := [obj for obj in objects if obj not in uids]:
        for obj, uid in zip(fresh, itertools.count(_highest_uid() + 1)):
            uids[obj] = identities[obj].uid = uid
    for obj, identity in identities.items():
        if identity.known_as != obj.name:
            identity.known_as = obj.name
    return uids


def _highest_uid() -> int:
    """In the whole file, since scenes can share objects."""
    uids = (peek(obj, "identity").uid for obj in bpy.data.objects if is_set(obj, "flotsam") and not is_linked(obj))
    return max((uid for uid in uids if 0 < uid < _FIRST_LINKED), default=0)


def _linked_uid(obj: Object) -> int:
    """Nothing can be stored on it, but it cannot be renamed here either."""
    linked = obj.override_library.reference if obj.override_library else obj
    name = f"{bpy.path.basename(linked.library.filepath) if linked and linked.library else ''}/{obj.name}"
    return _FIRST_LINKED + zlib.crc32(name.encode()) % _FIRST_LINKED

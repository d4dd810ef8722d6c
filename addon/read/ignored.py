"""Who passes through whom: each object's Ignore collection, as uids."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from bpy.types import Collection, Object

from ..objects import MEMBER_ROLES, is_set, owner_of, role_of
from .mesh import read_array


class _List(NamedTuple):
    members: set[Object]  # a chunk or a wheel stands for its owner
    uids: set[int]  # theirs
    users: set[int]  # the uids of those that ignore it
    contents: bytes


class Ignored:
    def __init__(self, uids: Mapping[Object, int]) -> None:
        self._uids = uids
        self._lists: dict[Collection, _List] = {}
        for obj, uid in uids.items():
            if own := self._list_of(obj):
                own.users.add(uid)

    def by(self, obj: Object, shown: Iterable[Object] = ()) -> tuple[int, ...]:
        """`shown` are objects that it has instances of. Those share its uid, so they must name who ignores them."""
        owner, inner = owner_of(obj), [owner_of(each) for each in shown if each != obj]
        uids = [own.uids for own in map(self._list_of, (owner, *inner)) if own]
        uids += [each.users for each in self._lists.values() if not each.members.isdisjoint(inner)]
        return tuple(sorted(set().union(*uids) - {0, self._uids.get(owner)})) if uids else ()

    def has_changed(self) -> bool:
        """Blender announces no edit of an object when it joins or leaves a collection."""
        try:
            return any(_contents(collection) != each.contents for collection, each in self._lists.items())
        except ReferenceError:
            return True

    def _list_of(self, obj: Object) -> _List | None:
        has_body = role_of(obj) not in ("NONE", *MEMBER_ROLES) and is_set(obj.flotsam, "body")
        collection = obj.flotsam.body.ignore if has_body and is_set(obj.flotsam.body, "ignore") else None
        if collection and collection not in self._lists:
            members = set(map(owner_of, collection.all_objects))
            uids = {self._uids.get(each, 0) for each in members}
            self._lists[collection] = _List(members, uids, set(), _contents(collection))
        return self._lists.get(collection)


def _contents(collection: Collection) -> bytes:
    return read_array(collection.all_objects, "session_uid", np.int32).tobytes()

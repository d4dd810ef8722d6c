"""Changes to an artist's object, written down in the .blend file as they are made, so that all can be undone."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from bpy.types import ID, Action, Modifier, Object

from ...core.errors import FlotsamError
from ..blender.datablocks import delete_unused, drop_number
from .kept_keys import keep_edited_curves
from .kept_looks import LookEdits

RECORD_VERSION = 1
Data = TypeVar("Data", bound=ID)


class Change(NamedTuple):
    """The fields of a stored `FlotsamChange`."""

    kind: str
    path: str = ""
    modifier: int = 0
    value: str = ""
    data: Any = None


class Recorder:
    """Makes changes to one object, and adds them to its bake record or its role record."""

    def __init__(self, obj: Object, record: str = "bake_record") -> None:
        self.obj, self._name = obj, record
        getattr(obj.flotsam, record).version = RECORD_VERSION

    def set(self, holder: Any, name: str, value: Any) -> None:
        """Sets a property of the object, or of a part of it such as a modifier or a constraint."""
        before = getattr(holder, name)
        is_modifier = isinstance(holder, Modifier)
        path = name if is_modifier or holder == self.obj else holder.path_from_id(name)
        place = Change("VALUE", path, holder.persistent_uid if is_modifier else 0)
        self.note(_holding(place, before))
        setattr(holder, name, value)

    def set_action(self, action: Action, slot: Any = None) -> None:
        """Plays the action in place of the object's own. It is deleted with the record."""
        self.own(action)
        self.note(_current_action(self.obj))
        animation = self.obj.animation_data_create()
        animation.action = action
        if slot:
            animation.action_slot = slot

    def add_modifier(self, name: str, kind: str) -> Modifier:
        modifier = self.obj.modifiers.new(name, kind)
        self.note(Change("MODIFIER", modifier=modifier.persistent_uid))
        return modifier

    def own(self, data: Data) -> Data:
        """Marks new data to be deleted with the record, unless something else uses it by then."""
        self.note(Change("CREATED", data=data))
        return data

    def note(self, change: Change) -> None:
        stored = getattr(self.obj.flotsam, self._name).changes.add()
        for field, value in zip(Change._fields, change, strict=True):
            if value:
                setattr(stored, field, value)


class Withdrawal:
    """Undoes the records of some objects, but deletes nothing until `discard`, so that `put_back` can redo them."""

    def __init__(self, objects: Iterable[Object], record: str = "bake_record") -> None:
        self._name = record
        recorded = [obj for obj in objects if obj.is_property_set("flotsam") and getattr(obj.flotsam, record).version]
        for obj in recorded:
            if getattr(obj.flotsam, record).version > RECORD_VERSION:
                raise FlotsamError(f'"{obj.name}" was set up by a newer Flotsam. Update the extension to change it.')
            if getattr(obj.animation_data, "use_tweak_mode", False) and _swaps_action(getattr(obj.flotsam, record)):
                raise FlotsamError(f'"{obj.name}" is being tweaked in the NLA editor. Leave Tweak Mode first.')
        self._taken = [(obj, *self._withdraw(obj)) for obj in recorded]

    def put_back(self) -> None:
        for obj, changes, redo in self._taken:
            recorder = Recorder(obj, self._name)
            for change, again in zip(changes, reversed(redo), strict=True):
                _swap(obj, again)
                recorder.note(change)

    def discard(self) -> None:
        created = []
        for obj, changes, _ in self._taken:
            for change in changes:
                if change.kind == "MODIFIER" and (modifier := _find_modifier(obj, change.modifier)):
                    obj.modifiers.remove(modifier)
                elif change.kind == "CREATED" and change.data:
                    created.append(change.data)
        delete_unused(created)

    def _withdraw(self, obj: Object) -> tuple[list[Change], list[Change]]:
        record = getattr(obj.flotsam, self._name)
        changes = [Change(*(getattr(stored, field) for field in Change._fields)) for stored in record.changes]
        looks = LookEdits(obj) if any(change.path == "data" for change in changes) else None
        redo = [_swap(obj, change) for change in reversed(changes)]
        # What the artist has done to the bake's own mesh and actions is their work too.
        if looks:
            looks.carry_over()
        for undone in redo:
            if undone.kind == "ACTION" and undone.data:
                keep_edited_curves(obj, undone.data)
        record.changes.clear()
        record.version = 0
        return changes, redo


def restore(objects: Iterable[Object], record: str = "bake_record") -> None:
    Withdrawal(objects, record).discard()


def take_plain_names(objects: Iterable[Object]) -> None:
    """A bake is made while the last one still holds the names, so its data first gets those with ".001"."""
    for obj in objects:
        for change in obj.flotsam.bake_record.changes:
            if change.kind == "CREATED" and change.data:
                drop_number(change.data)


def added_modifiers(obj: Object, record: str) -> list[Modifier]:
    """Those of the record that the artist has not deleted."""
    uids = {change.modifier for change in getattr(obj.flotsam, record).changes if change.kind == "MODIFIER"}
    return [modifier for modifier in obj.modifiers if modifier.persistent_uid in uids]


def _find_modifier(obj: Object, uid: int) -> Modifier | None:
    return next((modifier for modifier in obj.modifiers if modifier.persistent_uid == uid), None)


def _swaps_action(record: Any) -> bool:
    return any(change.kind == "ACTION" for change in record.changes)


def _holding(place: Change, value: Any) -> Change:
    if value is None or isinstance(value, ID):
        return place._replace(kind="POINTER", data=value)
    return place._replace(kind="VALUE", value=json.dumps(value, default=list))


def _current_action(obj: Object) -> Change:
    animation = obj.animation_data
    slot = getattr(animation, "action_slot_handle", 0) if animation else None  # None: it had no animation data
    return Change("ACTION", value=json.dumps(slot), data=animation.action if animation else None)


def _swap(obj: Object, change: Change) -> Change:
    """Puts the change's value on the object, and returns the change that would undo that."""
    if change.kind == "CREATED":
        return change
    if change.kind == "ACTION":
        undo = _current_action(obj)
        _put_action(obj, change.data, json.loads(change.value))
        return undo
    holder: Any = _find_modifier(obj, change.modifier) if change.modifier else obj
    if holder is None:  # the artist has deleted it since
        return change
    if change.kind == "MODIFIER":
        shown = holder.show_viewport, holder.show_render
        holder.show_viewport, holder.show_render = json.loads(change.value or "[false, false]")
        return change._replace(value=json.dumps(shown))
    owner_path, _, name = change.path.rpartition(".")
    with suppress(ValueError):  # likewise
        holder = holder.path_resolve(owner_path) if owner_path else holder
        if holder is not None and (name != "data" or _fits(obj, change.data)):
            undo = _holding(change, getattr(holder, name))
            _put_value(holder, name, change)
            return undo
    return change


def _fits(obj: Object, mesh: ID | None) -> bool:
    """An object that has been converted since cannot take its mesh back, so that stays in the file."""
    if mesh and obj.type != "MESH":
        mesh.use_fake_user = True
    return mesh is not None and obj.type == "MESH"


def _put_value(holder: Any, name: str, change: Change) -> None:
    value = change.data if change.kind == "POINTER" else json.loads(change.value)
    is_matrix = isinstance(value, list) and isinstance(value[0], list)
    setattr(holder, name, type(getattr(holder, name))(value) if is_matrix else value)


def _put_action(obj: Object, action: Action | None, slot: int | None) -> None:
    animation = obj.animation_data_create()
    animation.action = action
    if action and slot and hasattr(animation, "action_slot_handle"):
        animation.action_slot_handle = slot
    if slot is None and not (animation.drivers or animation.nla_tracks):
        obj.animation_data_clear()

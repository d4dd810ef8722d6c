"""Changes to an artist's object, written down in the .blend file as they are made, so that all can be undone."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import bpy
from bpy.types import ID, Action, FCurve, Material, Modifier, Object
from mathutils import Matrix, Vector

from ...core.errors import FlotsamError
from ..blender.constraints import muted_constraints
from ..blender.curves import set_slot_handle, slot_handle
from ..blender.datablocks import delete_unused, drop_number, is_unused
from ..blender.digests import checksum
from ..blender.transforms import rotation_matrix
from ..objects import is_set, peek
from . import notices
from .applied import Applier
from .footing import Footing, Survey, store_footing, with_present_mesh
from .kept_keys import CURVES_NOTE, baked_paths, keep_edited_curves
from .kept_looks import AS_BAKED, LookEdits
from .seals import SEAL, changed_parts, discard, keep, seal
from .separated import give_part, remaining_elements

_CONSTRAINT = re.compile(r'constraints\["(.*)"\]\.mute')
_DRIVER = re.compile(r"drivers\((.*), (\d+)\)")
RECORD_VERSION = 1
Data = TypeVar("Data", bound=ID)

_MOST_RENAMED = 5000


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

    def mute_driver(self, driver: FCurve) -> None:
        """It is noted by what it drives, since its place in the list changes when another is deleted."""
        self.note(Change("VALUE", f"drivers({driver.data_path}, {driver.array_index}).mute", value="false"))
        driver.mute = True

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
        """Marks new data to be deleted with the record, unless it is edited or something else uses it by then."""
        self.note(Change("CREATED", data=data))
        return data

    def note(self, change: Change) -> None:
        stored = getattr(self.obj.flotsam, self._name).changes.add()
        for field, value in zip(Change._fields, change, strict=True):
            if value:
                setattr(stored, field, value)


class Withdrawal:
    """Undoes the records of some objects, but deletes nothing until `discard`, so that `put_back` can redo them.

    What the artist has done to the bake's own mesh and actions is their work too. It is carried over, or kept.
    """

    def __init__(self, objects: Iterable[Object], record: str = "bake_record") -> None:
        self._name = record
        recorded = check_records(objects, record)
        survey = Survey()
        self._footings = {obj: survey.footing(obj) for obj in recorded if record == "bake_record"}
        self._applier = Applier()
        self._made: list[ID] = []  # by the bake, and Blender's copies of that
        self._spent: set[ID] = set()  # those whose edits have all been carried over
        self._replaced: list[ID] = []  # the artist's, which their objects do not get back
        self._stood_in: dict[Object, list[Modifier]] = {}  # those that got their meshes back, and what shapes these
        self._taken = [(obj, *self._withdraw(obj)) for obj in recorded]
        for obj, footing in self._footings.items():  # last, when no record counts as a mesh's user any more
            if footing and obj in self._stood_in:
                self._applier.settle_stand_in(obj, footing.applied, self._stood_in[obj])
            elif footing and footing.is_posed:
                self._applier.settle_posed(obj, footing.applied)

    def put_back(self) -> None:
        self._applier.undo.close()
        for obj, changes, redo in self._taken:
            recorder = Recorder(obj, self._name)
            for again in reversed(redo):
                _swap(obj, again)
            for change in changes:
                recorder.note(change)
            if footing := self._footings.get(obj):
                store_footing(obj, footing)

    def discard(self) -> None:
        self.remove_modifiers()
        self._applier.report()
        for data in filter(is_unused, dict.fromkeys(self._replaced)):
            if not data.library:
                keep(data, notices.REPLACED)
        discard(self._made, self._spent)

    def scrap(self) -> None:
        """In place of `discard`, for work that failed before the artist could touch it."""
        self.remove_modifiers()
        delete_unused(self._made)

    def remove_modifiers(self) -> None:
        """The part of `discard` that needs the objects. After it they may be deleted, and nothing can be put back."""
        while self._taken:
            obj, changes, _ = self._taken.pop()
            for change in changes:
                if change.kind == "MODIFIER" and (modifier := _find_modifier(obj, change.modifier)):
                    obj.modifiers.remove(modifier)

    def _withdraw(self, obj: Object) -> tuple[list[Change], list[Change]]:
        changes, footing = changes_of(obj, self._name), self._footings.get(obj)
        made = [change.data for change in changes if change.kind == "CREATED" and change.data]
        self._made += made
        action, mesh, basis = getattr(obj.animation_data, "action", None), obj.data, obj.matrix_basis.copy()
        is_playing = _is_among(action, made, CURVES_NOTE)
        is_stood_in = obj.type == "MESH" and _is_among(mesh, made, AS_BAKED)
        undone = []
        for change in changes:
            if (change.kind == "ACTION" and action and not is_playing) or (change.path == "data" and not is_stood_in):
                self._replaced += filter(None, [change.data])
            else:
                undone.append(change)
        looks = LookEdits(obj) if is_stood_in else None
        redo = [_swap(obj, change) for change in reversed(undone)]
        record = getattr(obj.flotsam, self._name)
        record.changes.clear()
        record.version = 0
        if looks and obj.data != mesh:
            self._apply_separation(obj, mesh, changes, is_copy=mesh not in made)
            self._release_made(mesh, looks.carry_over())
        if action and is_playing:
            keep_edited_curves(obj, action)
            owned = baked_paths(action)
            self._release_made(action, not any(part in owned or part[0] == "/" for part in changed_parts(action)))
        if footing:
            store_footing(obj, None)
            if footing.is_posed:
                is_prop = not is_playing and footing.name != checksum(obj.name)  # a duplicate that was set free
                self._applier.place(obj, basis if is_prop else footing.rest)
        return changes, redo

    def _release_made(self, data: ID, is_spent: bool) -> None:
        self._made.append(data)
        if is_spent:
            self._spent.add(data)

    def _apply_separation(self, obj: Object, baked: Any, changes: list[Change], is_copy: bool) -> None:
        """Does to the artist's mesh what Separate or Duplicate did to the baked one."""
        own, undo, remaining = obj.data, self._applier.undo, remaining_elements(baked)
        switched = {change.modifier for change in changes if change.kind == "VALUE"}
        shaping = [each for each in obj.modifiers if each.persistent_uid in switched and not _is_preview(each)]
        self._stood_in[obj] = shaping
        if remaining is not None and give_part(obj, baked, remaining):
            del self._stood_in[obj]
            for modifier in shaping:
                modifier.show_viewport = modifier.show_render = False
            for subdivision in added_modifiers(obj, "role_record"):  # the preview switches that one on again
                for name in ("levels", "render_levels"):
                    undo.callback(setattr, subdivision, name, getattr(subdivision, name))
                    setattr(subdivision, name, 0)
        elif remaining is None and is_copy and own.users > 1 + own.use_fake_user:
            obj.data = own.copy()
        if obj.data != own:
            self._replaced.append(own)
            undo.callback(delete_unused, [obj.data])
            undo.callback(setattr, obj, "data", own)


def check_records(objects: Iterable[Object], record: str = "bake_record") -> list[Object]:
    """Raises if one cannot be undone now. Returns the objects that have one."""
    recorded = [obj for obj in objects if is_set(obj, "flotsam") and peek(obj, record).version]
    for obj in recorded:
        if getattr(obj.flotsam, record).version > RECORD_VERSION:
            raise FlotsamError(f'"{obj.name}" was set up by a newer Flotsam. Update the extension to change it.')
        if getattr(obj.animation_data, "use_tweak_mode", False) and _swaps_action(getattr(obj.flotsam, record)):
            raise FlotsamError(f'"{obj.name}" is being tweaked in the NLA editor. Leave Tweak Mode first.')
    return recorded


def restore(objects: Iterable[Object], record: str = "bake_record") -> None:
    Withdrawal(objects, record).discard()


def changes_of(obj: Object, record: str = "bake_record") -> list[Change]:
    """With the names that its constraints have now."""
    rows = getattr(obj.flotsam, record).changes
    changes = [Change(row.kind, row.path, row.modifier, row.value, row.data) for row in rows]
    matches = (_CONSTRAINT.fullmatch(change.path) for change in changes) if obj.constraints else ()
    names = {place: bpy.utils.unescape_identifier(match[1]) for place, match in enumerate(matches) if match}
    constraints = muted_constraints(obj, list(names.values()))
    for place, name in names.items():
        if name in constraints:
            changes[place] = changes[place]._replace(path=constraints[name].path_from_id("mute"))
    return changes


def recorded_basis(obj: Object, changes: list[Change]) -> Matrix:
    """The basis that undoing the changes would give it."""
    values = {change.path: change.value for change in reversed(changes) if change.kind == "VALUE"}

    def value(name: str) -> Any:
        return json.loads(values[name]) if name in values else getattr(obj, name)

    mode = value("rotation_mode")
    channel = "rotation_euler" if len(mode) == 3 else f"rotation_{mode.lower()}"
    rotation = rotation_matrix(mode, value(channel))
    if mode != "AXIS_ANGLE":
        rotation = rotation_matrix(mode, value(f"delta_{channel}")) @ rotation
    location = Vector(value("location")) + Vector(value("delta_location"))
    return Matrix.LocRotScale(location, rotation, obj.scale * obj.delta_scale)


def finish_records(objects: Iterable[Object], footings: Mapping[Object, Footing]) -> None:
    """Names and seals what a bake has made. `footings` are from before it changed the objects."""
    made: dict[ID, None] = {}
    for obj in objects:
        rows = obj.flotsam.bake_record.changes
        made |= {row.data: None for row in rows if row.kind == "CREATED" and row.data}
        is_posed = _swaps_action(obj.flotsam.bake_record) and obj.type != "ARMATURE"  # only its bones are
        if is_posed or any(row.path == "data" for row in rows):
            store_footing(obj, with_present_mesh(obj, footings[obj]._replace(is_posed=is_posed)))
    # The last bake still held the names when this one was made. To rename one thing, Blender walks through all.
    for data in made if len(made) <= _MOST_RENAMED else ():
        drop_number(data)
    for data in made:
        if not isinstance(data, Material):  # which may be an earlier bake's, and is sealed where it is made
            seal(data)


def added_modifiers(obj: Object, record: str) -> list[Modifier]:
    """Those of the record that the artist has not deleted."""
    uids = {change.modifier for change in peek(obj, record).changes if change.kind == "MODIFIER"}
    return [modifier for modifier in obj.modifiers if modifier.persistent_uid in uids]


def _is_among(data: ID | None, made: list[ID], note: str) -> bool:
    """Or is a copy of one, as Duplicate, Separate and Make Single User leave."""
    if data is None or data in made:
        return data is not None
    return note in data and any((each.get(note), each.get(SEAL)) == (data[note], data.get(SEAL)) for each in made)


def _is_preview(modifier: Any) -> bool:
    return "flotsam_preview" in (getattr(modifier, "node_group", None) or ())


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
    slot = slot_handle(animation) if animation else None  # None: it had no animation data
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
        if driver := _DRIVER.fullmatch(owner_path):
            holder = obj.animation_data and obj.animation_data.drivers.find(driver[1], index=int(driver[2]))
        elif owner_path:
            holder = holder.path_resolve(owner_path)
        if holder is not None and (name != "data" or change.data):
            undo = _holding(change, getattr(holder, name))
            _put_value(holder, name, change)
            return undo
    return change


def _put_value(holder: Any, name: str, change: Change) -> None:
    value = change.data if change.kind == "POINTER" else json.loads(change.value)
    is_matrix = isinstance(value, list) and isinstance(value[0], list)
    setattr(holder, name, type(getattr(holder, name))(value) if is_matrix else value)


def _put_action(obj: Object, action: Action | None, slot: int | None) -> None:
    animation = obj.animation_data_create()
    animation.action = action
    if action and slot:
        set_slot_handle(animation, slot)
    if slot is None and not (animation.drivers or animation.nla_tracks):
        obj.animation_data_clear()

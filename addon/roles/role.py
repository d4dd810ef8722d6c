"""What all roles have in common."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...core.errors import FlotsamError
from ..discovery import modules_in
from ..objects import ROLE_LABELS, Cast, is_deleted, is_linked, owner_of, role_of
from ..properties.common import SETTINGS_VERSION
from ..read.checks import check_scale
from ..stored.records import Recorder, check_records, restore

_RAYS = ("camera", "diffuse", "glossy", "transmission", "volume_scatter", "shadow")


def _nothing(_: Object) -> None:
    pass


@dataclass(frozen=True)
class Role:
    key: str  # from ROLE_ITEMS
    check: Callable[[Object], None] = _nothing  # raises FlotsamError if the object cannot take the role
    give: Callable[[Object], None] = _nothing  # what it does through `Recorder(obj, "role_record")` is undone for it
    take: Callable[[Object], None] = _nothing  # undoes the rest, after the bake is freed; it may delete the object


@cache
def all_roles() -> dict[str, Role]:
    return {role.key: role for module in modules_in("roles") for role in getattr(module, "ROLES", ())}


def check_editable(obj: Object) -> None:
    if is_linked(obj):
        raise FlotsamError(f'"{obj.name}" is linked from a library. Make it local first (Object > Relations).')
    if obj.mode not in ("OBJECT", "POSE"):
        mode = obj.mode.replace("_", " ").title()
        raise FlotsamError(f'"{obj.name}" is in {mode} Mode. Switch to Object Mode first.')


def check_mesh(obj: Object) -> None:
    if obj.type != "MESH":
        raise FlotsamError(f'"{obj.name}" is not a mesh. Convert it (Object > Convert > Mesh), or deselect it.')
    if not obj.data.vertices and not obj.modifiers:
        raise FlotsamError(f'"{obj.name}" has no vertices. Model something in it, or deselect it.')
    check_scale(obj)


def check_free_for(obj: Object, key: str) -> None:
    """An object has one role. Replacing it silently could cost the artist a bake or a fracture."""
    check_editable(obj)
    if role_of(obj) not in ("NONE", key):
        raise FlotsamError(f'"{obj.name}" already has the role {ROLE_LABELS[role_of(obj)]}. Click Remove first.')


def store_role(obj: Object, key: str, owner: Object | None = None) -> None:
    """Writes the role on the object, and nothing more."""
    settings = obj.flotsam
    settings.role, settings.version = key, SETTINGS_VERSION
    if owner:
        settings.owner = owner


def show_as_bounds(source: Object) -> None:
    """What is made of it is seen in its place. It stays as a box, by which the artist can select and move all that."""
    recorder = Recorder(source, "role_record")
    for name, value in {"display_type": "BOUNDS", "show_in_front": False, "hide_render": True}.items():
        recorder.set(source, name, value)
    for ray in _RAYS:  # Cycles' viewport ignores the display type
        recorder.set(source, f"visible_{ray}", False)


def prepare_scene(scene: Scene) -> None:
    if not scene.flotsam.has_start:
        scene.flotsam.start_frame = scene.frame_start
    if not scene.render.use_lock_interface:  # a render writes the preview from its own thread
        scene.render.use_lock_interface = True


def give_role(scene: Scene, objects: Sequence[Object], key: str) -> None:
    """Gives all of them the role, or none of them."""
    role = all_roles()[key]
    for obj in objects:
        check_free_for(obj, key)
        role.check(obj)
    fresh = [obj for obj in objects if role_of(obj) != key]
    try:
        for obj in fresh:
            store_role(obj, key)
            role.give(obj)
    except BaseException:
        take_role(scene, fresh)
        raise
    prepare_scene(scene)


def take_role(scene: Scene, objects: Sequence[Object]) -> None:
    """Frees their bakes and restores them. Their settings are kept, should the role be given again."""
    owners = list(dict.fromkeys(owner_of(obj) for obj in objects if role_of(obj) != "NONE"))
    for owner in owners:
        check_editable(owner)
    cast = Cast(scene)
    check_records(cast.with_members(owners))
    restore(cast.with_members([owner for owner in owners if role_of(owner) != "FRACTURE"]))  # those free their own
    for owner in owners:
        if role_of(owner) == "FRACTURE" and is_deleted(owner):  # or nothing would be left, once its chunks have gone
            scene.collection.objects.link(owner)
        role, everyone = all_roles().get(role_of(owner)), cast.with_members([owner])
        if role:
            role.take(owner)
        survivors = list(existing(everyone))
        restore(survivors, "role_record")
        for obj in existing(survivors):
            obj.flotsam.role, obj.flotsam.owner = "NONE", None


def existing(objects: Sequence[Object]) -> Iterator[Object]:
    for obj in objects:
        try:
            obj.name  # noqa: B018
        except ReferenceError:
            continue
        yield obj


@contextmanager
def new_empty(context: bpy.types.Context, key: str, location: Sequence[float], shape: Any) -> Iterator[Object]:
    """An empty with the role, selected and active. It is deleted again if the block fails."""
    empty = bpy.data.objects.new(ROLE_LABELS[key], None)
    try:
        empty.location, empty.empty_display_type = location, shape
        store_role(empty, key)
        context.collection.objects.link(empty)
        yield empty
    except BaseException:
        bpy.data.objects.remove(empty)
        raise
    for obj in context.selected_objects:
        obj.select_set(False)
    empty.select_set(True)
    context.view_layer.objects.active = empty
    prepare_scene(context.scene)

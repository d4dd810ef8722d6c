"""Finds what acts on the simulation without being simulated: colliders and force fields, wherever they are shown."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
from bpy.types import Collection, Depsgraph, LayerCollection, Object, Scene, ViewLayer

from ..objects import (
    DOMAIN_OF_ROLE,
    MEMBER_ROLES,
    ROLE_LABELS,
    Cast,
    carrier_of,
    excluded_objects,
    is_baked,
    layer_collections,
    owner_of,
    role_of,
)
from .animation import animated_paths
from .armature import skinned_by, skinning_rigs
from .dependencies import instanced_collection, may_scatter, upstream
from .forces import is_air_field
from .hidden import is_helper
from .identity import rank_of
from .mesh import TYPES_WITH_FACES, world_matrix


@dataclass(frozen=True)
class Placed:
    """An object in its own place, or in one where collection instances show it."""

    obj: Object
    holders: tuple[Object, ...]  # those instances, the outermost first
    collider: Object | None  # whose settings it has: its own or a holder's. With None only what it scatters may collide

    @property
    def name(self) -> str:
        return " in ".join(each.name for each in (self.obj, *reversed(self.holders)))

    @property
    def outermost(self) -> Object:
        return self.holders[0] if self.holders else self.obj

    def outer_matrix(self, depsgraph: Depsgraph, metres: float) -> np.ndarray:
        """(4, 4), from the world as the object knows it to the scene's, in metres."""
        matrix = np.diag([metres] * 3 + [1.0])
        for holder in self.holders:
            matrix = matrix @ world_matrix(holder, depsgraph, 1.0)
            matrix[:3, 3] -= matrix[:3, :3] @ holder.instance_collection.instance_offset
        return matrix


class Scenery:
    def __init__(self, scene: Scene, view_layer: ViewLayer, cast: Cast) -> None:
        """`cast` is of those that act."""
        self.placed: list[Placed] = []
        self.fields: list[Object] = []
        self.warnings: list[str] = []
        self._simulated = set(cast.with_members(cast.live()))
        self._idle_collections: set[Collection] = set()  # instanced, and found to hold nothing that acts
        self._add_layer(scene, view_layer, cast)
        for background in backgrounds_of(scene):
            own, layer = set(cast.everyone()), background.view_layers[0]
            self._add_layer(background, layer, others := Cast(background).acting(layer))
            for obj in (each for each in others.everyone() if each not in own and not is_air_field(each)):
                self._warn_if_idle(obj, f'the background scene "{background.name}"', "Link it into this scene")
        self.placed = list(dict.fromkeys(self.placed))  # an object can be in both scenes
        self.fields = list(dict.fromkeys(self.fields))

    def objects(self) -> list[Object]:
        """All that must be evaluated."""
        return list(dict.fromkeys([*(obj for each in self.placed for obj in (each.obj, *each.holders)), *self.fields]))

    def numbered(self) -> list[Object]:
        """Those that need a uid. What a collection instance shows has that instance's."""
        placed = [each.outermost for each in self.placed]
        return [*placed, *map(owner_of, placed), *self.fields]

    def put_in_order(self, cast: Cast) -> None:
        self.placed.sort(key=lambda each: rank_of(each.outermost, cast))
        self.fields.sort(key=lambda obj: rank_of(obj, cast))

    def instancers(self) -> dict[Object, bool]:
        """Those that may scatter instances, and whether all of these collide, or only copies of colliders."""
        found: dict[Object, bool] = {}
        for each in self.placed:
            if may_scatter(each.obj) and role_of(each.obj) in ("NONE", "COLLIDER", "RIGID"):
                found[each.obj] = found.get(each.obj, False) or each.collider is not None
        return found

    def _add_layer(self, scene: Scene, view_layer: ViewLayer, cast: Cast) -> None:
        baked = cast.with_members([obj for obj in cast.simulated() if is_baked(obj)])
        self.on_ragdolls: list[Object] = []  # the ragdolls' own shapes stand for these
        limp = {rig for rig in cast.live("BONES") if rig.flotsam.bones.parts}
        for obj in (*cast.by_role["COLLIDER"], *baked):
            if limp.isdisjoint(skinning_rigs(obj)):
                self._add(obj, (), None)
            else:
                self.on_ragdolls.append(obj)
        for body in baked:
            for part in cast.parts.get(body, ()):
                self._add(part, (), body)
        excluded, parts = excluded_objects(view_layer), {obj for own in cast.parts.values() for obj in own}
        for rig in (obj for obj in baked if role_of(obj) == "BONES" and obj.flotsam.bones.parts):
            for skin in skinned_by(rig, scene):  # a baked ragdoll has no shapes
                if role_of(skin) == "NONE" and not (skin.hide_render or skin in excluded or carrier_of(skin)):
                    self._add(skin, (), rig)
        for obj in scene.objects:
            if obj.field and is_air_field(obj) and obj not in excluded and _may_be_on(obj, view_layer):
                self.fields.append(obj)
            if _may_hold_instances(obj) and obj not in excluded and obj not in parts and role_of(obj) == "NONE":
                self._add(obj, (), None)

    def _add(self, obj: Object, holders: tuple[Object, ...], outer: Object | None) -> None:
        """`outer` is the nearest of the holders that is a collider, or the baked body that it is a part of."""
        collider = owner_of(obj) if _collides(obj) else outer
        if collection := instanced_collection(obj):
            self._add_members(collection, (*holders, obj), collider)
        has_shape = obj.type in TYPES_WITH_FACES or may_scatter(obj)
        if (collider and has_shape) or (role_of(obj) == "NONE" and _scatters_colliders(obj)):
            self.placed.append(Placed(obj, holders, collider))

    def _add_members(self, collection: Collection, holders: tuple[Object, ...], collider: Object | None) -> None:
        if holders[-1] in holders[:-1] or (collider is None and collection in self._idle_collections):
            return
        before, shown = len(self.placed), set(_shown_objects(collection)) if collider else set()
        where = f'the collection instance "{holders[0].name}"'
        for obj in collection.all_objects:
            if obj not in self._simulated:
                self._warn_if_idle(obj, where, "Use Object > Apply > Make Instances Real")
                self._add(obj, holders, collider if obj in shown else None)
            elif role_of(obj) in DOMAIN_OF_ROLE:
                self.warnings.append(
                    f'In {where}, "{obj.name}" only repeats its own motion, and collides with nothing. '
                    "Use linked duplicates to simulate each copy."
                )
        if len(self.placed) == before:
            self._idle_collections.add(collection)

    def _warn_if_idle(self, obj: Object, where: str, cure: str) -> None:
        role = role_of(obj)
        if role not in ("NONE", "COLLIDER", *MEMBER_ROLES) and not is_baked(obj):
            verb = "be simulated" if role in DOMAIN_OF_ROLE else "act"
            cure += ", or bake it first" if role in DOMAIN_OF_ROLE else ""
            self.warnings.append(f'"{obj.name}" ({ROLE_LABELS[role]}) cannot {verb} in {where}. {cure}.')
        elif is_air_field(obj):
            self.warnings.append(f'The force field "{obj.name}" does not act from {where}. {cure}.')


def backgrounds_of(scene: Scene) -> list[Scene]:
    found: list[Scene] = []
    while (scene := scene.background_set) and scene not in found:
        found.append(scene)
    return found


def layout_of(scene: Scene, view_layer: ViewLayer) -> Hashable:
    """What decides who acts, yet changes no object. Blender announces no edit of an object for these."""
    off = [each for each in layer_collections(view_layer) if each.exclude or each.collection.hide_viewport]
    states = ((each.collection.session_uid, each.exclude, len(each.collection.objects)) for each in off)
    return *states, *(each.session_uid for each in backgrounds_of(scene))


def may_be_an_input(obj: Object) -> bool:
    """For an object that was no input at the last reading, such as a new one."""
    is_part = obj.type in TYPES_WITH_FACES and role_of(carrier_of(obj)) in ("RIGID", "VEHICLE")
    if is_part or role_of(obj) != "NONE" or is_air_field(obj):
        return True
    return (
        _is_made_from_a_role(obj)
        if instanced_collection(obj)
        else _may_hold_instances(obj) and _scatters_colliders(obj)
    )


def _collides(obj: Object) -> bool:
    """Live objects cannot move a baked one. Chunks stand for their source."""
    return role_of(obj) == "COLLIDER" or (is_baked(obj) and role_of(obj) not in ("WATER", "FRACTURE"))


def _may_hold_instances(obj: Object) -> bool:
    return obj.instance_type != "NONE" or (may_scatter(obj) and not is_helper(obj))


def _scatters_colliders(obj: Object) -> bool:
    return may_scatter(obj) and any(isinstance(each, Object) and role_of(each) == "COLLIDER" for each in upstream(obj))


def _is_made_from_a_role(obj: Object) -> bool:
    return any(isinstance(each, Object) and role_of(each) != "NONE" for each in upstream(obj))


def _shown_objects(collection: Collection) -> Iterator[Object]:
    """Not a rig's widgets, a Boolean's cutters and the like."""
    yield from (obj for obj in collection.objects if not (obj.hide_viewport or obj.hide_render))
    for child in collection.children:
        if not (child.hide_viewport or child.hide_render):
            yield from _shown_objects(child)


def _may_be_on(field: Object, view_layer: ViewLayer) -> bool:
    """As for Blender's own effectors (`is_effector_enabled`): the monitor switches it off, and the eye does not."""
    is_on = {"hide_viewport": not field.hide_viewport, "field.apply_to_location": field.field.apply_to_location}
    keyed = animated_paths(field)
    return all(is_on[path] or path in keyed for path in is_on) and _is_enabled(field, view_layer.layer_collection)


def _is_enabled(obj: Object, layer: LayerCollection) -> bool:
    """Whether it is in any collection that is neither excluded nor disabled in viewports."""
    if layer.collection.hide_viewport:
        return False
    is_here = not layer.exclude and obj in layer.collection.objects.values()
    return is_here or any(_is_enabled(obj, child) for child in layer.children)

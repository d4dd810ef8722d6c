"""The roles, and questions about an object's place in Flotsam that every layer asks."""

import copy
from collections import defaultdict
from functools import cache
from types import SimpleNamespace
from typing import Any

from bpy.types import LayerCollection, Object, Scene, ViewLayer, bpy_struct

# Key, label, tooltip, icon, and the number that is stored in files.
ROLE_ITEMS = (
    ("NONE", "None", "Flotsam leaves it alone", "BLANK1", 0),
    ("CLOTH", "Cloth", "Fabric or rope", "MOD_CLOTH", 1),
    ("WATER", "Water", "A surface with waves", "MOD_OCEAN", 2),
    ("COLLIDER", "Collider", "Follows its own animation and pushes what it meets", "MOD_PHYSICS", 3),
    ("RIGID", "Rigid Body", "A solid that falls and collides", "RIGID_BODY", 4),
    ("FRACTURE", "Fractured", "The source of a set of chunks", "MOD_EXPLODE", 5),
    ("CHUNK", "Chunk", "A piece of a fractured object", "MOD_EXPLODE", 6),
    ("VEHICLE", "Vehicle", "The chassis of a car", "AUTO", 7),
    ("WHEEL", "Wheel", "A wheel of a car", "AUTO", 8),
    ("IMPACT", "Impact", "Damages what is near it at one frame", "FORCE_FORCE", 9),
    ("ANCHOR", "Anchor", "A box that pins the chunks inside it", "PINNED", 10),
    ("VORTEX", "Vortex", "A whirlpool", "FORCE_VORTEX", 11),
    ("JOINT", "Joint", "Holds two solids together", "RIGID_BODY_CONSTRAINT", 12),
    ("SOURCE", "Source", "Pours water into a flood, or drains it", "MOD_FLUIDSIM", 13),
    ("SOFT", "Soft Body", "A solid that squashes", "MOD_SOFT", 14),
    ("BONES", "Bones", "An armature with swinging chains, or a ragdoll", "BONE_DATA", 15),
)
ROLE_LABELS = {key: label for key, label, *_ in ROLE_ITEMS}
ROLE_ICONS = {key: icon for key, _, _, icon, _ in ROLE_ITEMS}
# The roles that are simulated and baked, and the domain that does it.
DOMAIN_OF_ROLE = {
    "CLOTH": "cloth",
    "WATER": "water",
    "RIGID": "rigid",
    "FRACTURE": "destruction",
    "VEHICLE": "vehicle",
    "SOFT": "cloth",
    "BONES": "rigid",
}
DEFORMING_ROLES = ("CLOTH", "SOFT")
SURFACE_ROLES = (*DEFORMING_ROLES, "WATER")
SOLID_ROLES = ("RIGID", "FRACTURE", "VEHICLE")
MEMBER_ROLES = ("CHUNK", "WHEEL")
SPRAY_MARK = "flotsam_spray"  # on a bake's drops, and on their material
WET_GROUND_MARK = "flotsam_wet_ground"  # on the node group that hands a flood's wetness to the ground


is_set = bpy_struct.is_property_set  # four times as quick as the method, which Blender looks for among all properties


def role_of(obj: Object | None) -> str:
    """Leaves objects without a role untouched: merely reading `obj.flotsam` would store an empty group on them."""
    return obj.flotsam.role if obj and is_set(obj, "flotsam") else "NONE"


def peek(obj: Object, group: str) -> Any:
    """One of its groups of settings, to read only. Blender copies every stored group each time the object moves."""
    settings = obj.flotsam
    return getattr(settings, group) if is_set(settings, group) else _defaults(type(settings), group)


@cache
def _defaults(holder: Any, group: str) -> SimpleNamespace:
    values = {}
    for each in holder.bl_rna.properties[group].fixed_type.properties:
        if each.type in ("POINTER", "COLLECTION"):
            values[each.identifier] = None if each.type == "POINTER" else ()
        else:
            values[each.identifier] = each.default_array[:] if getattr(each, "is_array", False) else each.default
    return SimpleNamespace(**values)


def owner_of(obj: Object) -> Object:
    """A chunk or a wheel stands for its owner, and anything else for itself."""
    return obj.flotsam.owner or obj if role_of(obj) in MEMBER_ROLES else obj


def deforming_settings(obj: Object) -> Any:
    """Of a cloth or a soft body. Both have `pin_group` and `pin_strength`."""
    return obj.flotsam.soft if obj.flotsam.role == "SOFT" else obj.flotsam.cloth


def is_baked(obj: Object) -> bool:
    return role_of(obj) != "NONE" and peek(owner_of(obj), "bake_record").version > 0


def is_linked(obj: Object) -> bool:
    """From a library, with or without an override. But an armature's override can be posed, and so simulated."""
    override = obj.override_library
    return bool(obj.library or (override and (obj.type != "ARMATURE" or override.is_system_override)))


def is_deleted(obj: Object) -> bool:
    """Deleting only takes an object out of its collections while chunks or wheels still point at it."""
    return not (obj.users_collection or obj.library)


def carrier_of(obj: Object) -> Object | None:
    """The nearest parent that Flotsam is moving as a solid."""
    while obj := obj.parent:
        if role_of(obj) in ("RIGID", "VEHICLE", *MEMBER_ROLES) and not is_baked(obj):
            return obj
    return None


def layer_collections(view_layer: ViewLayer) -> list[LayerCollection]:
    view_layer.objects.active  # noqa: B018  # asking for this makes Blender bring them up to date
    layers = [view_layer.layer_collection]
    for layer in layers:  # the list grows
        layers += layer.children
    return layers


def excluded_objects(view_layer: ViewLayer) -> set[Object]:
    """Those that are only in collections whose box in the Outliner is unticked."""
    layers = layer_collections(view_layer)
    excluded = {obj for layer in layers if layer.exclude for obj in layer.collection.objects}
    included = (obj for layer in layers if not layer.exclude for obj in layer.collection.objects)
    return excluded.difference(included) if excluded else excluded


class Cast:
    """The objects of a scene that have a role, in the scene's order. One pass over the scene finds them all."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.by_role: defaultdict[str, list[Object]] = defaultdict(list)
        self.members: defaultdict[Object, list[Object]] = defaultdict(list)  # chunks and wheels, by owner
        self.uids: dict[Object, int] = {}  # once `number_cast` has given them
        self.parts: dict[Object, list[Object]] = {}  # of each rigid body, once `find_parts` has found them
        self._is_baked: dict[Object, bool] = {}
        for obj in scene.objects:
            if (role := role_of(obj)) != "NONE":
                self.by_role[role].append(obj)
                if role in MEMBER_ROLES and obj.flotsam.owner:
                    self.members[obj.flotsam.owner].append(obj)
        # Chunks go on without the box that stood for their source.
        present = set(self.by_role.get("FRACTURE", ()))
        for owner in self.members:
            if owner not in present and role_of(owner) == "FRACTURE" and is_deleted(owner):
                self.by_role["FRACTURE"].append(owner)

    def acting(self, view_layer: ViewLayer) -> "Cast":
        """Without what is excluded from the view layer. Wheels go with their car, and a source with its chunks."""
        excluded = excluded_objects(view_layer)
        if not excluded:
            return self
        for owner, members in self.members.items():
            if role_of(owner) == "FRACTURE":
                (excluded.add if excluded.issuperset(members) else excluded.discard)(owner)
            else:
                (excluded.update if owner in excluded else excluded.difference_update)(members)
        cast = copy.copy(self)
        cast.by_role, cast.members = _without(self.by_role, excluded), _without(self.members, excluded)
        return cast

    def everyone(self) -> list[Object]:
        return [obj for objects in self.by_role.values() for obj in objects]

    def simulated(self) -> list[Object]:
        """Those that can be baked, whether they are or not."""
        return [obj for role in DOMAIN_OF_ROLE for obj in self.by_role[role]]

    def live_roles(self) -> set[str]:
        """Those that the solvers are needed for."""
        return {*map(role_of, self.live()), *map(role_of, self.by_role["JOINT"][:1])}

    def solids(self) -> list[Object]:
        return [obj for role in SOLID_ROLES for obj in self.by_role[role]]

    def live(self, role: str | None = None) -> list[Object]:
        """Those that were not baked when it was first asked."""
        objects, known = self.by_role[role] if role else self.simulated(), self._is_baked
        known |= {obj: is_baked(obj) for obj in objects if obj not in known}
        return [obj for obj in objects if not known[obj]]

    def deforming(self) -> list[Object]:
        """The live cloths and soft bodies, in the order of their uids."""
        return sorted(
            (obj for role in DEFORMING_ROLES for obj in self.live(role)), key=lambda obj: self.uids.get(obj, 0)
        )

    def with_members(self, owners: list[Object]) -> list[Object]:
        return [obj for owner in owners for obj in (owner, *self.members.get(owner, ()))]


def _without(groups: dict[Any, list[Object]], unwanted: set[Object]) -> defaultdict[Any, list[Object]]:
    return defaultdict(list, {key: [obj for obj in objects if obj not in unwanted] for key, objects in groups.items()})

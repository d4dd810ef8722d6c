"""Random sequences of Flotsam's operators and Blender's. After Remove the modelled scene is back, and nothing is lost.

Every modelled vertex has a serial number, by which it is followed through joins, separations and duplicates.
Set FLOTSAM_SEQUENCES to try more seeds.
"""

import os
import random
from itertools import product

import bpy
import numpy as np
import pytest
from flotsam.addon.blender.attributes import read_attribute, write_attribute
from flotsam.addon.blender.curves import all_curves
from flotsam.addon.objects import is_baked, role_of
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.figure import doll
from flotsam.sample_blends.scenes.kit.shapes import link
from flotsam.sample_blends.scenes.kit.waters import hull

LAST, STEPS = 8, 14
SEEDS = range(*map(int, os.environ.get("FLOTSAM_SEQUENCES", "24").split(":")))
ROLES = ("cloth", "water", "rigid", "fracture", "vehicle", "collider", "joint", "soft")
SERIAL = "serial"


def world_points(obj):
    matrix = np.array(obj.matrix_world)
    return kit.points(obj) @ matrix[:3, :3].T + matrix[:3, 3]


def serials(mesh):
    return read_attribute(mesh.attributes[SERIAL]) if SERIAL in mesh.attributes else np.zeros(len(mesh.vertices), int)


def _has_a_spike(keys):
    return any(point.co.length > 100 for block in keys.key_blocks for point in block.data)


class Artist:
    def __init__(self, seed, folder, first=None):
        self.rng, self.path = random.Random(seed), str(folder / "shot.blend")
        self.places = {}  # by serial: where that vertex is modelled
        self.may_be_put_away = set()  # serials that need only be in the file
        self.checks = []  # of what was made by hand: each says whether it is still in the file
        self.precious = set()  # the names of objects that carry some of that
        self.log = []
        kit.timeline(LAST)
        self.model(kit.make("collider", kit.grid("Ground", 2, 90, (0, 0, -1))))
        self.precious.add("Ground")
        for place, role in enumerate([first or ROLES[seed % len(ROLES)], self.rng.choice(ROLES)]):
            getattr(self, f"set_up_{role}")((9 * place + 1, 2, 3))
        effects = bpy.context.scene.flotsam.effects
        effects.use_dust = effects.use_debris = effects.use_markers = True

    # The scene

    def model(self, obj):
        bpy.context.view_layer.update()
        numbers = len(self.log) * 10_000 + max(self.places, default=0) + 1 + np.arange(len(obj.data.vertices))
        write_attribute(obj.data.attributes.new(SERIAL, "INT", "POINT"), numbers)
        self.places |= zip(numbers.tolist(), world_points(obj), strict=True)
        return obj

    def tilted(self, obj):
        obj.rotation_euler = [self.rng.uniform(-1, 1) for _ in range(3)]
        obj.rotation_mode = self.rng.choice(["XYZ", "ZXY", "QUATERNION", "AXIS_ANGLE"])
        obj.scale = self.rng.choice([(1, 1, 1), (2, 1, 0.5), (-1, 1, 1.5)])
        return self.model(obj)

    def set_up_cloth(self, at):
        sheet = self.tilted(kit.grid("Sheet", 4, 1, at))
        if self.rng.random() < 0.3:
            sheet.modifiers.new("Rig", "ARMATURE")
        kit.make("cloth", sheet, self_collision=False)

    def set_up_soft(self, at):
        kit.make("soft", self.tilted(kit.box("Jelly", 1, at)), cells=8)

    def set_up_bones(self, at):
        rig, body = doll()
        rig.location = at
        self.model(body)
        kit.select(rig)
        bpy.ops.flotsam.make_bone_chain(root="Ponytail 0")
        bpy.ops.flotsam.make_ragdoll(release_frame=2)

    def set_up_water(self, at):
        kit.make("water", self.model(kit.grid("Pond", 16, 3, (at[0], 12, 0), (0, 0, 0.4))))

    def set_up_boat(self, at):
        self.set_up_water(at)
        boat = hull("Boat")
        boat.location, boat.rotation_euler.z, boat.scale = (at[0], 12, 0), self.rng.uniform(-3, 3), (0.3, 0.3, 0.3)
        kit.make("boat", self.model(boat), speed=1)

    def set_up_rigid(self, at):
        crate = self.tilted(kit.box("Crate", (1, 0.6, 0.8), self.rng.choice([at, (0, 0, 0)])))
        if self.rng.random() < 0.3:
            crate.constraints.new("LIMIT_SCALE")
        kit.make("rigid", crate, velocity=(1, 0, 2), spin=(1, 2, 3))

    def set_up_joint(self, at):
        ends = [kit.make("rigid", self.tilted(kit.box("Link", 0.5, np.add(at, (x, 0, 0))))) for x in (-1, 1)]
        kit.joint("HINGE", *ends, at, use_motor=True)

    def set_up_collider(self, at):
        kit.make("collider", self.tilted(kit.box("Rock", 1, at)))

    def set_up_fracture(self, at):
        kit.fracture(self.tilted(kit.box("Wall", (2, 0.3, 2), at)), chunks=5)
        kit.add("impact", at, frame=2)

    def set_up_vehicle(self, at):
        x, turn = at[0], (0, np.pi / 2, 0)
        body = self.model(kit.box("Car", (1.3, 4, 0.6), (x, -9, 0.7)))
        hubs = [(x + side, -9 + end, 0.33) for side in (-0.8, 0.8) for end in (-1.3, 1.3)]
        wheels = [self.model(kit.cylinder("Wheel", 0.33, 0.2, hub, turn, sides=12)) for hub in hubs]
        if self.rng.random() < 0.5:
            kit.parent(body, *wheels)
        kit.make("vehicle", body, *wheels, throttle=1)

    def pick(self, where=lambda obj: True):
        """A visible mesh, selected. Each role is as likely as another."""
        found = {}
        for obj in sorted(bpy.context.view_layer.objects, key=lambda obj: obj.name):
            if obj.type == "MESH" and obj.visible_get() and obj.name != "Ground" and where(obj):
                found.setdefault(role_of(obj), []).append(obj)
        if not found:
            raise LookupError
        obj = self.rng.choice(found[self.rng.choice(sorted(found))])
        self.log[-1] += f" {obj.name} ({role_of(obj)}{', baked' * is_baked(obj)})"
        kit.select(obj)
        return obj

    def new_prop(self):
        return self.model(kit.box("Prop", 0.2, [self.rng.uniform(-3, 3) for _ in range(3)]))

    def rewind(self):
        bpy.context.scene.frame_set(1)

    def magic(self):
        return 1000 + len(self.log)

    # Flotsam's operators

    def do_play(self):
        bpy.context.scene.frame_set(self.rng.choice([1, 4, LAST, LAST]))
        self.log[-1] += f" {bpy.context.scene.frame_current}"

    def do_bake(self):
        scope = self.rng.choice(["ALL", "ALL", "SELECTED"])
        self.pick(lambda obj: role_of(obj) != "NONE")
        self.flotsam("bake", scope=scope)
        self.do_play()

    def do_free(self):
        self.pick(is_baked)
        self.flotsam("free_bake", scope=self.rng.choice(["ALL", "SELECTED"]))

    def do_fracture_again(self):
        self.pick(lambda obj: role_of(obj) in ("FRACTURE", "CHUNK"))
        self.flotsam("fracture", chunks=4, seed=self.rng.randrange(99))

    def do_remove(self):
        self.pick(lambda obj: role_of(obj) != "NONE")
        self.flotsam("remove")

    def flotsam(self, name, **options):
        """It may refuse what the sequence has made of the scene, but it must not fail."""
        try:
            getattr(bpy.ops.flotsam, name)(**options)
        except RuntimeError as error:
            if "Traceback" in str(error):
                raise
            self.log[-1] += f" [{str(error).strip()}]"

    # Blender's

    def choose_targets(self):
        obj = self.pick(lambda obj: role_of(obj) != "NONE" or SERIAL in obj.data.attributes)
        if self.rng.random() < 0.25:
            kit.select(obj, *(child for child in obj.children if child.type == "MESH" and child.visible_get()))
            self.log[-1] += " and children"

    def do_apply(self):
        self.choose_targets()
        which = self.rng.choice([("location", "rotation", "scale")] * 2 + [("location",), ("scale",)])
        self.log[-1] += f" {which}"
        options = {name: name in which for name in ("location", "rotation", "scale")}
        bpy.ops.object.transform_apply(**options, isolate_users=True)

    def do_origin(self):
        self.choose_targets()
        bpy.context.scene.cursor.location = [self.rng.uniform(-2, 2) for _ in range(3)]
        bpy.ops.object.origin_set(type=self.rng.choice(["ORIGIN_CURSOR", "ORIGIN_GEOMETRY"]))

    def do_duplicate(self):
        self.pick(lambda obj: role_of(obj) != "NONE")
        bpy.ops.object.duplicate()
        if role_of(bpy.context.object) == "CHUNK":
            self.mark(bpy.context.object, changes_it=False)

    def do_join(self):
        self.rewind()
        target = self.pick(lambda obj: role_of(obj) != "NONE" and obj.data.users <= 1 + is_baked(obj))
        prop = self.new_prop()
        if role_of(target) == "CHUNK" or (
            is_baked(target) and role_of(target) in ("CLOTH", "WATER", "FRACTURE", "SOFT")
        ):
            self.may_be_put_away |= set(serials(prop.data).tolist())
            self.precious.add(target.name)
        kit.join(target, prop)

    def do_separate(self):
        obj = self.pick(lambda obj: role_of(obj) in ("CLOTH", "WATER", "RIGID", "COLLIDER") and obj.data.polygons[1:])
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.select_mode(type="FACE")
        bpy.ops.mesh.select_all(action="DESELECT")
        bpy.ops.object.mode_set(mode="OBJECT")
        for face in obj.data.polygons[: len(obj.data.polygons) // 2]:
            face.select = True
        bpy.ops.object.mode_set(mode="EDIT")
        bpy.ops.mesh.separate(type="SELECTED")
        bpy.ops.object.mode_set(mode="OBJECT")
        if obj.name in self.precious:
            self.precious |= {each.name for each in bpy.context.selected_objects}

    def do_hang_a_prop(self):
        self.rewind()
        holder = self.pick()
        kit.select(holder, self.new_prop())
        bpy.ops.object.parent_set()

    def do_parent(self):
        obj = self.pick(lambda obj: role_of(obj) not in ("NONE", "CHUNK"))
        holder = link("Holder", None, (1, 2, 3), (0.3, 0, 1))
        kit.select(holder, obj)
        bpy.ops.object.parent_set(keep_transform=True)

    def do_unparent(self):
        self.pick(lambda obj: obj.parent and role_of(obj) != "NONE")
        bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")

    def do_move(self):
        """Its keys would put a baked solid back."""
        obj = self.pick(lambda obj: role_of(obj) in ("FRACTURE", "CLOTH", "RIGID") and not obj.parent)
        family = [obj, *obj.children_recursive]
        numbers = {number for each in family if each.type == "MESH" for number in self.serials_of(each)}
        others = [each for each in bpy.data.objects if each.type == "MESH" and each not in family]
        if obj.animation_data or any(numbers & self.serials_of(each) for each in others):
            raise LookupError
        obj.location.x += 0.5
        for number in numbers:
            self.places[number] = self.places[number] + (0.5, 0, 0)

    def serials_of(self, obj):
        own = (change.data for change in obj.flotsam.bake_record.changes if change.path == "data")
        return {number for mesh in (obj.data, *own) for number in serials(mesh).tolist()} & self.places.keys()

    def do_rename(self):
        obj = self.pick()
        was_precious, obj.name = obj.name in self.precious, f"Renamed {self.magic()}"
        self.precious |= {obj.name} if was_precious else set()
        for constraint in obj.constraints:
            constraint.name = obj.name

    def do_delete(self):
        """Blender would drop a deleted object's children where their own channels put them."""
        obj = self.pick(lambda obj: obj.name not in self.precious and not obj.children)
        gone = self.serials_of(obj) if role_of(obj) != "CHUNK" else set()
        self.places = {number: place for number, place in self.places.items() if number not in gone}
        bpy.ops.object.delete()

    def do_reopen(self):
        bpy.ops.wm.save_as_mainfile(filepath=self.path)
        if self.rng.random() < 0.8:
            bpy.ops.wm.open_mainfile(filepath=self.path)

    # Work by hand

    def mark(self, obj, changes_it=True):
        magic = self.magic()
        self.precious.add(obj.name)
        if changes_it:
            obj.modifiers.new(f"Mine {magic}", "WEIGHTED_NORMAL")
            self.checks.append(lambda: any(f"Mine {magic}" in each.modifiers for each in bpy.data.objects))
        else:
            obj[f"flotsam {magic}"] = 1  # Flotsam takes no notice of such a name
            self.checks.append(lambda: any(f"flotsam {magic}" in each for each in bpy.data.objects))

    def do_add_a_modifier(self):
        self.mark(self.pick())

    def do_sculpt(self):
        obj, magic = self.pick(lambda obj: obj.data.shape_keys), self.magic()
        self.precious.add(obj.name)
        obj.data.shape_keys.key_blocks[-1].data[0].co.z += magic
        self.checks.append(lambda: any(_has_a_spike(keys) for keys in bpy.data.shape_keys))

    def do_paint(self):
        obj, name = self.pick(), f"Paint {self.magic()}"
        self.precious.add(obj.name)
        obj.data.color_attributes.new(name, "FLOAT_COLOR", "POINT")
        self.checks.append(lambda: any(name in mesh.attributes for mesh in bpy.data.meshes))

    def do_edit_a_material(self):
        if not bpy.data.materials:
            raise LookupError
        name = f"Node {self.magic()}"
        self.rng.choice(bpy.data.materials[:]).node_tree.nodes.new("ShaderNodeTexVoronoi").name = name
        self.precious |= set(bpy.data.objects.keys())
        self.checks.append(lambda: any(name in each.node_tree.nodes for each in bpy.data.materials))

    def do_animate(self):
        obj, magic = self.pick(lambda obj: role_of(obj) != "NONE"), self.magic()
        self.precious.add(obj.name)
        obj.keyframe_insert("pass_index", frame=magic)
        curves = lambda: (curve for action in bpy.data.actions for curve in all_curves(action))  # noqa: E731
        self.checks.append(lambda: any(key.co.x == magic for curve in curves() for key in curve.keyframe_points))

    # The end

    def work(self):
        actions = [name for name in dir(self) if name.startswith("do_")]
        actions += ["do_bake"] * 3 + ["do_play"] * 3 + ["do_apply", "do_origin"] * 2
        while len(self.log) < STEPS:
            self.log.append(self.rng.choice(actions))
            try:
                getattr(self, self.log[-1])()
            except LookupError as error:
                if error.args:
                    raise
                self.log.pop()
            bpy.context.view_layer.update()

    def remove_all(self):
        kit.select(*(obj for obj in bpy.context.view_layer.objects if role_of(obj) != "NONE"))
        bpy.ops.flotsam.remove()
        bpy.ops.wm.save_as_mainfile(filepath=self.path)
        bpy.ops.wm.open_mainfile(filepath=self.path)
        self.rewind()

    def assert_nothing_is_lost(self):
        seen = set()
        for obj in bpy.context.scene.objects:
            assert role_of(obj) == "NONE" and not any(each.mute for each in obj.constraints), obj.name
            assert not any(each.name.startswith("Flotsam") for each in obj.modifiers), obj.name
            assert not (obj.pose and any(bone.constraints for bone in obj.pose.bones)), obj.name
            if obj.type == "MESH" and obj.visible_get():
                for number, point in zip(serials(obj.data).tolist(), world_points(obj), strict=True):
                    if number in self.places and number not in self.may_be_put_away:
                        assert point == pytest.approx(self.places[number], abs=1e-3), obj.name
                        seen.add(number)
        in_file = {number for mesh in bpy.data.meshes for number in serials(mesh).tolist()}
        assert seen | (self.may_be_put_away & in_file) >= self.places.keys()
        assert [number for number, is_there in enumerate(self.checks) if not is_there()] == []


@pytest.mark.parametrize(("seed", "first"), [*product(SEEDS, [None]), *product(SEEDS[::4], ["bones", "boat"])])
def test_after_remove_the_modelled_scene_is_back_and_nothing_is_lost(seed, first, tmp_path):
    artist = Artist(seed, tmp_path, first)
    try:
        artist.work()
        artist.remove_all()
        artist.assert_nothing_is_lost()
    except BaseException as error:
        error.add_note("\n".join(artist.log))
        raise

"""The order of the setup follows stored numbers, whatever happens to names and collections."""

import bpy
from flotsam.addon.objects import Cast
from flotsam.addon.read.clock import Clock
from flotsam.addon.read.shot import Shot
from flotsam.core.fingerprint import fingerprint
from flotsam.sample_blends.scenes import kit
from observe import hang, sheet


def setup():
    scene = bpy.context.scene
    with Clock(scene) as clock:
        return Shot(scene, clock, Cast(scene)).setup


def uids():
    read = setup()
    return {each.name: each.uid for each in (*read.domains["rigid"].pieces, *read.colliders)}


def crates(*names):
    return [kit.make("rigid", kit.box(name, 1, (3 * place, 0, 0))) for place, name in enumerate(names)]


def test_renaming_rehousing_and_reopening_change_nothing(scene, tmp_path):
    crates("A", "B", "C")
    for x in (0, 4):
        kit.make("collider", kit.box("Floor", 1, (x, 0, -3)))
        kit.fracture(kit.box("Wall", 1, (x, 5, 0)), chunks=3)
        hang(sheet(at=(x, -5, 0)))
    before = fingerprint(setup())
    scene.collection.children.link(home := bpy.data.collections.new("Home"))
    for number, obj in enumerate(reversed(list(scene.objects))):
        obj.name = f"Thing {number:02}"
        obj.users_collection[0].objects.unlink(obj)
        home.objects.link(obj)
    assert fingerprint(setup()) == before
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert fingerprint(setup()) == before


def test_a_duplicate_takes_a_new_number_also_after_reopening(scene, tmp_path):
    first, _ = crates("M", "N")
    before = uids()
    scene.collection.objects.link(copy := first.copy())
    copy.name = "A"
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert list(uids().items()) == [*before.items(), ("A", max(before.values()) + 1)]


def test_appended_and_linked_objects_leave_the_others_their_numbers(scene, tmp_path):
    crates("Appended")
    kit.make("collider", kit.box("Linked", 1))
    uids()
    library = str(tmp_path / "props.blend")
    bpy.data.libraries.write(library, set(bpy.data.objects))
    bpy.data.batch_remove(list(bpy.data.objects))
    crates("M", "N")
    before = uids()
    for name in ("Appended", "Linked"):
        with bpy.data.libraries.load(library, link=name == "Linked") as (_, taken):
            taken.objects = [name]
        scene.collection.objects.link(taken.objects[0])
    after = uids()
    assert before.items() < after.items() and len(set(after.values())) == 4 and after == uids()


def test_objects_from_before_there_were_numbers_keep_the_scenes_order():
    for obj in crates("C", "A", "B"):
        obj.flotsam.property_unset("identity")
    assert list(uids().items()) == [("C", 1), ("A", 2), ("B", 3)]

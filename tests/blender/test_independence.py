"""Random shots: what is far away changes no bit, and an edited shot is the same as one that is run afresh."""

import bpy
import numpy as np
import pytest
from flotsam.addon.playback import forget_everything
from flotsam.addon.session import session_of
from flotsam.core.world import scheduler
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.cars import car
from observe import hang, sheet, shown

LAST = 40


def crates(rng, at):
    made = [
        kit.box("Crate", rng.uniform(0.05, 0.6), at + rng.uniform(-0.2, 0.2, 3) + (0, 0, 0.8 + k), rng.normal(size=3))
        for k in range(rng.integers(1, 5))
    ]
    kit.make("rigid", *made, density=rng.uniform(200, 3000), restitution=rng.uniform(0, 0.6))
    return made


def keyed_crate(rng, at):
    crate = kit.box("Keyed", 0.5, at + (0, 0, 1))
    kit.keyframes(crate, "location", {1: at + (0, 0, 1), int(rng.integers(5, 20)): at + (1, 0, 1)})
    return [kit.make("rigid", crate)]


def tower(rng, at):
    chunks = kit.fracture(
        kit.box("Tower", (0.6, 0.6, 2), at + (0, 0, 1)), chunks=int(rng.integers(8, 20)), pin_base=True
    )
    kit.add("impact", at + (0, -0.3, 0.4), frame=int(rng.integers(2, LAST - 5)), radius_min=0.6, radius_max=1)
    return chunks


def flag(rng, at):
    made = sheet(count=int(rng.integers(5, 12)), at=at + (0, 0, rng.uniform(0.5, 2)))
    return [hang(made, self_collision=bool(rng.integers(2)), bending_length=rng.uniform(0.01, 0.1))]


def rug(rng, at):
    """It falls on a crate, a few frames into the shot."""
    crate = kit.make("rigid", kit.box("Crate", 0.4, at + (0, 0, 0.2)))
    return [crate, kit.make("cloth", sheet(count=8, at=at + (0.1, 0, rng.uniform(0.6, 3))))]


def pond(rng, at):
    water = kit.make("water", kit.grid("Pond", int(rng.integers(12, 24)), 3, at + (0, 0, 1)), depth=0.9)
    kit.add("vortex", at + (0.7, 0, 1), radius=0.3)
    return [water, kit.make("rigid", kit.box("Float", 0.3, at + (0, 0, rng.uniform(1.2, 4))), density=500)]


def vehicle(rng, at):
    return [car(at=at, heading=rng.uniform(0, 6), throttle=rng.uniform(0, 1) * rng.integers(2))]


def chain(rng, at):
    links = [kit.make("rigid", kit.box("Link", (0.3, 0.1, 0.1), at + (0.4 * k + 0.2, 0, 1.2))) for k in range(4)]
    for k, (above, link) in enumerate(zip([None, *links], links, strict=False)):
        kind = rng.choice(["BALL", "HINGE", "ROPE"])
        kit.joint(kind, above, link, at + (0.4 * k, 0, 1.2), (0, 1, 0), break_force=rng.choice([0, 120]))
    return links


def paddle(rng, at):
    made = kit.make("collider", kit.box("Paddle", (2, 0.1, 0.4), at + (0, 0, 0.3)))
    kit.keyframes(made, "rotation_euler", {int(rng.integers(1, 20)): (0, 0, 0), LAST: (0, 0, rng.uniform(1, 9))})
    return []


def draught(rng, at):
    field = kit.wind(rng.uniform(2, 10), at=at + (-1, 0, 1)).field
    field.shape, field.use_max_distance, field.distance_max = "POINT", True, 4
    return []


SIMULATED = (crates, keyed_crate, tower, flag, rug, pond, vehicle, chain)
EVERY_KIND = (*SIMULATED, paddle, draught)


def random_shot(rng, count):
    """The last kinds stand close enough to meet. Returns the objects that show its motion."""
    kit.timeline(LAST)
    kit.make("collider", kit.grid("Ground", 2, 4000))
    kinds = [SIMULATED[number] for number in rng.permutation(len(SIMULATED))[:count]]
    places = [np.array([12.0 * number, rng.uniform(-1, 1), 0]) for number in range(count)]
    made = [obj for kind, at in zip(kinds, places, strict=True) for obj in kind(rng, at)]
    paddle(rng, places[0] + (1.2, 0, 0))
    draught(rng, places[-1])
    return made + crates(rng, places[-1] + (0, 0.2, 3))


def film(objects):
    frames = []
    for frame in (LAST, LAST // 2, 3):
        bpy.context.scene.frame_set(frame)
        frames.append(np.concatenate([shown(obj) for obj in objects]))
    assert not session_of(bpy.context.scene).error
    bpy.context.scene.frame_set(1)
    return np.array(frames)


def filmed_afresh(objects):
    forget_everything()
    return film(objects)


@pytest.mark.parametrize("seed", range(3))
def test_a_far_object_of_any_kind_changes_no_bit(seed):
    rng = np.random.default_rng(seed)
    objects = random_shot(rng, 4)
    approved = film(objects)
    assert np.ptp(approved, axis=0).max() > 0.5
    for number in rng.permutation(len(EVERY_KIND)):
        EVERY_KIND[number](rng, np.array([rng.uniform(-50, 50), 40.0 + 15 * number, 0]))
        assert np.array_equal(filmed_afresh(objects), approved), EVERY_KIND[number].__name__


@pytest.mark.parametrize("seed", range(3))
def test_groups_move_as_they_would_in_one_world(seed, monkeypatch):
    rng = np.random.default_rng(10 + seed)
    objects = random_shot(rng, len(SIMULATED))
    apart, first_groups = film(objects), scheduler.first_groups
    monkeypatch.setattr(scheduler, "first_groups", lambda *given: [frozenset().union(*first_groups(*given))])
    assert np.array_equal(filmed_afresh(objects), apart)


def with_role(rng, *roles):
    found = [obj for obj in bpy.context.scene.objects if obj.flotsam.role in roles and obj.name != "Ground"]
    return found[rng.integers(len(found))]


def move(rng):
    with_role(rng, "RIGID", "CLOTH", "COLLIDER", "IMPACT").location.y += rng.uniform(-0.3, 0.3)


def rename(rng):
    with_role(rng, "RIGID", "CLOTH", "COLLIDER", "WATER", "FRACTURE").name = f"{rng.integers(1000)} renamed"


def change_friction(rng):
    with_role(rng, "RIGID", "CLOTH", "COLLIDER", "FRACTURE").flotsam.body.friction = rng.uniform(0, 1)


def key_a_collider(rng):
    collider, frame = with_role(rng, "COLLIDER"), int(rng.integers(10, LAST))
    kit.keyframes(
        collider, "location", {frame: collider.location.copy(), frame + 8: np.add(collider.location, (-1, 0, 0))}
    )


def key_gravity(rng):
    frame = int(rng.integers(10, LAST))
    kit.keyframes(bpy.context.scene, "gravity", {frame: (0, 0, -9.81), frame + 4: (rng.uniform(-3, 3), 0, -5)})


def key_the_time_scale(rng):
    frame = int(rng.integers(10, LAST))
    kit.keyframes(bpy.context.scene.flotsam, "time_scale", {frame: 1.0, frame + 4: rng.choice([0, 0.3, 1.5])})


def add_something(rng):
    EVERY_KIND[rng.integers(len(EVERY_KIND))](rng, np.array([12.0 * rng.integers(4), rng.choice([-3.5, 3.5, 60]), 0]))


def delete_something(rng):
    bpy.data.objects.remove(with_role(rng, "RIGID"))


EDITS = (
    move,
    rename,
    change_friction,
    key_a_collider,
    key_gravity,
    key_the_time_scale,
    add_something,
    delete_something,
)


def moving_objects():
    roles = ("RIGID", "CLOTH", "WATER", "CHUNK", "VEHICLE", "WHEEL")
    return [obj for obj in bpy.context.scene.objects if obj.flotsam.role in roles and obj.type == "MESH"]


@pytest.mark.parametrize("seed", range(3))
def test_an_edited_shot_has_the_bits_of_a_fresh_run(seed, scene):
    rng = np.random.default_rng(20 + seed)
    film(random_shot(rng, 4))
    for pair in rng.permutation(len(EDITS)).reshape(-1, 2):
        for number in pair:
            EDITS[number](rng)
            scene.frame_set(int(rng.integers(2, LAST + 1)))
            scene.frame_set(1)
        edited = film(moving_objects())
        assert np.array_equal(edited, filmed_afresh(moving_objects())), [EDITS[number].__name__ for number in pair]


def test_a_bake_reuses_the_groups_that_an_edit_did_not_reach(scene):
    rng = np.random.default_rng(0)
    kit.timeline(LAST)
    objects = [*flag(rng, np.zeros(3)), *flag(rng, np.array([5.0, 0, 0]))]
    film(objects)
    scheduler = session_of(scene).simulation.scheduler
    before = scheduler.frames_simulated
    objects[0].name, objects[1].flotsam.cloth.bending_length = "Renamed", 0.2
    bpy.ops.flotsam.bake()
    assert scheduler.frames_simulated - before == LAST
    reused = film(objects)
    forget_everything()
    bpy.ops.flotsam.bake()
    assert np.array_equal(film(objects), reused)


def test_an_impact_wakes_a_structure_that_has_slept(scene):
    kit.timeline(LAST)
    chunks = kit.fracture(kit.box("Tower", (0.6, 0.6, 2), (0, 0, 1)), chunks=12, pin_base=True)
    kit.add("impact", (0, -0.3, 0.8), frame=LAST - 8, radius_min=0.6, radius_max=1)
    last, middle, first = film(chunks)
    assert np.array_equal(middle, first) and np.abs(last - first).max() > 0.2
    assert session_of(scene).simulation.scheduler.frames_simulated < LAST - 10

"""A director's notes on cloth, and dressing a posed rig."""

import math

import bpy
import numpy as np
import pytest
from flotsam.addon.session import session_of
from flotsam.addon.write.cloth import tailoring_of
from flotsam.core.geometry.crossings import crossing_pairs
from flotsam.core.geometry.surface import cone_volumes, norms
from flotsam.sample_blends.scenes import kit
from flotsam.sample_blends.scenes.kit.figure import mannequin, skeleton
from observe import hang, sheet, shown


def everywhere(obj, name="All"):
    return kit.group(obj, name, lambda x: np.ones(len(x), bool))


def triangles_of(obj):
    return np.array([each.vertices for each in obj.data.loop_triangles])


def hanging_strip(**settings):
    """A soft one, 1 m long."""
    strip = kit.grid("Strip", (3, 11), (0.2, 1), (0, 0, 2), (math.pi / 2, 0, 0))
    kit.group(strip, "Pin", lambda x: x[:, 1] > 0.499)
    everywhere(strip)
    return hang(
        strip, **{"stretch_stiffness": 20, "shear_stiffness": 0.1, "bending_length": 0.001, "damping": 4, **settings}
    )


def extension(strip, frame):
    return np.ptp(shown(strip, frame)[:, 2]) - 1


SAG = 0.15 * 9.81 / (2 * 20)  # m: ρ g L² / 2 Y


def test_a_painted_distance_holds_each_vertex_to_its_own_length():
    cloth = sheet()
    near = kit.points(cloth)[:, 0] < 0
    cloth.vertex_groups.new(name="Reach").add(range(49), 1.0, "REPLACE")
    cloth.vertex_groups["Reach"].add(np.flatnonzero(near).tolist(), 0.5, "REPLACE")
    kit.make("cloth", cloth, max_distance=0.1, distance_group="Reach")
    start = shown(cloth, 1)
    gone = np.array([norms(shown(cloth, frame) - start) for frame in range(2, 25)]).max(axis=0)
    assert [gone[near].max(), gone[~near].max()] == pytest.approx([0.05, 0.1], abs=1e-4)


def test_a_backstop_holds_cloth_up_behind_its_animation():
    cloth = kit.make("cloth", sheet(), use_backstop=True, backstop=0.02)
    assert shown(cloth, 12)[:, 2] == pytest.approx(1.98, abs=1e-3)


@pytest.mark.parametrize("name", ["location", "rotation_euler"])
def test_without_inertia_cloth_keeps_its_place_on_its_rig(name):
    def strayed(inertia):
        cloth = sheet()
        hang(
            cloth,
            pin_group=kit.group(cloth, "Band", lambda x: x[:, 1] > 0.3),
            inertia=inertia,
            gravity_scale=0,
            air_drag=0,
        )
        kit.keyframes(cloth, name, {1: getattr(cloth, name)[:], 25: np.add(getattr(cloth, name), (1, 0, 1))})
        points, matrix = shown(cloth, 12), np.array(cloth.matrix_world)
        gap = norms(points - kit.points(cloth) @ matrix[:3, :3].T - matrix[:3, 3]).max()
        bpy.context.scene.frame_set(1)
        bpy.data.objects.remove(cloth)
        return gap

    assert strayed(0) < strayed(1) / 10


def test_painted_mass_stretches_a_strip_in_proportion():
    strip = hanging_strip(mass_group="All", mass_factor=2, warm_up=3)
    assert extension(strip, 1) == pytest.approx(2 * SAG, rel=0.1)


def test_keyed_stiffness_takes_effect_and_survives_scrubbing():
    kit.timeline(120)
    strip = hanging_strip(warm_up=3)
    kit.keyframes(strip.flotsam.cloth, "stretch_stiffness", {10: 20, 20: 40})
    assert [extension(strip, 5), extension(strip, 100)] == pytest.approx([SAG, SAG / 2], rel=0.1)
    before = shown(strip, 110)
    kit.keyframes(strip.flotsam.cloth, "air_drag", {112: 1, 115: 5})
    assert (shown(strip, 110) == before).all()


def test_painted_bending_is_a_longer_bending_length():
    def drooped(**settings):
        strip = kit.grid("Strip", (5, 21), (0.04, 0.2), (len(bpy.data.objects), 0, 2))
        kit.group(strip, "Pin", lambda x: x[:, 1] > 0.085)
        everywhere(strip)
        return shown(hang(strip, warm_up=2, **settings), 1)[:, 2]

    assert drooped(bending_length=0.04, bending_group="All") == pytest.approx(drooped(bending_length=0.12), abs=1e-3)


def test_only_painted_vertices_shrink():
    cloth = kit.grid("Strip", (21, 2), (1, 0.02))
    group = kit.group(cloth, "Half", lambda x: x[:, 0] > 0)
    kit.make("cloth", cloth, shrink=0.2, shrink_group=group, gravity_scale=0, warm_up=1)
    lengths = norms(np.diff(shown(cloth, 1)[:21], axis=0))
    assert [lengths[:8].mean(), lengths[-8:].mean()] == pytest.approx([0.05, 0.04], rel=0.02)


def test_painted_friction_holds_on_a_slope_where_the_cloth_would_slide():
    tilt = (0.45, 0, 0)
    kit.make("collider", kit.grid("Slope", 2, 20.0, rotation=tilt), friction=0.5)
    plain, painted = (kit.grid("Rag", 5, 0.3, (x, 0, 0.004), tilt) for x in (-1, 1))
    kit.make("cloth", plain, friction=0.1)
    kit.make("cloth", painted, friction=0.1, friction_group=everywhere(painted))
    assert shown(plain, 24)[:, 2].mean() < -0.3
    assert abs(shown(painted, 24)[:, 2].mean()) < 0.01


def test_a_cloth_cannot_be_left_out_of_contact_whole():
    cloth = sheet()
    hang(cloth, no_contact_group=everywhere(cloth))
    with pytest.raises(RuntimeError, match='group of "Sheet" covers all of it'):
        bpy.ops.flotsam.bake()


@pytest.mark.parametrize(("role", "edge"), [("cloth", -0.01), ("collider", -0.01), ("collider", -9)])
def test_what_a_group_leaves_out_of_contact_falls_through(role, edge):
    floor = kit.make("collider", kit.grid("Floor", 5, 4.0))
    rags = kit.make("cloth", kit.join(*(kit.grid("Rag", 4, 0.3, (x, 0, 0.05)) for x in (0.5, -0.5))))
    chosen = rags if role == "cloth" else floor
    offset = np.array(chosen.location)
    chosen.flotsam.body.no_contact_group = kit.group(chosen, "Ghost", lambda x: (x + offset)[:, 0] > edge)
    falls = shown(rags, 1)[:, 0] > edge
    assert ((shown(rags, 16)[:, 2] < -0.1) == falls).all()
    assert not session_of(bpy.context.scene).error


@pytest.mark.parametrize("below", [None, "SUBSURF"])
def test_a_modifier_that_animates_the_pin_group_takes_hold_and_lets_go(below):
    cloth = sheet()
    mix = cloth.modifiers.new("Grip", "VERTEX_WEIGHT_MIX")
    mix.vertex_group_a, mix.mix_mode, mix.mix_set = "Pin", "SET", "ALL"
    kit.keyframes(mix, "mask_constant", {1: 1.0, 2: 1.0, 4: 0.0, 14: 0.0, 15: 1.0})
    hang(cloth)
    if below:
        cloth.modifiers.new("Smooth", below)
    taken, dropped = (shown(cloth, frame)[:, 2].max() for frame in (13, 36))
    assert taken == pytest.approx(2, abs=0.03)
    assert dropped < 1


def test_a_closed_cloth_keeps_its_volume_on_the_floor():
    kit.make("collider", kit.grid("Floor", 2, 4.0))
    bag = kit.make("cloth", kit.ball("Bag", 0.2, (0, 0, 0.25)), keep_volume=True)
    start, end = (cone_volumes(shown(bag, frame)[triangles_of(bag)]).sum() for frame in (1, 36))
    assert end == pytest.approx(start, rel=0.01)


def test_an_open_cloth_cannot_keep_a_volume():
    hang(keep_volume=True)
    with pytest.raises(RuntimeError, match='"Sheet" has no closed part'):
        bpy.ops.flotsam.bake()


def test_a_shape_key_is_the_rest_shape():
    cloth = sheet()
    cloth.shape_key_add()
    small = cloth.shape_key_add(name="Small")
    small.value = 0
    small.data.foreach_set("co", (0.9 * kit.points(cloth)).ravel())
    kit.make("cloth", cloth, rest_key="Small", gravity_scale=0, stretch_stiffness=5, shear_stiffness=2, damping=10)
    assert [np.ptp(shown(cloth, frame)[:, 0]) for frame in (1, 48)] == pytest.approx([1, 0.9], abs=0.01)
    cloth.flotsam.cloth.rest_key = "Gone"
    with pytest.raises(RuntimeError, match='no shape key "Gone"'):
        bpy.ops.flotsam.bake()


def test_a_frame_becomes_the_start_pose_without_changing_the_rest_shape():
    kit.timeline(100)
    strip = hanging_strip()
    modelled, settled = kit.points(strip), shown(strip, 100)
    kit.select(strip)
    bpy.ops.flotsam.set_start_pose()
    assert shown(strip, 1) == pytest.approx(settled, abs=1e-6)
    assert extension(strip, 100) == pytest.approx(SAG, rel=0.1)  # and not twice that
    assert (kit.points(strip) == modelled).all()
    bpy.ops.flotsam.clear_start_pose()
    assert extension(strip, 1) == pytest.approx(0, abs=1e-6)
    assert not [mesh for mesh in bpy.data.meshes if "Start" in mesh.name]


def test_the_panel_knows_what_was_attached():
    shirt = hang(kit.join(sheet(), kit.ball("Button", 0.01, (0.1, 0.1, 2.011)), kit.grid("Scrap", 2, 0.1, (3, 0, 2))))
    shown(shirt, 2)
    assert tailoring_of(shirt) == (53, 0, 1, 0, 1)


@pytest.mark.parametrize("first", [1, 9])
def test_a_looping_bake_has_no_jump_at_its_seam_and_keeps_to_its_pins(first):
    kit.timeline(first + 23)
    bpy.context.scene.frame_start = first
    cloth = hang()
    kit.keyframes(cloth, "location", {first: (0, 0, 2), first + 12: (0, 0.5, 2), first + 24: (0, 0, 2)})
    frames = range(first, first + 24)
    live = np.array([shown(cloth, frame) for frame in frames])
    bpy.context.scene.flotsam.loop = True
    bpy.ops.flotsam.bake()
    baked = np.array([shown(cloth, frame) for frame in frames])
    steps = np.linalg.norm(np.roll(baked, -1, axis=0) - baked, axis=2).max(axis=1)
    assert steps[-1] <= 1.5 * max(steps[0], steps[-2])
    assert baked[:, -7:] == pytest.approx(live[:, -7:], abs=1e-5)
    assert baked[12:] == pytest.approx(live[12:], abs=1e-5)


def test_a_pond_loops():
    kit.timeline(24)
    pond = kit.make("water", kit.grid("Pond", 33, 8.0))
    kit.wind(8.0)
    bpy.context.scene.flotsam.loop = True
    bpy.ops.flotsam.bake()
    heights = np.array([shown(pond, frame)[:, 2] for frame in range(1, 25)])
    steps = np.abs(np.roll(heights, -1, axis=0) - heights).mean(axis=1)
    assert 0 < steps[-1] <= 1.5 * max(steps[0], steps[-2])


def test_cloth_that_tears_cannot_loop():
    hang(tearing="ANYWHERE")
    bpy.context.scene.flotsam.loop = True
    with pytest.raises(RuntimeError, match='"Sheet" can tear, so it cannot loop'):
        bpy.ops.flotsam.bake()


def kicking_figure():
    rig = skeleton()
    body = kit.make("collider", mannequin(rig))
    rig.pose.bones["Thigh.L"].rotation_mode = "XYZ"
    rig.pose.bones["Thigh.L"].rotation_euler.x = -1.2
    return rig, body


@pytest.mark.parametrize("is_skinned", [False, True])
def test_a_posed_figure_is_dressed_from_its_rest_pose(is_skinned):
    rig, body = kicking_figure()
    ring = np.arange(20 * 40).reshape(20, 40)
    down, angle, ahead = ring.ravel() // 40 / 19, ring.ravel() % 40 * math.tau / 40, np.roll(ring, -1, axis=1)
    points = np.c_[(0.2 + 0.15 * down) * np.cos(angle), (0.2 + 0.15 * down) * np.sin(angle), 1.1 - 0.5 * down]
    skirt = kit.mesh("Skirt", points, np.stack([ring[:-1], ring[1:], ahead[1:], ahead[:-1]], 2).reshape(-1, 4).tolist())
    waist = points[:40]
    if is_skinned:  # and far from where it rests
        everywhere(skirt, "Pelvis")
        skirt.modifiers.new("Armature", "ARMATURE").object = rig
        rig.pose.bones["Pelvis"].location.x = 30
        waist = waist + np.array([30, 0, 0])
    kit.make("cloth", skirt, pin_group=kit.group(skirt, "Waist", lambda x: x[:, 2] > 1.099), warm_up=1)
    worn = shown(skirt, 1)
    both = np.concatenate([triangles_of(skirt), triangles_of(body) + len(worn)])
    assert not len(crossing_pairs(np.concatenate([worn, shown(body)]), both, len(triangles_of(skirt))))
    assert worn[:40] == pytest.approx(waist, abs=1e-4)
    assert worn[:, 1].min() < -0.3  # it lies over the raised thigh


def test_a_cloth_that_was_laid_over_the_pose_is_not_dressed():
    kicking_figure()
    rag = kit.make("cloth", kit.grid("Rag", 9, 0.2, (0.085, -0.3, 0.95)), warm_up=1, friction=2)
    assert shown(rag, 1)[:, 2].max() > 0.75


def banner(name, x):
    made = kit.grid(name, 11, 1, (x, 0, 2), (math.pi / 2, 0, math.pi / 2))
    kit.group(made, "Pin", lambda points: points[:, 1] > 0.499)
    return made


@pytest.mark.parametrize("screen", ["collider", "cloth"])
def test_what_stands_upwind_shelters_cloth(screen):
    kit.timeline(48)
    kit.wind(2)
    wall = kit.grid("Wall", 11, 2, (-0.7, 0, 2), (0, math.pi / 2, 0))
    kit.make(screen, wall, **({"pin_group": everywhere(wall)} if screen == "cloth" else {}))
    behind = hang(banner("Behind", 0))
    sheltered = shown(behind, 48)[:, 0].max()
    behind.flotsam.cloth.shelter = 0
    assert abs(sheltered) < 0.1 * shown(behind, 48)[:, 0].max()


def test_a_lone_banner_does_not_shelter_itself():
    kit.timeline(72)
    kit.wind(1.2)
    alone = hang(banner("Alone", 0))
    blown = shown(alone, 72)[:, 0].max()
    alone.flotsam.cloth.shelter = 0
    assert blown == pytest.approx(shown(alone, 72)[:, 0].max(), rel=0.05)


def test_no_body_shows_through_cloth_between_frames():
    """A drum turns by 40° a frame, and a straight blend would cut 12 mm into it."""
    kit.timeline(8)
    drum = kit.make("collider", kit.cylinder("Drum", 0.2, 0.6, sides=48))
    angles = np.linspace(0, 2, 21)
    points = [(0.2025 * math.cos(a), 0.2025 * math.sin(a), z) for z in (-0.02, 0, 0.02) for a in angles]
    faces = [(n, n + 1, n + 22, n + 21) for n in range(41) if n != 20]
    band = kit.mesh("Band", points, faces)
    kit.group(band, "Pin", lambda x: np.abs(x[:, 2]) > 0.01)
    kit.parent(drum, band)
    kit.keyframes(drum, "rotation_euler", {1: (0, 0, 0), 8: (0, 0, 7 * math.radians(40))}, linear=True)
    hang(band)
    times = np.arange(2, 8, 0.125)
    live = np.array([shown(band, time) for time in times])
    bpy.ops.flotsam.bake()
    baked = np.array([shown(band, time) for time in times])
    for seen in (live, baked):
        assert norms(seen[..., :2]).min() > 0.2 * math.cos(math.pi / 48)
    assert np.abs(baked - live).max() < 0.002


def test_still_cloth_gets_no_keys_between_frames():
    kit.timeline(24)
    kit.make("collider", kit.box("Table", (2, 2, 0.1)))
    cloth = kit.make("cloth", sheet(at=(0, 0, 0.3)))
    bpy.ops.flotsam.bake()
    assert len(cloth.data.shape_keys.key_blocks) == 25


def test_uvs_and_sharp_edges_are_read():
    kit.timeline(48)
    bpy.context.scene.gravity = 0, 0, 0
    bpy.ops.mesh.primitive_grid_add(x_subdivisions=6, y_subdivisions=6, size=0.3)
    card = kit.reshape(bpy.context.object, lambda p: p + np.outer(2 * p[:, 1] ** 2, (0, 0, 1)))
    kit.make("cloth", card, bending_length=0.1, air_drag=10, rest_from_uvs=True, use_folds=True, fold_angle=1.0)
    bpy.context.scene.frame_set(2)
    assert "Mark Sharp" in session_of(bpy.context.scene).error
    for edge in card.data.edges:
        edge.use_edge_sharp = all(abs(card.data.vertices[each].co.x) < 1e-6 for each in edge.vertices)
    card.data.update()
    end = shown(card, 48).reshape(7, 7, 3)
    assert np.ptp(end[:, 3, 2]) < 0.003
    assert np.ptp(end[3, :, 2]) == pytest.approx(0.15 * math.sin(0.5), rel=0.1)

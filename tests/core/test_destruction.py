from dataclasses import replace

import numpy as np
import pytest
from destruction_scenes import (
    FLOOR,
    actor_sizes,
    health,
    last_velocity,
    positions,
    run,
    shot,
    wall,
    with_bonds,
    world_of,
)
from flotsam.core.compute import threads
from flotsam.core.destruction.settings import PRESETS, Material
from flotsam.core.destruction.setup import Impact
from flotsam.core.domain import Inputs
from flotsam.core.events import BREAK, IMPACT, MATERIALS, REST, SPLIT
from flotsam.core.geometry.box import box_mesh
from flotsam.core.rigid.setup import RigidInputs
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Trajectory
from flotsam.core.vehicle.settings import VehicleSettings
from flotsam.core.vehicle.setup import VehicleSetup
from flotsam.core.world.setup import Setup
from flotsam.core.world.world import World
from flotsam.testbeds.destruction import block, block_structure
from flotsam.testbeds.vehicle import plain_car
from rigid_scenes import ball
from scipy.spatial.transform import Rotation

WEIGHTLESS = Inputs(gravity=np.zeros(3))


def blast(at=(0, -0.5, 1.25), time=0.0, **settings):
    return Impact("Impact", time, at, **{"damage": 2, "radius_min": 0.85, "radius_max": 1.0, "push": 8, **settings})


def beam(length, **options):
    return block_structure((length, 0.2, 0.2), (round(length / 0.2), 1, 1), (0, -0.1, 2), pinned_axis=0, **options)


def test_an_untouched_wall_keeps_its_bits_and_makes_no_events():
    world = world_of(wall())
    start = positions(world)
    assert len(run(world, 1).kind) == 0
    assert (positions(world) == start).all()
    assert world.warnings() == []


@pytest.mark.parametrize("falloff", [0, 0.5, 1, 3])
def test_damage_follows_the_formula(falloff):
    impact = Impact("Impact", 0.0, (0.5, 0.5, 10.0), 0.9, 2.5, 7.0, falloff, 0.0)
    world = world_of(block_structure((1, 1, 10), (1, 1, 10), impacts=[impact]))
    world.step()
    distance = 10 - world.setup.domains["destruction"].bonds.centroids[:, 2]
    expected = np.where(distance < 7, 0.9 * np.clip((7 - distance) / 4.5, 0, 1) ** falloff, 0)
    assert 1 - health(world) == pytest.approx(expected)


def test_damage_accumulates_and_one_breaks_a_sound_bond():
    world = world_of(wall(impacts=[blast(time=time, damage=0.5, push=0) for time in (0.0, 0.25)]))
    assert BREAK not in run(world, 0.25).kind
    assert BREAK in run(world, 1 / 24).kind


def test_strength_scales_what_a_bond_takes():
    domains = wall(impacts=[blast(damage=1.5, push=0)])
    bonds = domains["destruction"].bonds
    world = world_of(with_bonds(domains, strengths=np.where(bonds.centroids[:, 0] < 0, 2.0, 1.0)))
    world.step()
    assert bonds.centroids[health(world) == 0, 0].min() >= 0


def test_an_impact_smaller_than_a_chunk_frees_it_and_pushes_it():
    impact = Impact("Impact", 0.0, (0.5, 0.5, 3.0), 1.0, 0.01, 0.02, 1.0, -4.0)
    world = World(Setup(block_structure((1, 1, 3), (1, 1, 3), impacts=[impact])), WEIGHTLESS)
    run(world, 0.5)
    assert positions(world)[:, 2] == pytest.approx([0.5, 1.5, 4.5], abs=0.02)


@pytest.mark.parametrize(("damage", "actors"), [(0.9, 1), (1.0, 2), (2.0, 8), (3.0, 64)])
def test_damage_goes_down_the_hierarchy(damage, actors):
    impact = Impact("Impact", 0.0, (0, 0, 0), damage, 5.0, 5.0, 1.0, 0.0)
    domains = block_structure((1, 1, 1), (4, 4, 4), pinned_axis=None, impacts=[impact])
    x, y, z = np.indices((4, 4, 4)).reshape(3, -1) // 2
    setup = domains["destruction"]
    breakable = replace(setup.breakables[0], ancestors=np.stack([x, 4 * x + 2 * y + z], axis=1))
    world = World(Setup({**domains, "destruction": replace(setup, breakables=(breakable,))}), WEIGHTLESS)
    world.step()
    assert len(actor_sizes(world)) == actors


def test_a_split_keeps_mass_and_both_momenta():
    impact = Impact("Impact", 0.25, (1, 0, 0), 2.0, 0.4, 0.4, 1.0, 0.0)
    domains = block_structure((2, 0.5, 0.5), (8, 2, 2), (-1, -0.25, -0.25), None, impacts=[impact])
    spin = np.array([0.3, 0.0, 2.0])
    pieces = [
        replace(each, spin=spin, velocity=np.cross(spin, each.position) + (1, 0, 0)) for each in domains["rigid"].pieces
    ]
    world = World(Setup({**domains, "rigid": replace(domains["rigid"], pieces=tuple(pieces))}), WEIGHTLESS)

    def totals():
        bodies = world.domains["rigid"].bodies
        used = np.unique(world.domains["rigid"].pieces.body)
        turn = Rotation.from_quat(bodies.orientation[used], scalar_first=True).as_matrix()
        momenta = bodies.mass[used, None] * bodies.velocity[used]
        own = (turn @ bodies.inertia[used] @ turn.swapaxes(1, 2) @ bodies.spin[used, :, None])[..., 0]
        return [bodies.mass[used].sum(), *momenta.sum(0), *(own + np.cross(bodies.centre[used], momenta)).sum(0)]

    run(world, 0.25)
    before = totals()
    world.step()
    assert len(actor_sizes(world)) > 2
    assert totals() == pytest.approx(before, rel=2e-3, abs=1)


def test_what_loses_its_way_to_the_world_falls():
    world = world_of(beam(2, impacts=[blast((1, 0, 2.1), radius_min=0.05, radius_max=0.05, push=0)]))
    start = positions(world)
    run(world, 1.5)
    assert (positions(world)[:4] == start[:4]).all()
    assert positions(world)[6:, 2].max() < 0.5


def test_a_beam_that_cannot_carry_itself_is_named_and_breaks_at_its_root():
    assert world_of(beam(3.2)).warnings() == []
    world = world_of(beam(4))
    assert '"Blocks" cannot carry its own weight: its stress is 1.4 times' in world.warnings()[0]
    events = run(world, 0.3)
    assert events.position[events.kind == BREAK, 0].tolist() == [0.0]


def test_a_loose_slab_that_spans_too_far_is_named_too():
    piers = [block("Pier", (0.4, 1, 1), (x, 0, 0.5), density=2400) for x in (0, 12)]
    world = world_of(block_structure((12, 0.4, 0.2), (30, 1, 1), (0, -0.2, 1), None, others=piers))
    events = run(world, 0.3)
    assert "cannot carry its own weight" in world.warnings()[0]
    assert events.position[events.kind == BREAK, 0].mean() == pytest.approx(6, abs=1)


@pytest.mark.parametrize(("density", "holds"), [(2000, True), (20000, False)])
def test_a_load_stresses_a_beam_even_asleep(density, holds):
    world = world_of(beam(2, others=[block("Load", (0.2, 0.2, 0.4), (1.9, 0, 2.4), density=density)]))
    events = run(world, 2)
    assert (BREAK not in events.kind) == holds
    if holds:
        assert REST in events.kind
        bending = density * 0.016 * 9.81 * 1.9 / (0.2**3 / 6)
        assert world.domains["destruction"].stress.pressure.max() == pytest.approx(1.413e6 + bending, rel=0.03)


def test_a_beam_is_not_blamed_for_its_load():
    world = world_of(beam(2, others=[block("Load", (0.2, 0.2, 0.4), (1.9, 0, 2.4), density=50_000)]))
    assert BREAK in run(world, 0.4).kind
    assert world.warnings() == []


def test_a_bridge_is_not_blamed_for_a_car():
    def bridge(*others):
        return block_structure((2, 5, 0.15), (4, 10, 1), (-1, -2.5, 1), None, others=others)

    banks = tuple(Collider("Bank", *box_mesh((4, 0.6, 1), (0, y, 0.5))) for y in (-2.5, 2.5))
    assert BREAK not in run(world_of(bridge(), colliders=banks), 0.4).kind
    chassis, car = plain_car(VehicleSettings(mass=9000.0), at=(0, 0, 1.15))
    world = world_of({**bridge(chassis), "vehicle": VehicleSetup((replace(car, piece=40),))}, colliders=banks)
    assert BREAK in run(world, 0.4).kind
    assert world.warnings() == []


def test_stress_takes_as_long_to_break_a_bond_at_any_frame_rate():
    times = [run(world_of(beam(3.4), fps), 1) for fps in (24, 60)]
    assert times[0].time[0] > 0.08
    assert times[0].time[0] == pytest.approx(times[1].time[0], abs=0.01)


def assert_a_hole_of_the_shots_size(world):
    """All 4 × 3 blocks in its way go. A punching cone of 45° takes one more ring of them at most."""
    start = np.array([piece.position for piece in world.setup.domains["rigid"].pieces[:160]])
    gone = (np.linalg.norm(positions(world)[:160] - start, axis=1) > 0.1).reshape(16, 10)
    assert gone[6:10, 4:7].all()
    assert gone.sum() == gone[5:11, 3:8].sum()


def test_a_heavy_shot_goes_through_and_slows_and_the_rest_stands():
    world = world_of(wall(others=[shot(20, at=(0.03, -1.2, 1.375))]))  # any lower, and its fall grazes a fourth row
    run(world, 0.25)
    assert_a_hole_of_the_shots_size(world)
    # It shares its momentum with 12 to 30 blocks.
    mass, plugs = 7800 * 0.6**3, 2400 * 0.25**3 * np.array([30, 12])
    slowest, fastest = 20 * mass / (mass + plugs)
    assert slowest < last_velocity(world)[1] < fastest


def test_a_slow_shot_bounces_off_without_a_mark():
    world = world_of(wall(others=[shot(1.5, 0.2, (0, -0.4, 1.3))]))
    assert IMPACT in run(world, 0.5).kind
    assert (health(world) == 1).all()


def test_a_bullet_far_smaller_than_a_chunk_counts():
    world = world_of(wall(others=[shot(300, 0.03, (0.125, -1, 1.375))]))
    assert SPLIT in run(world, 0.1).kind


def test_an_animated_collider_ploughs_through_a_pinned_wall():
    ram = block("Ram", 0.6, (0, 0, 0))
    places = [Inputs(colliders=(Trajectory.to(ram.vertices + (0, -0.6 + 0.1 * frame, 1.3)),)) for frame in range(16)]
    colliders = FLOOR, Collider("Ram", places[0].colliders[0].end, ram.triangles, moves=True)
    world = World(Setup(wall(), colliders), places[0])
    for inputs in places[1:]:
        world.step(inputs)
    assert_a_hole_of_the_shots_size(world)


def test_a_keyframed_body_does_too():
    places = [np.array([(0, -0.6 + 0.1 * frame, 1.3)]) for frame in range(16)]
    keys = [Inputs(domains={"rigid": RigidInputs(at, np.eye(4)[:1], np.ones(1, bool))}) for at in places]
    world = World(Setup(wall(others=[block("Ram", 0.6, places[0][0], keyframed=True)]), (FLOOR,)), keys[0])
    for inputs in keys[1:]:
        world.step(inputs)
    assert_a_hole_of_the_shots_size(world)


def test_a_collider_that_slides_along_a_wall_leaves_it_whole():
    ram = block("Ram", 0.6, (0, 0, 0))
    places = [Inputs(colliders=(Trajectory.to(ram.vertices + (0.1 * frame, -0.425, 1.3)),)) for frame in range(6)]
    world = World(Setup(wall(), (Collider("Ram", places[0].colliders[0].end, ram.triangles, moves=True),)), places[0])
    for inputs in places[1:]:
        world.step(inputs)
    assert (health(world) == 1).all()


def test_a_higher_drop_shatters_more():
    counts = []
    for height in (0.03, 1.5, 8):
        world = world_of(block_structure((0.6, 0.6, 1.2), (3, 3, 6), (0, 0, height), None))
        run(world, 1.6)
        counts.append(len(actor_sizes(world)))
    assert counts[0] == 1 < counts[1] < counts[2]
    assert counts[2] > 25


def test_a_shot_breaks_alike_at_24_and_60_fps():
    """Over a few shots, as rounding decides some bonds of any one."""
    outcomes = []
    for fps in (24, 60):
        worlds = [world_of(wall(others=[shot(15, at=(x, -1.2, 1.3))]), fps) for x in (0.03, 0.06, 0.09, 0.12)]
        for world in worlds:
            run(world, 0.5)
        outcomes.append((np.array([health(each) == 0 for each in worlds]), [positions(each)[-1, 1] for each in worlds]))
    (first, reach), (second, other_reach) = outcomes
    assert (first & second).sum() > 0.65 * (first | second).sum()
    assert reach == pytest.approx(other_reach, rel=0.15)


@pytest.mark.parametrize("make", [shot, lambda speed, at: ball(0.35, at, density=7800, velocity=(0, speed, 0))])
def test_a_marginal_shot_leaves_as_fast_at_any_frame_rate(make):
    speeds = []
    for fps in (24, 25, 30, 60):
        world = world_of(wall(others=[make(15, at=(0.03, -0.63, 1.3))]), fps)
        run(world, 0.25)
        speeds.append(last_velocity(world)[1])
    assert min(speeds) > 3
    assert np.ptp(speeds) < 0.15 * 15


@pytest.mark.parametrize("fps", [24, 30, 60])
@pytest.mark.parametrize("distance", [0.6, 0.63, 0.67])
def test_a_wall_that_holds_does_not_throw_a_crate_back(distance, fps):
    unbreakable = Material("STONE", 2700, 1e15, 1e15, 1e15, 1e9)
    domains = wall(material=unbreakable, others=[shot(8, at=(0.03, -distance, 1.3))])
    world = World(Setup(domains, (), 1 / fps), WEIGHTLESS)
    run(world, 0.2)
    assert np.linalg.norm(last_velocity(world)) < 0.2


def test_events_tell_the_story_in_order():
    world = world_of(wall(material=PRESETS["BRICK"], impacts=[blast(time=0.25)]))
    events = run(world, 5)
    assert (np.diff(events.time) >= -1e-9).all()
    assert events.time[0] == pytest.approx(0.25)
    assert set(events.kind) == {BREAK, SPLIT, IMPACT, REST}
    assert set(events.material) == {MATERIALS.index("BRICK")}
    breaks = events.where(events.kind == BREAK)
    assert len(breaks.time) == (health(world) == 0).sum()
    assert breaks.area == pytest.approx(0.25**2)
    assert np.linalg.norm(breaks.normal, axis=1) == pytest.approx(1, abs=1e-5)
    assert (breaks.energy > 0).all()


@pytest.mark.parametrize("restitution", [0, 0.5])
@pytest.mark.parametrize("drop", [1.94, 1.96, 1.98, 2, 2.02])  # it lands at different moments of a tick
def test_a_plain_body_reports_the_energy_of_its_landing(drop, restitution):
    world = world_of(wall(others=[block("Box", 0.5, (0, -5, 0.25 + drop), density=1000, restitution=restitution)]))
    events = run(world, 3)
    # A tick's impulse also bears the weight, which is worth up to g dt in each bounce's speed.
    error = (1 + restitution) / (1 - restitution) * 9.81 / 72 / (2 * 9.81 * drop) ** 0.5
    assert events.energy[events.kind == IMPACT].sum() == pytest.approx(125 * 9.81 * drop, rel=error)
    assert events.pieces[events.kind == REST].tolist() == [[160, -1]]


def test_resuming_and_threads_change_no_bits():
    domains = wall(others=[shot(12)], impacts=[blast((1.2, -0.3, 0.6), 0.5)])
    with threads.limited_to(1):
        first = world_of(domains)
        run(first, 7 / 24)
        state = first.save()
        events = run(first, 0.5)
    with threads.limited_to(2):
        second = world_of(domains)
        second.load(state, 7, Inputs())
        again = run(second, 0.5)
    assert (positions(first) == positions(second)).all()
    assert all(np.array_equal(*pair) for pair in zip(events, again, strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_random_structures_stay_finite(seed):
    random = np.random.default_rng(seed)

    def between(low, high, count=None):
        return np.exp(random.uniform(np.log(low), np.log(high), count))

    size = between(0.05, 5, 3)
    material = Material("STONE", between(0.1, 1e6), *between(1e2, 1e11, 3), between(0.01, 1e6))
    impact = Impact("Impact", 0.1, tuple(size / 2), between(0.1, 1e6), *between(0.01, 10, 2), between(0.01, 100), 30)
    others = [block("Shot", between(0.02, 1), (size[0] / 2, -1, size[2] / 2), velocity=(0, between(1, 1000), 0))]
    axis = random.choice([None, 0, 2])
    world = world_of(block_structure(size, random.integers(2, 5, 3), (0, 0, 0), axis, material, [impact], others))
    run(world, 0.5)
    assert np.abs(positions(world)).max() < 1e4

"""Groups, the cache and checkpoints, with boxes that fall on a floor."""

from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest
from flotsam.core.compute import threads
from flotsam.core.compute.background import in_background
from flotsam.core.compute.side_by_side import side_by_side
from flotsam.core.domain import Inputs
from flotsam.core.errors import FlotsamError
from flotsam.core.rigid.setup import RigidSetup
from flotsam.core.scene.collider import Collider
from flotsam.core.world.cache import Cache
from flotsam.core.world.setup import Setup
from flotsam.core.world.simulation import Simulation
from flotsam.core.world.world import World
from rigid_scenes import box, box_mesh, floor

FLOOR = floor(1000, uid=100)


def setup_of(*pieces, colliders=()):
    numbered = tuple(replace(piece, uid=uid) for uid, piece in enumerate(pieces, 1))
    return Setup({"rigid": RigidSetup(numbered)}, (FLOOR, *colliders), first_frame=101)


HIGH = box(1, (0, 0, 50))
SETUP = setup_of(HIGH)
PULLS = [-1.0 - frame for frame in range(20)]
EARTH = [-9.81] * 60


def pulling(pull):
    return Inputs(gravity=np.array([0, 0, pull]))


def run(simulation, pulls):
    """The frames, and how many of them were simulated, over all groups."""
    before = simulation.scheduler.frames_simulated
    while simulation.confirmed < len(pulls):
        simulation.feed(pulling(pulls[simulation.wanted]))
    frames = [simulation.frames[index]["rigid"]["position"].tolist() for index in range(len(pulls))]
    return frames, simulation.scheduler.frames_simulated - before


def fresh(setup, pulls):
    """In one world, without groups or a cache."""
    world = World(setup, pulling(pulls[0]))
    frames = [world.frame, *(world.step(pulling(pull)) for pull in pulls[1:])]
    return [frame["rigid"]["position"].tolist() for frame in frames]


def test_unchanged_inputs_are_not_simulated_again():
    simulation = Simulation(SETUP)
    run(simulation, PULLS[:16])
    simulation.revise(SETUP)
    assert run(simulation, PULLS) == (fresh(SETUP, PULLS), 4)


def test_a_changed_input_is_simulated_from_the_snapshot_before_it():
    simulation, changed = Simulation(SETUP), [*EARTH[:55], 5.0, *EARTH[56:]]
    run(simulation, EARTH)
    snapshots = [
        index for index, record in simulation.scheduler.groups[frozenset([1])].records.items() if record.snapshot
    ]
    simulation.revise(SETUP)
    last = max(index for index in snapshots if index < 55)
    assert last > 0
    assert run(simulation, changed) == (fresh(SETUP, changed), 59 - last)


def test_an_edit_leaves_a_far_group_alone_and_a_new_name_costs_nothing():
    far = box(1, (200, 0, 50))
    simulation, edited = Simulation(setup_of(HIGH, far)), setup_of(HIGH, replace(far, velocity=(1, 0, 0)))
    assert run(simulation, PULLS)[1] == 40
    simulation.revise(edited)
    assert run(simulation, PULLS) == (fresh(edited, PULLS), 20)
    simulation.revise(setup_of(replace(HIGH, name="Crate"), replace(far, velocity=(1, 0, 0))))
    assert run(simulation, PULLS) == (fresh(edited, PULLS), 0)


def shelf(at):
    vertices, triangles = box_mesh(2)
    return Collider("Shelf", vertices + at, triangles, uid=101)


def test_a_new_collider_counts_from_the_frame_in_which_it_is_reached():
    simulation = Simulation(SETUP)
    run(simulation, EARTH)
    simulation.revise(setup_of(HIGH, colliders=[shelf((30, 0, 20))]))
    assert run(simulation, EARTH)[1] == 0

    in_the_way = setup_of(HIGH, colliders=[shelf((0, 0, 20))])
    simulation.revise(in_the_way)
    run(simulation, EARTH[:1])
    list(simulation.survey(lambda index: pulling(EARTH[index])))
    lands = 24 * np.sqrt(2 * 28.5 / 9.81)
    assert lands - 6 < simulation.valid_to(1) < lands
    frames, simulated = run(simulation, EARTH)
    assert frames == fresh(in_the_way, EARTH) and simulated < 59


def test_groups_that_meet_after_all_move_as_in_one_world():
    """Gravity from the side is nothing that the first grouping expects."""
    setup = setup_of(box(1, (0, 0, 0.5), friction=0), box(1, (14, 0, 0.5), friction=9))
    simulation, world = Simulation(setup), World(setup, sideways := Inputs(gravity=np.array([9.0, 0, -9.81])))
    simulation.feed(sideways)
    assert len(simulation.frames.steps[0].partition.groups) == 2
    while simulation.confirmed <= 60:
        simulation.feed(sideways)
    for index in range(1, 61):
        assert np.array_equal(simulation.frames[index]["rigid"]["position"], world.step()["rigid"]["position"])
    assert world.frame["rigid"]["position"][1, 0] > 14.1


def test_a_sleeping_group_is_not_stepped_until_something_changes():
    setup, pulls = setup_of(box(1, (0, 0, 0.5))), [*EARTH, *EARTH, *[9.81] * 10]
    frames, simulated = run(Simulation(setup), pulls)
    assert frames == fresh(setup, pulls) and frames[-1][0][2] > 1
    assert simulated < 60


def test_a_divergence_names_the_frame_and_keeps_the_frames_before_it():
    simulation, broken = Simulation(SETUP), [*PULLS[:4], np.inf]
    for _ in range(2):
        with pytest.raises(FlotsamError, match='"box" became unstable at frame 105'):
            run(simulation, broken)
        assert (len(simulation.frames), simulation.scheduler.frames_simulated) == (4, 5)
    assert run(simulation, PULLS)[0] == fresh(SETUP, PULLS)


@pytest.mark.parametrize("next_pull", [-1.0, 5.0], ids=["as assumed", "changed"])
def test_looking_ahead_changes_no_frame(next_pull):
    simulation, pulls = Simulation(SETUP), [-1.0, -1.0, -1.0, next_pull, -2.0]
    run(simulation, pulls[:3])
    with threads.limited_to(2):
        assert simulation.look_ahead(pulling(-1.0))
    assert in_background(lambda: simulation.scheduler.frames_simulated).result() == 4
    assert simulation.confirmed == 3
    assert run(simulation, pulls)[0] == fresh(SETUP, pulls)


def test_a_failure_ahead_is_raised_only_at_its_own_frame():
    simulation = Simulation(SETUP)
    run(simulation, [-1.0])
    with threads.limited_to(2):
        assert simulation.look_ahead(pulling(np.inf))
    assert simulation.warnings() == []
    with pytest.raises(FlotsamError, match="unstable at frame 102"):
        run(simulation, [-1.0, np.inf])


def test_jobs_run_side_by_side_and_the_first_error_is_raised():
    together = Barrier(2, timeout=60)

    def fail(number):
        together.wait()
        raise ValueError(number)

    with threads.limited_to(2), pytest.raises(ValueError, match="0"):
        side_by_side([lambda: fail(0), lambda: fail(1)], [1.0, 1.1])


def interrupted(folder):
    simulation = Simulation(SETUP, folder=folder)
    run(simulation, PULLS[:16])
    simulation.write_checkpoint()
    run(simulation, PULLS[:18])
    simulation.close()


def test_a_checkpoint_resumes_with_the_same_bits(tmp_path):
    interrupted(tmp_path)
    simulation = Simulation(SETUP, folder=tmp_path)
    assert run(simulation, PULLS) == (fresh(SETUP, PULLS), 4)
    assert simulation.frames_resumed == 16


@pytest.mark.parametrize("name", ["frames.bin", "checkpoint.json.gz"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-40], lambda data: data[:300] + b"\x7f" * 900 + data[1200:], lambda _: b""]
)
def test_a_damaged_checkpoint_is_simulated_again(tmp_path, name, damage):
    interrupted(tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    assert run(Simulation(SETUP, folder=tmp_path), PULLS) == (fresh(SETUP, PULLS), 20)


def test_a_snapshot_that_is_damaged_on_disk_is_simulated_again(tmp_path):
    simulation, changed = Simulation(SETUP, cap=0, folder=tmp_path), [*EARTH[:55], 5.0, *EARTH[56:]]
    run(simulation, EARTH)
    with (tmp_path / "frames.bin").open("r+b") as file:
        file.write(bytes((tmp_path / "frames.bin").stat().st_size))
    simulation.revise(SETUP)
    assert run(simulation, changed)[0] == fresh(SETUP, changed)


@pytest.mark.parametrize(("setup", "pulls"), [(setup_of(box(1, (0, 0, 51))), PULLS), (SETUP, [-2.0] * 20)])
def test_the_checkpoint_of_another_shot_is_not_used(tmp_path, setup, pulls):
    interrupted(tmp_path)
    assert run(Simulation(setup, folder=tmp_path), pulls) == (fresh(setup, pulls), 20)


def test_the_cache_stays_under_its_cap_and_gives_back_everything():
    cache, entries = Cache(cap=2500), {}
    for index in range(30):
        entries.pop(index - 5 if index % 2 else -1, None)
        entries[index] = cache.put({"cloth": {"positions/0": np.full(100 + index, index, float)}, "vehicle": {}})
        assert cache.bytes_in_memory <= 2500
    for index, entry in entries.items():
        assert cache.get(entry)["cloth"]["positions/0"].tolist() == [index] * (100 + index)
        assert cache.get(entry)["vehicle"] == {}

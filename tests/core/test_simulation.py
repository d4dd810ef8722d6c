"""The cache and checkpoints, with a falling point for a domain."""

from dataclasses import dataclass

import numpy as np
import pytest
from flotsam.core.compute import threads
from flotsam.core.compute.background import in_background
from flotsam.core.domain import Inputs
from flotsam.core.errors import FlotsamError
from flotsam.core.world.cache import FrameCache
from flotsam.core.world.setup import Setup
from flotsam.core.world.simulation import Simulation


@dataclass(frozen=True)
class Point:
    height: float = 0.0

    def start(self, surroundings):
        return Falling(np.array([self.height, 0.0]))


class Falling:
    steps = 0

    def __init__(self, state):
        self.state = state

    def step(self, span):
        Falling.steps += 1
        self.state[1] += (span.before.gravity[2] + span.after.gravity[2]) / 2 * span.duration
        self.state[0] += self.state[1] * span.duration

    def output(self):
        return self.save()

    def save(self):
        return {"state": self.state.copy()}

    def load(self, state):
        self.state = state["state"]

    def warnings(self):
        return []


SETUP = Setup({"rigid": Point()}, first_frame=101)
PULLS = [-1.0 - frame for frame in range(10)]


def run(simulation, pulls):
    """The frames, and how many steps they took."""
    Falling.steps = 0
    while simulation.confirmed < len(pulls):
        simulation.feed(Inputs(gravity=np.array([0, 0, pulls[simulation.confirmed]])))
    return [simulation.frames[index]["rigid"]["state"].tolist() for index in range(len(pulls))], Falling.steps


def test_unchanged_inputs_are_not_simulated_again():
    simulation = Simulation(SETUP)
    run(simulation, PULLS[:6])
    simulation.doubt()
    assert run(simulation, PULLS) == (run(Simulation(SETUP), PULLS)[0], 4)


def test_a_changed_input_changes_all_that_follows():
    simulation, changed = Simulation(SETUP), [*PULLS[:3], 5.0, *PULLS[4:]]
    run(simulation, PULLS)
    simulation.doubt()
    assert run(simulation, changed) == run(Simulation(SETUP), changed)


def test_a_divergence_names_the_frame_and_keeps_the_frames_before_it():
    simulation, broken = Simulation(SETUP), [*PULLS[:4], np.inf]
    for steps in (4, 0):
        with pytest.raises(FlotsamError, match="unstable at frame 105"):
            run(simulation, broken)
        assert (len(simulation.frames), Falling.steps) == (4, steps)
    assert run(simulation, PULLS)[0] == run(Simulation(SETUP), PULLS)[0]


@pytest.mark.parametrize("next_pull", [-1.0, 5.0], ids=["as assumed", "changed"])
def test_looking_ahead_changes_no_frame(next_pull):
    simulation, pulls = Simulation(SETUP), [-1.0, -1.0, -1.0, next_pull, -2.0]
    run(simulation, pulls[:3])
    with threads.limited_to(2):
        assert simulation.look_ahead(Inputs(gravity=np.array([0, 0, -1.0])))
    assert in_background(lambda: simulation.world.frames_stepped).result() == 3
    assert (simulation.confirmed, len(simulation.frames)) == (3, 3)
    assert run(simulation, pulls)[0] == run(Simulation(SETUP), pulls)[0]


def test_a_failure_ahead_is_raised_only_at_its_own_frame():
    simulation = Simulation(SETUP)
    run(simulation, [np.inf])
    with threads.limited_to(2):
        assert simulation.look_ahead(Inputs(gravity=np.array([0, 0, np.inf])))
    assert simulation.warnings() == []
    with pytest.raises(FlotsamError, match="unstable at frame 102"):
        run(simulation, [np.inf] * 2)


def interrupted(folder):
    simulation = Simulation(SETUP, folder=folder)
    run(simulation, PULLS[:6])
    simulation.write_checkpoint()
    run(simulation, PULLS[:8])
    simulation.frames.close()


def test_a_checkpoint_resumes_with_the_same_bits(tmp_path):
    interrupted(tmp_path)
    assert run(Simulation(SETUP, folder=tmp_path), PULLS) == (run(Simulation(SETUP), PULLS)[0], 4)


@pytest.mark.parametrize("name", ["frames.bin", "checkpoint.npz"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-40], lambda data: data[:300] + b"\x7f" * 900 + data[1200:], lambda _: b""]
)
def test_a_damaged_checkpoint_is_simulated_again(tmp_path, name, damage):
    interrupted(tmp_path)
    (tmp_path / name).write_bytes(damage((tmp_path / name).read_bytes()))
    assert run(Simulation(SETUP, folder=tmp_path), PULLS) == run(Simulation(SETUP), PULLS)


@pytest.mark.parametrize(("setup", "pulls"), [(Setup({"rigid": Point(1.0)}), PULLS), (SETUP, [-1.0] * 10)])
def test_the_checkpoint_of_another_shot_is_not_used(tmp_path, setup, pulls):
    interrupted(tmp_path)
    assert run(Simulation(setup, folder=tmp_path), pulls) == run(Simulation(setup), pulls)


def test_the_cache_stays_under_its_cap_and_gives_back_every_frame():
    cache = FrameCache(cap=2500)
    for index in [*range(20), *range(100, 110)]:
        cache.truncate(12 if index == 100 else 99)
        cache.append({"cloth": {"positions/0": np.full(100, index, float)}, "vehicle": {}})
        assert cache.bytes_in_memory <= 2500
    assert [cache[index]["cloth"]["positions/0"][-1] for index in range(len(cache))] == [*range(12), *range(100, 110)]
    assert cache[0]["vehicle"] == {}

"""Steel that bends and holds, wood's grain, and cracks that are pressed shut."""

from dataclasses import replace

import numpy as np
import pytest
from destruction_scenes import actor_sizes, health, positions, run, with_breakable, world_of
from flotsam.core.compute import threads
from flotsam.core.destruction.settings import PRESETS, Material
from flotsam.core.destruction.setup import Impact
from flotsam.core.domain import Inputs
from flotsam.core.events import BREAK
from flotsam.testbeds.destruction import block, block_structure


def cantilever(material, length=4.4, others=(), **options):
    """0.2 m square and 10 m up. Of concrete, its root bears 6.8 MPa."""
    counts = round(length / 0.2), 1, 1
    return block_structure((length, 0.2, 0.2), counts, (0, -0.1, 10), 0, material, others=others, **options)


@pytest.mark.parametrize("fps", [24, 60])
@pytest.mark.parametrize(("steel", "lowest"), [(0, (0, 0.5)), (0.001, (5.5, 6.5)), (0.02, (10.09, 10.11))])
def test_a_beam_snaps_hangs_or_holds_by_its_steel(steel, lowest, fps):
    world = world_of(cantilever(Material(reinforcement=steel)), fps)
    run(world, 5)
    assert lowest[0] < positions(world)[:, 2].min() < lowest[1]
    assert world.frame["destruction"]["bars"].any() == (steel == 0.001)


def test_bars_part_under_more_than_they_bear():
    """The beam weighs 4.1 kN, and its steel bears 2 kN."""
    world = world_of(cantilever(Material(reinforcement=1e-4)))
    run(world, 4)
    assert positions(world)[5:, 2].max() < 1


def test_steel_bends_under_a_blow_and_stays_bent():
    """The hinges' plastic moment is f b h² / 4, and turning them takes the energy that the blow leaves in the beam."""
    weight = block("Weight", 0.5, (1.75, 0, 10.5), density=8000, velocity=(0, 0, -8))
    world = world_of(
        block_structure((2, 0.05, 0.05), (10, 1, 1), (0, -0.025, 10.15), 0, PRESETS["STEEL"], others=[weight])
    )
    run(world, 3)
    bent = positions(world)[:10]
    run(world, 1)
    assert positions(world)[:10] == pytest.approx(bent, abs=1e-4)
    angle = np.arctan2(10.175 - bent[:, 2], bent[:, 0])
    assert np.ptp(angle) < 0.01  # one hinge, at the root
    # The weight slides off at tan θ = μ or later, with at most its kinetic energy and its fall spent on the hinge.
    work, energy = 355e6 * 0.05**3 / 4 * angle[-1], 1000 * (8**2 / 2 + 9.81 * 1.75 * np.tan(angle[-1]))
    assert angle[-1] > np.arctan(0.5) and work < energy
    assert np.linalg.norm(np.diff(bent, axis=0), axis=1).max() < 0.22


def test_a_hanging_beam_falls_asleep_and_resumes_with_the_same_bits():
    domains = cantilever(Material(reinforcement=0.001))
    with threads.limited_to(1):
        first = world_of(domains)
        run(first, 1)
        state = first.save()
        run(first, 1)
    second = world_of(domains)
    second.load(state, 24, Inputs())
    with threads.limited_to(3):
        run(second, 1)
    assert (positions(first) == positions(second)).all()
    run(first, 20)
    assert not first.domains["rigid"].bodies.awake.any()


@pytest.mark.parametrize(("damage", "hangs"), [(1.5, True), (2.5, False)])
def test_a_blast_cuts_steel_only_with_damage_to_spare(damage, hangs):
    blast = Impact("Impact", 0.0, (1.0, 0, 10.1), damage, 0.01, 0.01, 1.0, 0.0)
    world = world_of(cantilever(Material(reinforcement=0.01), 2, impacts=[blast]))
    run(world, 2)
    assert (positions(world)[-1, 2] > 9) == hangs


@pytest.mark.parametrize(("grain", "holds"), [((1, 0, 0), True), ((0, 0, 1), False)])
def test_wood_is_strong_along_its_grain(grain, holds):
    """The root bears 8.1 MPa: wood has 40 along its grain, and 3.2 across it."""
    world = world_of(with_breakable(cantilever(PRESETS["WOOD"], 10), grain=grain))
    assert (BREAK not in run(world, 0.5).kind) == holds


def test_a_crack_that_is_pressed_shut_carries_load():
    """The middle one of three columns is cracked through, and still takes its share of the lintel."""
    domains = block_structure((3, 1, 4), (3, 1, 4))
    whole = world_of(domains).domains["destruction"].stress.pressure.max()
    bonds = domains["destruction"].bonds
    is_cracked = np.isclose(bonds.centroids, (1.5, 0.5, 1)).all(axis=1)
    cracked = replace(domains["destruction"], bonds=replace(bonds, strengths=np.where(is_cracked, 0.0, 1.0)))
    world = world_of({**domains, "destruction": cracked})
    assert (health(world) == 0).sum() == 1 and len(actor_sizes(world)) == 1
    assert world.domains["destruction"].stress.pressure.max() == pytest.approx(whole, rel=0.01)


def test_scatter_only_strengthens_and_follows_its_seed():
    limits = [
        world_of(with_breakable(cantilever(Material()), **scatter)).domains["destruction"].graph.limits[:, 1] / 4e6
        for scatter in ({}, {"scatter": 0.5}, {"scatter": 0.5}, {"scatter": 0.5, "seed": 1})
    ]
    assert (limits[0] == 1).all() and (limits[1] == limits[2]).all() and (limits[1] != limits[3]).all()
    assert 1 <= limits[1].min() < 1.1 and 1.4 < limits[1].max() <= 1.5

"""Integration, batching and strands, apart from any cloth."""

import numpy as np
import pytest
from cloth_scenes import irregular, run_net
from flotsam.core.compute.jit import kernel
from flotsam.core.compute.vec import vec3
from flotsam.core.deformable.batching import compact_patches, make_batches, there_and_back
from flotsam.core.deformable.constraints.springs import apply_springs, make_springs
from flotsam.core.deformable.constraints.strands import make_strands, solve_strands
from flotsam.core.deformable.constraints.tracing import trace_paths
from flotsam.core.deformable.particles import derive_velocity, drift, make_particles
from flotsam.core.geometry.geodesic import geodesic_distances
from flotsam.core.geometry.surface import norms, unit


@kernel
def _spring_substep(particles, springs, h):
    drift(particles, h, vec3(0.0, 0.0, -9.81), 0.0)
    apply_springs(particles, springs, h)
    derive_velocity(particles, h)


@kernel
def _solve_once(rows, strands, h):
    solve_strands(rows, strands, h)


def _paths(points, ends):
    outward = unit(points[ends[:, ::-1].ravel()] - points[ends.ravel()])
    return trace_paths(ends, np.zeros(len(ends), int), outward, np.zeros(len(ends), bool))


def test_verlet_agrees_with_semi_implicit_euler():
    h, stiffness, start = 0.002, 300.0, np.array([1.1, 0.0, 0.0])

    def acceleration(x):
        return (0, 0, -9.81) - stiffness * (x - unit(x))

    particles = make_particles(np.array([(0, 0, 0), start]), np.array([0, 1]))
    springs = make_springs(np.array([[0, 1]]), np.ones(1), np.full(1, stiffness), np.zeros(1), np.zeros(2, int))
    verlet, before, euler, velocity = start, start, start, np.zeros(3)
    for _ in range(500):
        _spring_substep(particles, springs, h)
        verlet, before = 2 * verlet - before + acceleration(verlet) * h * h, verlet
        velocity = velocity + acceleration(euler) * h
        euler = euler + velocity * h
    assert norms(verlet - start) > 1
    assert np.allclose(verlet, euler, atol=1e-9)
    assert np.allclose(particles.rows[1, :3], verlet, atol=1e-3)


def test_a_tied_particle_moves_on_its_circle():
    path = run_net([(0, 0, 0), (1, 0, 0)], [0, 1], h=0.001, steps=1000, velocity=(0, 2, 0))[:, 1]
    assert np.allclose(norms(path), 1, atol=1e-6)
    assert np.abs(np.sum(np.diff(path, axis=0) / 0.001 * path[1:], axis=1)).max() < 0.005  # J·v = 0


def test_batches_hold_every_constraint_once_and_never_collide():
    points, triangles = irregular(45, 1.0)
    batches, chosen = make_batches(triangles, compact_patches(points))
    assert sorted(number for lanes in chosen for number in set(lanes)) == list(range(len(triangles)))
    assert all(
        len(np.unique(rows)) == 3 * len(set(lanes)) for rows, lanes in zip(batches.particles, chosen, strict=True)
    )
    touched = [np.unique(part) for part in np.split(batches.particles, batches.patch_starts[1:-1])]
    assert len(touched) > len(batches.phase_starts) - 1 > 1
    for first, last in zip(batches.phase_starts, batches.phase_starts[1:], strict=False):
        assert np.bincount(np.concatenate(touched[first:last])).max() == 1


def test_batches_up_to_the_end_of_a_colour_share_no_particle_in_either_direction():
    points, triangles = irregular(45, 1.0)
    batches, _ = make_batches(triangles, compact_patches(points))
    both = there_and_back(batches)
    assert len(np.unique(both.colour_ends)) == 2 * len(np.unique(batches.colour_ends)) < len(both.particles)
    for first, end in enumerate(both.colour_ends):
        assert np.bincount(np.concatenate([np.unique(batch) for batch in both.particles[first:end]])).max() == 1


def test_one_pass_pulls_a_long_strand_back_to_length_and_keeps_its_momentum():
    points, ends = np.outer(np.arange(200) * 1.02, (0.006, 0.008, 0)), np.c_[:199, 1:200]
    masses = np.random.default_rng(0).uniform(0.5, 2, 200)
    rows, nothing = make_particles(points, 1 / masses).rows, np.zeros(199)
    _solve_once(rows, make_strands(ends, nothing + 0.01, nothing, nothing, nothing, _paths(points, ends)), 0.01)
    assert np.abs(norms(np.diff(rows[:200, :3], axis=0)) / 0.01 - 1).max() < 0.005
    assert np.allclose(masses @ rows[:200, :3], masses @ points, atol=1e-3)


def test_the_cut_in_a_ring_is_spliced():
    angle = np.arange(40) * np.pi / 20
    ends = np.c_[:40, np.roll(np.arange(40), -1)]
    paths = _paths(np.c_[np.cos(angle), np.sin(angle), 0 * angle], ends)
    ring, splice = np.split(paths.entries >> 1, paths.starts[1:-1])
    assert len(set(ring)) == len(ring) == 39
    assert splice[len(splice) // 2] not in ring and len(splice) > 10


def test_geodesics_cut_across_triangles_and_go_round_holes():
    points, triangles = irregular(41, 2.0)

    def from_corner(triangles):
        sides = norms(points[triangles] - points[np.roll(triangles, -1, axis=1)])
        return geodesic_distances(triangles, sides, np.array([0]), len(points))[0]

    assert np.allclose(from_corner(triangles), norms(points - points[0]), rtol=0.01)
    around = from_corner(triangles[~(np.abs(points[triangles].mean(axis=1)) < 0.5).all(axis=1)])
    assert around[-1] == pytest.approx(2 * np.hypot(0.5, 1.5), rel=0.03)

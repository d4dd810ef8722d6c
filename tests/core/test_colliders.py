"""Colliders between two frames."""

import numpy as np
import pytest
from flotsam.core.compute.jit import kernel
from flotsam.core.compute.vec import store3
from flotsam.core.geometry.box import box_mesh
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.colliders import Colliders, vertex_at
from flotsam.core.scene.trajectory import Cut, Trajectory, screw
from scipy.spatial.transform import Rotation

POINTS, TRIANGLES = box_mesh((2, 1, 0.5))
PIVOT = np.array([3.0, -2.0, 0.5])


@kernel
def _sample(mesh, fraction, out):
    for vertex in range(len(mesh.start)):
        store3(out, (0, vertex), vertex_at(mesh, vertex, fraction))
        store3(out, (1, vertex), vertex_at(mesh, vertex, fraction + 1e-6))


def sampled(colliders, fraction):
    """Places and velocities, in a frame of 0.1 s."""
    out = np.empty((2, len(colliders.mesh.start), 3))
    _sample(colliders.mesh, fraction, out)
    out[1] = (out[1] - out[0]) / (1e-6 * 0.1)
    return out


def hinged(angle, scale=1.0):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec((0, 0, angle)).as_matrix() * scale
    matrix[:3, 3] = PIVOT - matrix[:3, :3] @ PIVOT
    return matrix


@pytest.mark.parametrize("samples", [1, 3])
def test_a_rigid_collider_goes_round_its_pivot(samples):
    still, door = (
        Collider("Still", POINTS + 9, TRIANGLES),
        Collider("Door", POINTS, TRIANGLES, moves=True, is_rigid=True),
    )
    colliders, angles = Colliders([door, still]), 2.0 * np.arange(1, samples + 1) / samples
    colliders.advance([Trajectory.to(np.eye(4))], [Trajectory(np.array([hinged(each) for each in angles]))], 0.1)
    places, velocities = sampled(colliders, 0.37)
    arms = Rotation.from_rotvec((0, 0, 0.74)).apply(POINTS - PIVOT)
    assert places == pytest.approx(np.concatenate([POINTS + 9, PIVOT + arms]), abs=5 / 20_000)
    assert velocities[8:] == pytest.approx(np.cross((0, 0, 20), arms), abs=100 * 0.01)  # a chord's own direction
    assert not velocities[:8].any()
    assert colliders.mesh.tracks["turn"] == pytest.approx([0, 2])
    assert ((colliders.boxes[1, 0] <= places[8:]) & (places[8:] <= colliders.boxes[1, 1])).all()


def test_a_screw_ends_where_it_should_when_the_scale_changes():
    first, second = hinged(0.3, 0.5)[None], hinged(1.5, 2.0)[None]
    assert screw(first, second, np.array([0.0, 1.0]))[0] == pytest.approx(np.concatenate([first, second]))


def test_a_deforming_collider_passes_through_its_samples():
    colliders = Colliders([Collider("Still", POINTS, TRIANGLES), Collider("Skin", POINTS, TRIANGLES, moves=True)])
    colliders.advance([Trajectory.to(POINTS)], [Trajectory(np.array([2 * POINTS, POINTS]))], 0.1)
    assert sampled(colliders, 0.5)[0, 8:] == pytest.approx(2 * POINTS)
    assert sampled(colliders, 0.75)[1, 8:] == pytest.approx(-20 * POINTS)


def test_a_cut_stirs_both_places_and_nothing_between():
    colliders = Colliders([Collider("Crate", POINTS, TRIANGLES, moves=True)])
    colliders.advance([Trajectory.to(POINTS)], [Trajectory((POINTS + 50)[None], Cut(POINTS + 50, np.eye(4)))], 0.1)
    assert sorted(colliders.stirred.mean(axis=(1, 2))) == pytest.approx([0, 50])
    assert not sampled(colliders, 0.5)[1].any()


def test_a_triangle_keeps_its_key_when_other_colliders_come_and_go():
    first, second, third = (Collider("Prop", POINTS, TRIANGLES, uid=uid) for uid in (1, 2, 3))
    keys = Colliders([first, third, third]).keys_of(np.array([3, 14, 30]))
    assert Colliders([second, second, third, third]).triangles_of(keys).tolist() == [-1, 26, 42]

"""Joints against known motion, at any ratio of masses."""

from dataclasses import replace

import numpy as np
import pytest
from flotsam.core.domain import Inputs
from flotsam.core.errors import FlotsamError
from flotsam.core.rigid.joints.setup import FREE_AXIS, Axis, End, Joint
from flotsam.core.rigid.setup import RigidInputs
from flotsam.core.scene.collider import Collider
from flotsam.core.scene.trajectory import Cut, Trajectory
from rigid_scenes import WEIGHTLESS, ball, box, box_mesh, floor, momenta, period, play, start, turn
from scipy.spatial.transform import Rotation

G = 9.81
ALONG_Y = tuple(turn(-np.pi / 2, 0, 0))


def join(kind, first, second, at, orientation=(1, 0, 0, 0), **settings):
    ends = (each if isinstance(each, End) else End(-1 if each is None else each) for each in (first, second))
    return Joint("joint", kind, *ends, tuple(map(float, at)), orientation, **settings)


def jointed(pieces, joints, colliders=(), inputs=None, **settings):
    pieces = [replace(each, uid=10 + number, air_drag=0) for number, each in enumerate(pieces)]
    joints = tuple(replace(each, uid=1000 + number) for number, each in enumerate(joints))
    return start(pieces, colliders, inputs, joints=joints, **settings)


def chain(kind="BALL", links=20, weight=1000.0, rope=0.04, **settings):
    """Level along -X from the origin, of 1 kg links."""
    pieces = [box((0.16, 0.03, 0.03), (-0.1 - 0.2 * k, 0, 0), mass=1.0) for k in range(links)]
    pieces.append(ball(0.3, (-0.2 * links - 0.35, 0, 0), mass=weight))
    joints = [join(kind, k - 1 if k else None, k, (-0.2 * k, 0, 0), ALONG_Y, **settings) for k in range(links + 1)]
    if kind == "ROPE":
        joints = [
            replace(each, position=(min(rope / 2 - 0.2 * k, 0), 0, 0), far_end=(-rope / 2 - 0.2 * k, 0, 0))
            for k, each in enumerate(joints)
        ]
    return pieces, joints


def energy(world, gravity=G):
    bodies = world.domains["rigid"].bodies
    own = np.linalg.solve(bodies.inverse_inertia, bodies.spin[:, :, None])[:, :, 0]
    return (
        bodies.mass @ (0.5 * (bodies.velocity**2).sum(1) + gravity * bodies.centre[:, 2])
        + 0.5 * (own * bodies.spin).sum()
    )


def angles(world, frames, **settings):
    """About Z, of the first piece, counting whole turns."""
    w, _, _, z = play(world, frames, key="orientation", **settings)[:, 0].T
    return np.unwrap(2 * np.arctan2(z, w))


@pytest.mark.parametrize("fps", [24, 60])
def test_a_hinged_rod_has_its_period_and_keeps_its_swing(fps):
    rod = box((0.01, 0.01, 1), (-0.5 * np.sin(0.05), 0, -0.5 * np.cos(0.05)), orientation=turn(0, 0.05, 0))
    x = play(jointed([rod], [join("HINGE", None, 0, (0, 0, 0), ALONG_Y)], fps=fps), 8 * fps)[:, 0, 0]
    assert period(x, fps) == pytest.approx(2 * np.pi * np.sqrt(2 / (3 * G)), rel=0.002)
    assert np.abs(x[-2 * fps :]).max() == pytest.approx(abs(x[0]), rel=0.01)


@pytest.mark.parametrize("kind", ["BALL", "HINGE", "ROPE"])
@pytest.mark.parametrize("weight", [1e3, 1e5])
def test_a_light_chain_holds_a_heavy_ball_and_swings_it_up_again(kind, weight):
    track = play(jointed(*chain(kind, weight=weight)), 72)[:, -1]
    assert np.linalg.norm(track, axis=1).max() < 4.35 * 1.005
    assert -0.05 * 4.35 < track[track[:, 0] > 0, 2].max() < 0.01


def test_a_chain_that_snaps_taut_holds_and_gains_no_energy():
    pieces, joints = chain()
    pieces[-1] = replace(pieces[-1], velocity=(6, 1, 3))
    world = jointed(pieces, joints)
    before, longest = energy(world), 0
    for _ in range(96):
        longest = max(longest, np.linalg.norm(world.step()["rigid"]["position"][-1]))
        assert energy(world) < before + 0.01 * 1000 * G * 4.35
    assert longest < 4.35 * 1.01


@pytest.mark.parametrize("velocity", [(6, 1, 3), (0, 8, -8)])
@pytest.mark.parametrize(
    ("kind", "weight", "rope"), [("ROPE", 1e2, 0.04), ("ROPE", 1e3, 0.01), ("ROPE", 1e4, 0.04), ("BALL", 1e5, 0)]
)
def test_a_jerk_neither_stretches_a_chain_of_light_links_nor_adds_energy(kind, weight, rope, velocity):
    pieces, joints = chain(kind, weight=weight, rope=rope)
    pieces[-1] = replace(pieces[-1], velocity=velocity)
    world = jointed(pieces, joints)
    before = energy(world)
    for _ in range(72):
        assert np.linalg.norm(world.step()["rigid"]["position"][-1]) < 4.35 * 1.01
        assert energy(world) < before + 0.01 * weight * G * 4.35


@pytest.mark.parametrize(("links", "rope", "velocity"), [(5, 0.012, (0, 7, 0)), (14, 0.008, (7, 2, -2))])
def test_a_load_that_outruns_its_short_ropes_is_not_sped_up(links, rope, velocity):
    """In one substep it goes farther than a rope is long: across it, or past its other end."""
    pieces, joints = chain("ROPE", links, 2000.0, rope)
    pieces[-1] = replace(pieces[-1], velocity=velocity)
    world = jointed(pieces, joints, inputs=WEIGHTLESS)
    before = energy(world, 0)
    play(world, 2)
    assert energy(world, 0) < 1.01 * before


@pytest.mark.parametrize(("kind", "wobble"), [("BALL", 3), ("ROPE", 0)])
@pytest.mark.parametrize("is_anchored", [False, True])
def test_a_whirled_chain_keeps_its_angular_momentum(kind, wobble, is_anchored):
    """The method itself loses (h ω)⁴ / 4 in a substep, which is 0.5% here."""
    pieces, joints = chain(kind, links=6, weight=100.0)
    if not is_anchored:
        pieces.append(ball(0.3, (0.35, 0, 0), mass=100.0))
        joints[0] = replace(joints[0], first=End(7))
    axis, spin = np.array((0 if is_anchored else -0.6, 0, 0)), np.array((0, 0, 20.0))
    pieces = [replace(each, velocity=np.cross(spin, each.position - axis), spin=spin) for each in pieces]
    pieces[6] = replace(pieces[6], spin=spin + (0, wobble, -wobble))
    world = jointed(pieces, joints, inputs=WEIGHTLESS)
    before = momenta(world)[3:]
    play(world, 72)
    assert momenta(world)[3:] == pytest.approx(before, abs=0.01 * before[2])


def test_a_closed_loop_holds_a_heavy_load():
    """Two ropes of ten links, in a V."""
    way = np.array([np.sqrt(0.5), 0, np.sqrt(0.5)])
    pieces, joints = [ball(0.05, (0, 0, 0), mass=1000.0)], []
    for side in (-1, 1):
        along = way * (side, 1, 1)
        for k in range(10):
            pieces.append(
                box((0.16, 0.03, 0.03), along * (0.2 * k + 0.2), orientation=turn(0, -side * np.pi / 4, 0), mass=1.0)
            )
            joints.append(join("HINGE", len(pieces) - 2 if k else 0, len(pieces) - 1, along * (0.2 * k + 0.1), ALONG_Y))
        joints.append(join("HINGE", None, len(pieces) - 1, along * 2.1, ALONG_Y))
    assert np.abs(play(jointed(pieces, joints), 72)[:, 0]).max() < 0.005


def test_a_slider_runs_down_its_rail_to_its_limit():
    rail = join("SLIDER", None, 0, (0, 0, 0), tuple(turn(0, np.pi / 3, 0)), use_limits=True, lower=-3, upper=0)
    travel = np.linalg.norm(play(jointed([box(0.3, (0, 0, 0))], [rail]), 48)[:, 0], axis=1)
    assert travel[24] == pytest.approx(0.25 * G, rel=0.01)
    assert travel[30:] == pytest.approx(3, abs=1e-3)


@pytest.mark.parametrize("kind", ["SPRING", "SLIDER"])
def test_a_spring_sags_and_swings_as_hooke_says(kind):
    spring = join(kind, None, 0, (0, 0, 2), stiffness=400)
    z = play(jointed([box(0.2, (0, 0, 0), mass=4.0)], [spring], fps=60), 300)[:, 0, 2] + 4 * G / 400
    assert period(z, 60) == pytest.approx(2 * np.pi / 10, rel=0.005)
    assert np.abs(z[-60:]).max() == pytest.approx(4 * G / 400, rel=0.02)


def test_a_very_stiff_spring_is_calm():
    spring = join("SPRING", None, 0, (0, 0, 2), stiffness=1e12)
    assert np.abs(play(jointed([box(0.2, (0, 0, 0))], [spring]), 24)).max() < 1e-5


def test_a_slack_rope_lets_its_load_fall_and_then_stops_it_dead():
    z = play(jointed([box(0.2, (0, 0, 0))], [join("ROPE", None, 0, (0, 0, 1), slack=2)]), 48)[:, 0, 2]
    assert z[12] == pytest.approx(-G / 8, rel=0.01)
    assert z[18:] == pytest.approx(-2, abs=1e-3)


@pytest.mark.parametrize(("speed", "strength", "rise"), [(-0.5, 5000, 1), (0.5, 5000, -1), (-0.5, 900, 0)])
def test_a_winch_winds_at_its_speed_or_stalls(speed, strength, rise):
    winch = join("ROPE", None, 0, (0, 0, 3), use_motor=True, motor_speed=speed, motor_strength=strength)
    assert play(jointed([box(0.2, (0, 0, 0), mass=100.0)], [winch]), 48)[-1, 0, 2] == pytest.approx(rise, abs=0.02)


def test_a_motor_gives_no_more_than_its_torque_and_counts_whole_turns():
    disc = box((1, 1, 0.1), (0, 0, 0), mass=60.0)  # 10 kg m²
    motor = join("HINGE", None, 0, (0, 0, 0), use_motor=True, motor_speed=4, motor_strength=40)
    turned = angles(jointed([disc], [replace(motor, use_limits=True, upper=10)]), 96)
    assert turned[[24, 48]] == pytest.approx([2, 6], rel=0.01)
    assert turned[76:] == pytest.approx(10, abs=1e-3)


def test_a_keyed_motor_wakes_what_it_drives():
    def inputs(frame):
        return Inputs(domains={"rigid": RigidInputs(motors={1000: (float(frame > 48), 1e4)})})

    world = jointed([box(0.5, (0, 0, 0))], [join("HINGE", None, 0, (0, 0, 0), use_motor=True)], inputs=inputs(0))
    angles(world, 48, inputs=inputs)
    assert world.is_asleep()
    assert angles(world, 48, inputs=inputs)[-1] == pytest.approx(47.5 / 24, rel=0.01)


def test_a_motor_against_a_wall_stalls_and_sleeps():
    wall = Collider("wall", box_mesh((0.2, 0.2, 2))[0] + (0.8, 0.4, 0), box_mesh(1)[1], uid=1)
    motor = join("HINGE", None, 0, (0, 0, 0), use_motor=True, motor_speed=2, motor_strength=1e5)
    world = jointed([box((1, 0.05, 1), (0.5, 0, 0))], [motor], [wall])
    turned = angles(world, 72)
    assert turned[24:] == pytest.approx(np.arctan2(0.3, 0.9) - np.arcsin(0.025 / np.hypot(0.3, 0.9)), abs=0.005)
    assert world.is_asleep()


def test_an_unbalanced_rotor_keeps_its_speed():
    rod = box((1, 0.05, 0.05), (0.2, 0, 0), orientation=turn(0, 0.7, 0), spin=(0, 0, 20), velocity=(0, 4, 0))
    world = jointed([rod], [join("HINGE", None, 0, (0, 0, 0))])
    play(world, 96)
    assert world.domains["rigid"].bodies.spin[0] == pytest.approx([0, 0, 20], abs=0.2)


def test_a_top_on_a_ball_joint_precesses():
    wheel = box((0.02, 0.4, 0.4), (0.1, 0, 0), mass=3.0, spin=(100, 0, 0))  # 0.08 kg m²
    track = play(jointed([wheel], [join("BALL", None, 0, (0, 0, 0))]), 48)[:, 0]
    assert np.arctan2(track[-1, 1], track[-1, 0]) == pytest.approx(2 * 3 * G * 0.1 / (0.08 * 100), rel=0.03)
    assert np.abs(track[:, 2]).max() < 0.1 * np.sin(np.radians(3))


def test_a_ball_joint_stays_in_its_cone_and_twist():
    limits = {"use_limits": True, "swing": 0.5, "lower": -0.2, "upper": 0.3}
    limb = box((0.1, 0.1, 1), (0, 0, 0.5), spin=(1, 2, 5), velocity=(1, -0.5, 0))
    turns = play(jointed([limb], [join("BALL", None, 0, (0, 0, 0), **limits)]), 72, key="orientation")[:, 0]
    swing, twist = 2 * np.arcsin(np.hypot(turns[:, 1], turns[:, 2])), 2 * np.arctan2(turns[:, 3], turns[:, 0])
    assert (swing.max(), twist.max()) == pytest.approx((0.5, 0.3), abs=0.005)
    assert twist.min() > -0.205


@pytest.mark.parametrize("axis", range(3))
def test_a_six_axis_joint_turns_without_end_about_any_one_axis(axis):
    axes = tuple(FREE_AXIS if k == 3 + axis else Axis() for k in range(6))
    world = jointed([box(0.3, (0, 0, 0), spin=(5, 5, 5))], [join("GENERIC", None, 0, (0, 0, 0), axes=axes)])
    play(world, 72)
    assert world.domains["rigid"].bodies.spin[0] == pytest.approx(5 * np.eye(3)[axis], abs=0.01)


@pytest.mark.parametrize(
    ("limits", "breaks"),
    [
        ({"break_force": 990}, False),
        ({"break_force": 970}, True),
        ({"break_torque": 500}, False),
        ({"break_torque": 480}, True),
    ],
)
def test_a_joint_breaks_at_its_force_or_torque(limits, breaks):
    world = jointed([box(0.4, (0.5, 0, 0), mass=100.0)], [join("FIXED", None, 0, (0, 0, 0), **limits)])
    assert (play(world, 24)[-1, 0, 2] < -1) == breaks == world.frame["rigid"]["joint_broken"][0]


def test_a_weak_joint_does_not_stop_a_cannonball():
    shot = ball(0.1, (-1, 0, 0), mass=50.0, velocity=(20, 0, 0))
    world = jointed(
        [box(0.2, (0, 0, 0), mass=1.0), shot], [join("FIXED", None, 0, (0, 0, 0), break_force=100)], inputs=WEIGHTLESS
    )
    play(world, 6)
    assert momenta(world)[0] == pytest.approx(1000, rel=0.01)


def test_an_overloaded_chain_breaks_in_one_place():
    world = jointed(*chain(break_force=15000))
    play(world, 48)
    assert world.frame["rigid"]["joint_broken"].sum() == 1


def test_newtons_cradle_hands_the_blow_on():
    balls = [
        ball(0.03, (0.06 * k - 0.002 * (k == 0), 0, 0), restitution=1, velocity=(k == 0, 0, 0), friction=0)
        for k in range(5)
    ]
    world = jointed(balls, [join("ROPE", None, k, (0.06 * k, 0, 1), collide=True) for k in range(5)])
    play(world, 2)
    assert world.domains["rigid"].bodies.velocity[:, 0] == pytest.approx([0, 0, 0, 0, 0.97], abs=0.03)


def hook_at(x, cut_from=None):
    matrix = np.eye(4)
    matrix[0, 3] = x
    return Inputs(colliders=(Trajectory(matrix[None], None if cut_from is None else Cut(matrix, matrix)),))


def test_a_joint_follows_its_collider_and_jumps_with_it():
    hook = Collider("hook", *box_mesh(0.1), moves=True, is_rigid=True, uid=1)
    world = jointed([box(0.2, (0, 0, -1))], [join("FIXED", End(collider=1), 0, (0, 0, 0))], [hook], hook_at(0))
    play(world, 24)
    assert world.step(hook_at(100, 0))["rigid"]["position"][0] == pytest.approx([100, 0, -1], abs=1e-4)
    assert np.abs(world.domains["rigid"].bodies.velocity).max() < 1e-3
    assert play(world, 24, lambda frame: hook_at(100 + 0.1 * (frame - 25)))[-1, 0] == pytest.approx(
        [102.4, 0, -1], abs=1e-3
    )


def test_contradicting_joints_are_calm():
    """A motor drives what a second joint holds, and a hook pulls at what the world holds."""
    hook = Collider("hook", *box_mesh(0.1), moves=True, is_rigid=True, uid=1)
    joints = [join("HINGE", None, 0, (0, 0, -1), use_motor=True, motor_speed=5, motor_strength=1e9)]
    joints += [join("FIXED", None, 0, (0.1, 0, -1)), join("BALL", End(collider=1), 0, (0, 0, -0.9))]
    track = play(jointed([box(0.2, (0, 0, -1))], joints, [hook], hook_at(0)), 48, lambda frame: hook_at(0.02 * frame))
    assert np.abs(np.diff(track, axis=0)).max() < 0.2
    assert np.abs(track - track[0]).max() < 1.5


def test_a_door_that_overlaps_the_floor_hangs_calmly():
    door = box((1, 0.05, 2), (0.5, 0, 0.95), mass=30.0, velocity=(0, 1, 0), spin=(0, 0, 2))
    world = jointed([door], [join("HINGE", None, 0, (0, 0, 1))], [floor()])
    assert play(world, 120)[:, 0, 2] == pytest.approx(0.95, abs=0.001)
    assert world.is_asleep()


def test_a_net_of_too_many_loops_is_refused():
    joints = [join("BALL", 0, 1, (0, 0, 0))] * 2010
    with pytest.raises(FlotsamError, match="closed loops"):
        jointed([box(0.2, (0, 0, 0)), box(0.2, (1, 0, 0))], joints)


def tangle(seed, count=12):
    """Bodies of 0.1 to 100 kg in a random tree of every kind of joint that stores no energy, with a loop or two."""
    rng = np.random.default_rng(seed)
    places = rng.permutation(np.indices((3, 3, 2)).reshape(3, -1).T)[:count] * 0.6 + (0, 0, 0.5)
    pieces = [
        box(
            rng.uniform(0.1, 0.33, 3),
            at,
            orientation=turn(*rng.normal(size=3)),
            mass=10 ** rng.uniform(-1, 2),
            velocity=rng.normal(size=3),
            spin=3 * rng.normal(size=3),
        )
        for at in places
    ]
    pairs = [(rng.integers(k), k) for k in range(1, count)] + [
        rng.choice(count, 2, replace=False) for _ in range(seed % 3)
    ]
    joints = [
        join(
            rng.choice(["FIXED", "BALL", "HINGE", "SLIDER", "ROPE"]),
            int(a),
            int(b),
            (places[a] + places[b]) / 2,
            tuple(Rotation.random(random_state=rng).as_quat()),
            use_limits=rng.random() < 0.6,
            lower=-0.3,
            upper=0.5,
        )
        for a, b in pairs
    ]
    return pieces, joints


@pytest.mark.parametrize("seed", range(12))
def test_a_tangle_in_space_keeps_its_momentum_and_gains_no_energy(seed):
    world = jointed(*tangle(seed), inputs=WEIGHTLESS)
    before, first = momenta(world), energy(world, 0)
    scale = np.sqrt(2 * first * world.domains["rigid"].bodies.mass.sum())
    for _ in range(48):
        world.step()
        assert energy(world, 0) < 1.01 * first
    assert momenta(world)[:3] == pytest.approx(before[:3], abs=1e-4 * scale)
    assert momenta(world)[3:] == pytest.approx(before[3:], abs=0.02 * scale)


@pytest.mark.parametrize("seed", range(12))
def test_a_tangle_on_the_floor_gains_no_energy(seed):
    world = jointed(*tangle(seed), [floor()])
    first = least = energy(world)
    for _ in range(96):
        world.step()
        assert energy(world) < least + 0.01 * first
        least = min(least, energy(world))


def test_another_mechanism_changes_no_bit_and_a_resume_repeats_them():
    pieces, joints = tangle(2)
    alone = play(jointed(pieces, joints, [floor()]), 24)
    far, more = chain(break_force=9000)
    far = [replace(each, position=np.add(each.position, (30, 0, 9))) for each in far]
    more = [replace(each, position=tuple(np.add(each.position, (30, 0, 9)))) for each in more]
    shifted = [replace(j, first=End(j.first.piece + len(far)), second=End(j.second.piece + len(far))) for j in joints]
    world, again = (jointed([*far, *pieces], [*more, *shifted], [floor()]) for _ in range(2))
    assert np.array_equal(play(world, 24)[:, len(far) :], alone)
    again.load(world.save(), 24, Inputs())
    assert np.array_equal(play(world, 12)[1:], play(again, 12)[1:])

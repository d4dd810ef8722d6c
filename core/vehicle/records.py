"""The tables that the kernels work on. Every field has eight bytes, so a table is saved as a plain array.

A wheel's spin is kept as its *rim speed* in m/s, and torques as forces at the rim, so wheels of any size mix.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ..compute.jit import inline
from ..compute.vec import Vec3, vec3
from ..ports.bodies import Contacts
from .settings import MAX_GEARS, TORQUE_POINTS

Record: TypeAlias = Any  # one row of a table
MOST_PRESSES = 4  # pieces that one wheel is reported to press on in a step

_REAL, _WHOLE, _VECTOR = np.float64, np.int64, (np.float64, 3)

CONTROLS = np.dtype(
    [(name, _REAL) for name in ("driver", "throttle", "brake", "handbrake", "steering", "speed", "gear")]
)

CAR = np.dtype(
    [
        ("piece", _WHOLE),
        ("first_wheel", _WHOLE),
        ("end_wheel", _WHOLE),
        ("forward", _VECTOR),  # in the rest frame
        ("left", _VECTOR),
        ("mass", _REAL),
        ("gravity_scale", _REAL),
        ("is_trailer", _WHOLE),
        ("leader", _WHOLE),  # the car whose brakes a trailer follows, or -1
        ("towed_mass", _REAL),
        ("drag", _REAL),  # N per (m/s)²
        ("side_drag", _REAL),  # likewise
        ("wind", _VECTOR),  # m/s
        ("dive", _REAL),  # kg m: times gravity, the torque that tips it in the air
        ("rolling_resistance", _REAL),
        ("wheelbase", _REAL),
        ("pace", _REAL),  # scales its times: √(wheelbase / USUAL_WHEELBASE)
        ("pivot", _REAL),  # m from the centre of mass forward to the line about which it turns: negative
        ("max_steering", _REAL),
        ("tipping", _REAL),  # the sideways acceleration, in g, that would roll it over
        ("friction", _REAL),
        ("cornering", _REAL),  # N/rad of one tyre
        ("uses_sphere", _WHOLE),
        ("brake_force", _REAL),  # N of all wheels at full pedal
        # Drivetrain
        ("torques", (_REAL, TORQUE_POINTS)),  # N m, evenly from standstill to `max_revs`
        ("peak_torque", _REAL),
        ("max_revs", _REAL),  # rad/s
        ("engine_inertia", _REAL),
        ("gearing", (_REAL, MAX_GEARS + 2)),  # engine rad per metre of rim, for reverse, neutral, first and so on
        ("top_gear", _WHOLE),
        ("automatic", _WHOLE),
        ("efficiency", _REAL),
        ("lock", _REAL),  # the force that the differential can pass across, as a multiple of the drive
        ("rim_mass", _REAL),  # kg: a wheel's inertia over its radius squared
        ("revs", _REAL),
        ("gear", _WHOLE),
        ("eagerness", _REAL),  # the recent peak of the throttle
        ("since_shift", _REAL),  # s
        ("clutch_impulse", _REAL),  # N m s taken from the engine in the last substep
        ("clutch_most", _REAL),  # the limits of `clutch_impulse` in this substep
        ("clutch_least", _REAL),
        # What the artist or the driver asks for
        ("throttle", _REAL),
        ("brake", _REAL),
        ("handbrake", _REAL),
        ("steering", _REAL),
        ("asked_gear", _WHOLE),
        # Driver
        ("daring", _REAL),
        ("grip", _REAL),  # the friction coefficient, averaged over its wheels and recent time
        ("spare_drive", _REAL),  # N at the rims, likewise, that would not spin a wheel
        ("spare_brake", _REAL),  # and the pedal that would not lock one
        ("effort", _REAL),  # m/s²: the integral term of the speed control
        ("trim", _REAL),  # rad: that of the steering
        ("first_waypoint", _WHOLE),
        ("waypoint_count", _WHOLE),
        ("closed", _WHOLE),
        ("spacing", _REAL),
        ("waypoint", _WHOLE),  # the one beside the centre of mass
        ("joined", _WHOLE),  # it has been on the path, so a distance from it counts as straying
        ("stray", _REAL),
        ("worst_stray", _REAL),
        ("speed", _REAL),
        ("air_time", _REAL),  # s since a wheel last touched anything
        ("ground_velocity", _VECTOR),  # under its wheels, when they last touched
        ("step", _REAL),  # s: the substep that its impulses are for
        ("memory", (_REAL, (2, 2))),  # of the conjugate gradients
    ]
)

WHEEL = np.dtype(
    [
        ("mount", _VECTOR),  # the modelled hub from the centre of mass: forward, left, up
        ("radius", _REAL),
        ("half_width", _REAL),
        ("ahead", _REAL),  # m from the pivot line if it steers, else 0
        ("aside", _REAL),  # m left of the car's middle
        ("opposite", _WHOLE),  # the wheel at the other end of its anti-roll bar
        ("preload", _REAL),  # N at the modelled height
        ("stiffness", _REAL),
        ("damping", _REAL),
        ("bar_stiffness", _REAL),
        ("highest", _REAL),  # limits of `lift`
        ("lowest", _REAL),
        ("rest_lift", _REAL),  # the lift at which the spring gives its preload
        ("drive_fraction", _REAL),
        ("brake_force", _REAL),  # N at full pedal
        ("handbrake_force", _REAL),
        # State
        ("lift", _REAL),
        ("steer", _REAL),
        ("spin", _REAL),
        ("rim_speed", _REAL),
        ("shear", (_REAL, 2)),  # m that the tread is dragged, along and across
        ("load", _REAL),  # N
        ("slip", _REAL),  # m/s
        ("slip_angle", _REAL),
        ("skid", _REAL),
        # Contact
        ("touches", _WHOLE),
        ("row", _WHOLE),  # of the chassis among the solver's bodies
        ("ground_row", _WHOLE),  # likewise, or 0 if the ground is not dynamic
        ("arm", _VECTOR),  # from each one's centre of mass to `point`
        ("ground_arm", _VECTOR),
        ("piece", _WHOLE),  # the rigid piece that it stands on, or -1
        ("on_collider", _WHOLE),
        ("point", _VECTOR),
        ("normal", _VECTOR),
        ("along", _VECTOR),
        ("across", _VECTOR),
        ("ground_velocity", _VECTOR),  # if it is not dynamic
        ("facing", _REAL),  # the cosine between the normal and the car's up
        ("run_in", _REAL),  # m/s along the normal at which its forward motion takes it into the ground
        ("grip", _REAL),  # the friction coefficient
        ("lean", (_REAL, 2)),  # the cosines between the car's up, and along and across
        ("inverse_mass", _VECTOR),  # 1/kg: the change of speed for an impulse along, across and normal
        ("relaxed", _REAL),  # the factor by which the shear relaxes in this substep
        ("lag", _REAL),  # s: τ
        ("spring_force", _REAL),
        # Impulses of the last substep, N s, from which the next one starts
        ("normal_impulse", _REAL),
        ("traction", (_REAL, 2)),
        ("braking", _REAL),
        ("balancing", _REAL),  # through the differential
        ("memory", (_REAL, (6, 2))),  # of the conjugate gradients
        # The last substep's contact point on both sides, and the travel expected between them: see `ground._drag_tread`
        ("is_anchored", _WHOLE),
        ("chassis_anchor", _VECTOR),  # from the centre of mass, in the rest frame
        ("ground_anchor", _VECTOR),  # in the rest frame of `piece`, or where a collider has taken it
        ("travel", (_REAL, 2)),
    ]
)

# What a wheel finds beneath it. The lift at which it touches is -inf if there is nothing.
PROBE = np.dtype([("lift", _REAL), ("grip", _REAL), ("point", _VECTOR), ("velocity", _VECTOR)])

WAYPOINT = np.dtype(
    [
        ("drawn", (_REAL, 2)),
        ("point", (_REAL, 2)),  # with corners rounded
        ("heading", _REAL),
        ("curvature", _REAL),  # 1/m; positive is left
        ("safe_radius_ahead", _REAL),  # m: the safe speed squared, over the allowed lateral acceleration
        ("safe_radius_behind", _REAL),  # the same when reversing
    ]
)


@inline
def get(field: np.ndarray) -> Vec3:
    return vec3(field[0], field[1], field[2])


@inline
def put(field: np.ndarray, vector: Vec3) -> None:
    field[0], field[1], field[2] = vector.x, vector.y, vector.z


class Fleet(NamedTuple):
    cars: np.ndarray  # of CAR
    wheels: np.ndarray  # of WHEEL
    waypoints: np.ndarray  # of WAYPOINT
    cars_before: np.ndarray  # as the step began
    wheels_before: np.ndarray
    first_car: np.ndarray  # (b,) int64, by the root of an island; -1 ends a list
    next_car: np.ndarray  # (cars,) int64
    gravity: np.ndarray  # (3,) m/s²
    controls: np.ndarray  # (2, cars) of CONTROLS, at both ends of the frame
    presses: Contacts  # MOST_PRESSES rows for each wheel
    press_counts: np.ndarray  # (wheels,) of those that the last solve filled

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
        ("drag", _REAL),  # N per (m/s)²
        ("side_drag", _REAL),  # likewise
        ("wind", _VECTOR),  # m/s
        ("dive", _REAL),  # kg m: times gravity, the torque that tips it in the air
        ("rolling_resistance", _REAL),
        ("wheelbase", _REAL),
        ("pace", _REAL),  # its times, as a multiple of those of a car of the usual size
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
        ("eagerness", _REAL),  # the most throttle of late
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
        ("grip", _REAL),  # the friction coefficient lately felt
        ("spare_drive", _REAL),  # N at the rims, likewise, that would not spin a wheel
        ("spare_brake", _REAL),  # and the pedal that would not lock one
        ("effort", _REAL),  # m/s² learnt to be missing from the driver's estimate
        ("trim", _REAL),  # rad of steering learnt likewise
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
        ("is_parked", _WHOLE),  # it slept in the last tick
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
        ("seat", _REAL),  # the lift at which the spring gives its preload
        ("drive_share", _REAL),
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
        ("ground", _WHOLE),  # its row in the movers
        ("piece", _WHOLE),  # the rigid piece that it stands on, or -1
        ("on_collider", _WHOLE),
        ("point", _VECTOR),
        ("normal", _VECTOR),
        ("along", _VECTOR),
        ("across", _VECTOR),
        ("ground_velocity", _VECTOR),  # as the tick began
        ("facing", _REAL),  # the cosine between the normal and the car's up
        ("run_in", _REAL),  # m/s along the normal at which its travel, and not its fall, takes it into the ground
        ("grip", _REAL),  # the friction coefficient
        ("mobility", _VECTOR),  # 1/kg: the change of speed for an impulse along, across and normal
        ("spring_force", _REAL),
        ("parked_lift", _REAL),  # at which it touched when the car fell asleep
        # Impulses of the last substep, N s, from which the next one starts
        ("push", _REAL),
        ("traction", (_REAL, 2)),
        ("braking", _REAL),
        ("balancing", _REAL),  # through the differential
        # What this tick was expected to do: see `tyres.reconcile`
        ("first_velocity", (_REAL, 2)),
        ("travel", (_REAL, 2)),
    ]
)

# A car's private copies of the bodies that it pushes during one tick. A body of -1 ends the list.
CHASSIS, IMMOVABLE = 0, 1
MOVER = np.dtype(
    [
        ("body", _WHOLE),
        ("centre", _VECTOR),
        ("velocity", _VECTOR),  # of the chassis; for ground, only what the wheels have added
        ("spin", _VECTOR),
        ("inverse_mass", _REAL),
        ("inverse_inertia", (_REAL, (3, 3))),
        ("share", _REAL),  # of a push that it keeps; the rest passes through to what it lies on
        ("impulse", _VECTOR),  # so far in this tick
        ("turning", _VECTOR),
    ]
)

WAYPOINT = np.dtype(
    [
        ("drawn", (_REAL, 2)),
        ("point", (_REAL, 2)),  # with corners rounded
        ("heading", _REAL),
        ("curvature", _REAL),  # 1/m; positive is left
        ("room_ahead", _REAL),  # m: the safe speed squared, over the acceleration dared
        ("room_behind", _REAL),  # the same when reversing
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
    movers: np.ndarray  # of MOVER: scratch for one car at a time
    responses: np.ndarray  # (wheels, 2): scratch for `tread_response`
    controls: np.ndarray  # (2, cars) of CONTROLS, at both ends of the frame
    presses: Contacts  # a row for each wheel and substep of the last tick in which it stood on a rigid piece

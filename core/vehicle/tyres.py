"""Tyres and brakes, as impulses inside a friction circle.

The tread is a damped spring that the ground drags aside and rolling relaxes:

    shear' = slip velocity − shear · |rim speed| / σ,    force = −(C / σ) (shear + τ shear')

Rolling steadily, the force is the cornering stiffness C times the slip angle. At rest nothing relaxes, so the tyre
holds its place on a slope.
"""

import math

from ..compute.jit import inline, routine
from ..compute.vec import dot
from ..rigid.constraints.scalar import SolverBodies
from .contact import contact_velocity, exchange
from .records import Record, get
from .tuning import LENGTHWISE_STIFFNESS, LOAD_SENSITIVITY, RELAXATION, SKID_FADE, SKID_SPEEDS, TREAD_DAMPING


@inline
def set_tread_response(wheel: Record, step: float) -> None:
    rate, lag = abs(wheel.rim_speed) / (RELAXATION * wheel.radius), TREAD_DAMPING * math.sqrt(wheel.radius)
    wheel.relaxed, wheel.lag = 1 + step * rate, lag / (1 + lag * rate)


@inline
def _stiffness(car: Record, wheel: Record) -> tuple[float, float]:
    """A tyre that is pressed harder is stiffer, though not in proportion."""
    pressed = min(max(wheel.load / wheel.preload, 0.1), 2.5)
    across = car.cornering * pressed / (1 + LOAD_SENSITIVITY * (pressed - 1)) / (RELAXATION * wheel.radius)
    return LENGTHWISE_STIFFNESS * across, across


@inline
def _ground_speeds(bodies: SolverBodies, wheel: Record) -> tuple[float, float]:
    velocity = contact_velocity(bodies, wheel)
    return dot(velocity, get(wheel.along)), dot(velocity, get(wheel.across))


@routine
def _within_circle(
    x: float, y: float, inverse_mass_x: float, inverse_mass_y: float, limit: float
) -> tuple[float, float]:
    """The impulse that cancels the slip (x, y) or, if that is past the limit, the one that opposes what remains."""
    if limit <= 0:
        return 0.0, 0.0
    sliding = 0.0  # the remaining slip for each unit of impulse
    along, across = -x / inverse_mass_x, -y / inverse_mass_y
    size = math.sqrt(along * along + across * across)
    for _ in range(3):  # Newton's method on 1 / size, which is nearly linear
        if size <= limit:
            return along, across
        slope = along * along / (inverse_mass_x + sliding) + across * across / (inverse_mass_y + sliding)
        sliding += (size / limit - 1) * size * size / slope
        along, across = -x / (inverse_mass_x + sliding), -y / (inverse_mass_y + sliding)
        size = math.sqrt(along * along + across * across)
    return along * limit / size, across * limit / size


@routine
def solve_tyre(bodies: SolverBodies, car: Record, wheel: Record, step: float) -> None:
    """Tyre and brake together: first as if the brake held the wheel still and, if it cannot, with it slipping."""
    brake_force = max(car.brake * wheel.brake_force, car.handbrake * wheel.handbrake_force)
    brake_limit = brake_force * step + car.rolling_resistance * wheel.normal_impulse
    rim_inverse_mass = 1 / car.rim_mass
    free_rim = wheel.rim_speed + (wheel.traction[0] - wheel.braking) * rim_inverse_mass
    along = across = 0.0
    braking = min(max(-free_rim * car.rim_mass, -brake_limit), brake_limit)
    if wheel.touches:
        relaxed, lag = wheel.relaxed, wheel.lag
        stiff_x, stiff_y = _stiffness(car, wheel)
        softness, memory = relaxed / (step * (step + lag)), (1 - lag * relaxed / (step + lag)) / step
        x, y = _ground_speeds(bodies, wheel)
        x += memory * wheel.shear[0] - wheel.inverse_mass[0] * wheel.traction[0]
        y += memory * wheel.shear[1] - wheel.inverse_mass[1] * wheel.traction[1]
        inverse_mass_x = wheel.inverse_mass[0] + softness / stiff_x
        inverse_mass_y = wheel.inverse_mass[1] + softness / stiff_y
        limit = wheel.grip * wheel.normal_impulse

        along, across = _within_circle(x, y, inverse_mass_x, inverse_mass_y, limit)
        braking = along - free_rim * car.rim_mass
        if abs(braking) > brake_limit:
            braking = math.copysign(brake_limit, braking)
            along, across = _within_circle(
                x - free_rim - braking * rim_inverse_mass, y, inverse_mass_x + rim_inverse_mass, inverse_mass_y, limit
            )
        change = get(wheel.along) * (along - wheel.traction[0]) + get(wheel.across) * (across - wheel.traction[1])
        exchange(bodies, wheel, change)
    wheel.traction[0], wheel.traction[1], wheel.braking = along, across, braking
    wheel.rim_speed = free_rim + (braking - along) * rim_inverse_mass


@routine
def roll(bodies: SolverBodies, car: Record, wheel: Record, step: float) -> None:
    """Ends a substep: turns the wheel, and drags the tread by as much as gives the force that was found."""
    wheel.spin += wheel.rim_speed * step / wheel.radius
    stiffness, wheel.load = _stiffness(car, wheel), wheel.normal_impulse / step
    if not wheel.touches:
        wheel.shear[0] = wheel.shear[1] = wheel.slip = wheel.slip_angle = wheel.skid = 0.0
        return
    lag, speeds = wheel.lag, _ground_speeds(bodies, wheel)
    for axis in range(2):
        wheel.shear[axis] = (lag * wheel.shear[axis] - wheel.traction[axis] / stiffness[axis]) / (step + lag)
        wheel.travel[axis] = speeds[axis] * step
    scale = math.sqrt(wheel.radius)
    wheel.slip = math.hypot(speeds[0] - wheel.rim_speed, speeds[1])
    wheel.slip_angle = math.atan2(speeds[1], max(abs(speeds[0]), scale))
    at_limit = math.hypot(wheel.traction[0], wheel.traction[1]) > 0.98 * wheel.grip * wheel.normal_impulse
    darkness = (wheel.slip / scale - SKID_SPEEDS[0]) / (SKID_SPEEDS[1] - SKID_SPEEDS[0])
    pressed = min(2 * wheel.load / wheel.preload, 1.0)
    fresh = min(max(darkness, 0.0), 1.0) * pressed if at_limit else 0.0
    wheel.skid = max(fresh, wheel.skid - step / SKID_FADE) if wheel.on_collider else 0.0

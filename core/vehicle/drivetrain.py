"""Engine, clutch, gearbox and differential. The force at the rims is torque × gearing × efficiency."""

import numpy as np

from ..compute.jit import inline, routine
from .records import Record
from .settings import TORQUE_POINTS
from .tuning import (
    CLUTCH_CAPACITY,
    ENGINE_BRAKING,
    GENTLE_SHIFT,
    HARD_SHIFT,
    IDLE,
    LAUNCH,
    LOCK_PRELOAD,
    SHIFT_PAUSE,
    SHIFT_TIME,
    THROTTLE_MEMORY,
)


@inline
def gearing(car: Record) -> float:
    return car.gearing[car.gear + 1]


@inline
def full_torque(car: Record, revs: float) -> float:
    place = min(max(revs / car.max_revs, 0.0), 1.0) * (TORQUE_POINTS - 1)
    below = min(int(place), TORQUE_POINTS - 2)
    return car.torques[below] + (car.torques[below + 1] - car.torques[below]) * (place - below)


@inline
def engine_drag(car: Record) -> float:
    """N m with the throttle shut."""
    return ENGINE_BRAKING * car.peak_torque * max(car.revs / car.max_revs - IDLE, 0.0)


@routine
def choose_gear(car: Record, tick: float) -> None:
    """An automatic goes by the speed over the ground, so that wheelspin does not run it through the gears."""
    gear = min(max(car.asked_gear, -1), car.top_gear)
    car.eagerness = max(car.throttle, car.eagerness - tick / (THROTTLE_MEMORY * car.pace))
    if car.automatic and gear > 0:
        gear = max(car.gear, 1)
        if car.since_shift > SHIFT_PAUSE and car.air_time == 0:
            shift_at = car.max_revs * (GENTLE_SHIFT + (HARD_SHIFT - GENTLE_SHIFT) * car.eagerness)
            while gear < car.top_gear and car.speed * car.gearing[gear + 1] > shift_at:
                gear += 1
            while gear > 1 and car.speed * car.gearing[gear] < 0.75 * shift_at:
                gear -= 1
    car.since_shift += tick / car.pace
    if gear != car.gear:
        car.since_shift = 0.0 if gear * car.gear > 0 else SHIFT_TIME
        car.gear = gear


@inline
def _drive(car: Record, wheels: np.ndarray, impulse: float) -> None:
    """Passes an impulse from the engine through the clutch."""
    car.revs -= impulse / car.engine_inertia
    change = impulse * gearing(car) * car.efficiency / car.rim_mass
    for index in range(car.first_wheel, car.end_wheel):
        wheels[index].rim_speed += change * wheels[index].drive_fraction


@inline
def _shaft_speed(car: Record, wheels: np.ndarray) -> float:
    speed = 0.0
    for index in range(car.first_wheel, car.end_wheel):
        speed += wheels[index].drive_fraction * wheels[index].rim_speed
    return speed


@inline
def _balance(car: Record, wheels: np.ndarray, wheel: Record, impulse: float) -> None:
    """Passes an impulse to one wheel from all driven ones."""
    wheel.rim_speed += impulse / car.rim_mass
    for index in range(car.first_wheel, car.end_wheel):
        wheels[index].rim_speed -= impulse / car.rim_mass * wheels[index].drive_fraction


@routine
def run_engine(car: Record, wheels: np.ndarray, step: float) -> None:
    """Begins a substep: the engine fires, the clutch gets its limits, and the last impulses are applied again."""
    engaged = car.gear != 0 and car.since_shift >= SHIFT_TIME
    for index in range(car.first_wheel, car.end_wheel):
        if car.handbrake > 0.5 and wheels[index].handbrake_force > 0 and wheels[index].drive_fraction > 0:
            engaged = False  # the clutch opens while the handbrake locks driven wheels
    throttle = car.throttle
    if car.since_shift < SHIFT_TIME:  # match the revs, or the clutch would bite hard enough to chirp the tyres
        matched = min(gearing(car) * _shaft_speed(car, wheels), car.max_revs)
        car.revs += (matched - car.revs) * min(4 * step / (SHIFT_TIME * car.pace), 1.0)
        throttle = 0.0
    made = step * (throttle * full_torque(car, car.revs) - (1 - throttle) * engine_drag(car))
    made = min(made, max(car.engine_inertia * (car.max_revs - car.revs) + car.clutch_impulse, 0.0))  # the limiter
    car.revs = max(car.revs, IDLE * car.max_revs) + made / car.engine_inertia

    # Pulling away, the clutch takes what the engine can spare, and leaves it a little to gather revs with.
    spare = car.engine_inertia * (car.revs - car.max_revs * (IDLE + (LAUNCH - IDLE) * throttle))
    capacity = CLUTCH_CAPACITY * car.peak_torque * step if engaged else 0.0
    car.clutch_most = min(max(spare, 0.8 * made, 0.0), capacity)
    car.clutch_least = -capacity
    car.clutch_impulse = min(max(car.clutch_impulse, car.clutch_least), car.clutch_most)
    _drive(car, wheels, car.clutch_impulse)
    for index in range(car.first_wheel, car.end_wheel):
        if wheels[index].drive_fraction > 0:
            _balance(car, wheels, wheels[index], wheels[index].balancing)


@routine
def solve_drivetrain(car: Record, wheels: np.ndarray, step: float) -> None:
    ratio = gearing(car)
    fraction = 0.0  # it is the same for all driven wheels
    for index in range(car.first_wheel, car.end_wheel):
        fraction = max(fraction, wheels[index].drive_fraction)
    inverse_mass = 1 / car.engine_inertia + ratio * ratio * car.efficiency * fraction / car.rim_mass
    impulse = car.clutch_impulse + (car.revs - ratio * _shaft_speed(car, wheels)) / inverse_mass
    impulse = min(max(impulse, car.clutch_least), car.clutch_most)
    _drive(car, wheels, impulse - car.clutch_impulse)
    car.clutch_impulse = impulse

    limit = car.lock * fraction * (abs(impulse * ratio) + LOCK_PRELOAD * car.peak_torque * car.gearing[2] * step)
    for index in range(car.first_wheel, car.end_wheel):
        wheel = wheels[index]
        if 0 < wheel.drive_fraction < 1:
            lagging = _shaft_speed(car, wheels) - wheel.rim_speed
            impulse = min(max(wheel.balancing + lagging * car.rim_mass / (1 - fraction), -limit), limit)
            _balance(car, wheels, wheel, impulse - wheel.balancing)
            wheel.balancing = impulse

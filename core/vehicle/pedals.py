"""The driver's speed control: throttle and brake, within the tyres' grip. Once a tick."""

import math

import numpy as np

from ..compute.jit import inline, routine
from ..compute.vec import Vec3, clamp, dot, length
from .drivetrain import engine_drag, full_torque, gearing
from .records import Record, get
from .steering import Motion
from .tuning import GRIP_AVERAGING, INTEGRAL_TIME, SPEED_RESPONSE, THROTTLE_TIME, USABLE_GRIP


@routine
def feel_grip(car: Record, wheels: np.ndarray, tick: float) -> None:
    """Keeps track of the friction, and of how hard engine and brakes can act before a wheel slides."""
    load = total_limit = driving = 0.0
    weakest, braking = math.inf, 1.0
    for index in range(car.first_wheel, car.end_wheel):
        wheel = wheels[index]
        limit, spare = wheel.grip * wheel.load, 0.0
        load, total_limit = load + wheel.load, total_limit + limit
        if wheel.normal_impulse > 0:
            sideways = wheel.traction[1] / wheel.normal_impulse * wheel.load
            spare = math.sqrt(max((USABLE_GRIP * limit) ** 2 - sideways**2, (0.25 * limit) ** 2))
            braking = min(braking, max(spare, 0.4 * wheel.grip * wheel.preload) / max(wheel.brake_force, 1e-30))
        if wheel.drive_fraction > 0:
            driving, weakest = driving + spare, min(weakest, spare / wheel.drive_fraction)
    if car.air_time == 0:
        driving = min(driving, max(weakest, 0.3 * driving) / max(1 - car.lock, 1e-3))
        # Averaged, so that one bump does not cut the throttle.
        weight = min(tick / (GRIP_AVERAGING * math.sqrt(car.wheelbase)), 1.0)
        car.grip += (total_limit / load - car.grip) * weight if load > 0 else 0.0
        car.spare_drive += (driving - car.spare_drive) * weight
        car.spare_brake += (braking - car.spare_brake) * weight


@inline
def _wheelspin(car: Record, wheels: np.ndarray) -> float:
    """m/s beyond what a bend explains."""
    fastest = 0.0
    for index in range(car.first_wheel, car.end_wheel):
        fastest = max(fastest, abs(wheels[index].rim_speed))
    return max(fastest - 1.15 * abs(car.speed), 0.0)


@inline
def _obstruction(car: Record, wheels: np.ndarray, heading: Vec3) -> float:
    """N with which kerbs and stones push the wheels back. The driver adds this when below the wanted speed."""
    force = 0.0
    for index in range(car.first_wheel, car.end_wheel):
        force -= wheels[index].load * dot(get(wheels[index].normal), heading)
    return max(force, 0.0)


@routine
def work_pedals(car: Record, wheels: np.ndarray, motion: Motion, target: float, slowing: float, tick: float) -> None:
    pace = math.sqrt(car.wheelbase)
    sign = math.copysign(1.0, target if target != 0 else car.speed)
    speed, error = sign * car.speed, sign * (target - car.speed)
    if target == 0 and speed < 0.2 * pace:
        car.throttle, car.brake, car.effort = 0.0, 1.0, 0.0
        return
    if car.automatic and target != 0:
        car.asked_gear = int(sign)

    resisted = car.drag * speed * abs(speed) / car.mass + car.rolling_resistance * length(motion.gravity)
    wanted = error / (SPEED_RESPONSE * pace) - slowing + car.effort + resisted
    leverage = max(sign * gearing(car), 0.0) * car.efficiency
    wanted -= sign * dot(motion.gravity, motion.forward)
    force = car.mass * wanted + car.towed_mass * max(wanted, 0.0)  # a trailer brakes itself
    force += clamp(2 * error / max(abs(target), 1e-9), 0.0, 1.0) * _obstruction(car, wheels, motion.forward * sign)
    coasting = leverage * engine_drag(car)
    driving = car.spare_drive / (1 + 2 * _wheelspin(car, wheels) ** 2 / car.wheelbase)
    braking = car.spare_brake * car.brake_force
    if speed < -0.3 * pace:  # rolling the wrong way
        throttle, brake = 0.0, 1.0
    else:
        throttle = (min(force, driving) + coasting) / max(leverage * full_torque(car, car.revs) + coasting, 1e-30)
        brake = max((-force - coasting) / max(car.brake_force, 1e-30), -speed / (0.1 * pace))  # a hill start
    pressed = clamp(throttle, 0.0, 1.0) if leverage > 0 else 0.0
    car.throttle = min(pressed, car.throttle + tick / (THROTTLE_TIME * pace))
    car.brake = clamp(brake, 0.0, car.spare_brake)
    if abs(error) < 0.3 * pace and throttle < 1 and -braking < force < driving:
        car.effort += error * tick / (SPEED_RESPONSE * INTEGRAL_TIME * car.wheelbase)

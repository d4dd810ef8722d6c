"""Works out springs, brakes and gears from the artist's settings, and fills the kernels' tables with them."""

import math

import numpy as np

from ..scene.air import AIR_DENSITY
from .records import CAR, WHEEL
from .setup import Vehicle
from .tuning import (
    BRAKES_BALANCED_AT,
    ENGINE_RUN_UP,
    IDLE,
    LEAST_WHEEL_LOAD,
    RIM_MASS,
    SHIFT_PAUSE,
    SIDE_DRAG,
    USUAL_WHEELBASE,
)

STANDARD_GRAVITY = 9.81  # m/s²: for what is built into a car and stays the same on the Moon


def weight_fractions(places: np.ndarray, under: np.ndarray) -> np.ndarray:
    """How equal springs at these places (wheels, 2) divide a weight that bears on the point `under`."""
    balance = np.vstack([np.ones(len(places)), (places - under).T])
    fractions = np.maximum(np.linalg.lstsq(balance, [1.0, 0.0, 0.0], rcond=None)[0], LEAST_WHEEL_LOAD / len(places))
    return fractions / fractions.sum()


def make_records(
    vehicle: Vehicle, mass: float, centre: np.ndarray, gravity: float, hitch: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """One row of CAR, and its rows of WHEEL. `mass` and `centre` include the point loads."""
    settings, layout = vehicle.settings, vehicle.layout
    wheels = _wheel_records(vehicle, mass, centre, gravity, hitch)
    mounts = wheels["mount"]
    height = max(float((layout.radii - mounts[:, 2]).mean()), 0.01 * layout.track)
    max_revs = settings.max_rpm * math.tau / 60
    ratios = np.array([-settings.reverse_ratio, 0.0, *settings.gear_ratios]) * settings.differential_ratio

    car = np.zeros(1, CAR)
    car["piece"], car["is_trailer"] = vehicle.piece, layout.is_trailer
    car["forward"], car["left"] = layout.axes[:2]
    car["mass"], car["rim_mass"] = mass, RIM_MASS * settings.mass / len(wheels)
    car["drag"] = 0.5 * AIR_DENSITY * settings.drag_area
    car["side_drag"] = 0.5 * AIR_DENSITY * SIDE_DRAG * layout.wheelbase * layout.track * (settings.drag_area > 0)
    car["dive"] = settings.jump_dive * mass * (centre @ layout.axes[0] - layout.balance)
    car["rolling_resistance"] = settings.rolling_resistance
    car["wheelbase"], car["pivot"] = layout.wheelbase, layout.pivot - centre @ layout.axes[0]
    car["pace"] = pace = math.sqrt(layout.wheelbase / USUAL_WHEELBASE)
    car["max_steering"], car["daring"] = settings.max_steering, settings.daring
    car["tipping"] = max(0.9 * min(mounts[:, 1].max(), -mounts[:, 1].min()) / height, 0.1)
    car["friction"], car["grip"] = settings.friction, math.sqrt(0.5 * settings.friction)
    car["cornering"] = settings.cornering_stiffness * mass * STANDARD_GRAVITY / len(wheels)
    car["uses_sphere"] = settings.wheel_contact == "SPHERE"
    car["brake_force"] = wheels["brake_force"].sum()
    car["peak_torque"], car["torques"] = settings.peak_torque, settings.peak_torque * np.array(settings.torque_curve)
    car["max_revs"], car["revs"] = max_revs, 0 if layout.is_trailer else IDLE * max_revs
    car["engine_inertia"] = max(settings.peak_torque, 1e-9) * ENGINE_RUN_UP * pace / max_revs
    if not layout.is_trailer:
        car["gearing"][0, : len(ratios)] = ratios / (wheels["drive_fraction"] @ layout.radii)
    car["top_gear"], car["automatic"] = len(settings.gear_ratios), settings.gearbox == "AUTOMATIC"
    car["efficiency"], car["since_shift"] = settings.efficiency, 2 * SHIFT_PAUSE
    car["lock"] = settings.differential_lock / max(1 - settings.differential_lock, 1e-3)
    return car, wheels


def _wheel_records(
    vehicle: Vehicle, mass: float, centre: np.ndarray, gravity: float, hitch: np.ndarray | None
) -> np.ndarray:
    settings, layout = vehicle.settings, vehicle.layout
    mounts, radii, steered, axles = layout.hubs - layout.axes @ centre, layout.radii, layout.steered, layout.axles
    wheels = np.zeros(len(radii), WHEEL)
    wheels["mount"], wheels["radius"] = mounts, radii
    wheels["half_width"] = [wheel.width / 2 for wheel in layout.wheels]
    wheels["ahead"] = np.where(steered, layout.hubs[:, 0] - layout.pivot, 0.0)
    wheels["aside"] = aside = mounts[:, 1] - mounts[:, 1].mean()
    mismatch = np.where(axles[:, None] == axles, abs(aside[:, None] + aside), np.inf)
    wheels["opposite"] = mismatch.argmin(axis=1)

    # Each spring suits the mass that it carries, and is wound up to hold it at the modelled height.
    supports = mounts[:, :2] if hitch is None else np.vstack([mounts, layout.axes @ (hitch - centre)])[:, :2]
    carried = mass * weight_fractions(supports, np.zeros(2))[: len(wheels)]
    rate = math.tau * settings.spring_frequency
    wheels["preload"] = carried * max(gravity, 0.01 * STANDARD_GRAVITY)
    wheels["stiffness"], wheels["damping"] = carried * rate**2, 2 * settings.damping_ratio * carried * rate
    paired = (carried + carried[wheels["opposite"]]) / 2 * rate**2
    wheels["bar_stiffness"] = paired * np.where(steered, settings.anti_roll_front, settings.anti_roll_rear)
    wheels["highest"], wheels["lowest"] = settings.bump_travel, -settings.droop_travel

    driven = {"FRONT": steered, "REAR": ~steered, "ALL": np.ones_like(steered)}[settings.drive]
    wheels["drive_fraction"] = 0 if layout.is_trailer else driven / driven.sum()
    height = (radii - mounts[:, 2]).mean()
    ahead = min(min(BRAKES_BALANCED_AT, settings.brake_strength) * height, 0.6 * mounts[:, 0].max())
    braking_fractions = weight_fractions(supports, np.array([ahead, 0.0]))[: len(wheels)]
    wheels["brake_force"] = settings.brake_strength * mass * STANDARD_GRAVITY * braking_fractions
    wheels["handbrake_force"] = settings.handbrake_strength * carried * STANDARD_GRAVITY * ~steered
    return wheels

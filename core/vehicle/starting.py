"""The state of a car at time zero. `lifts` are those at which its wheels touch the ground, or -inf."""

import numpy as np

from .records import Record
from .tuning import CRUISING, SNAP_DISTANCE


def depth_sunk(wheels: np.ndarray, lifts: np.ndarray) -> float:
    """How far the car must be raised, or 0. One wheel on a kerb is left to its spring."""
    depth = max(np.median(lifts), (lifts - wheels["highest"]).max())
    return float(depth) if depth > SNAP_DISTANCE * wheels["radius"].min() else 0.0


def seat(car: Record, wheels: np.ndarray, found: np.ndarray) -> None:
    lifts = found["lift"]
    if (abs(lifts) <= SNAP_DISTANCE * wheels["radius"]).all():
        for name in ("rest_lift", "highest", "lowest"):
            wheels[name] += lifts
    wheels["touches"] = touching = lifts >= wheels["lowest"]
    wheels["lift"], wheels["load"] = np.where(touching, lifts, 0.0), wheels["preload"] * touching
    if touching.any():
        car["grip"] = found["grip"][touching].mean()
    wheels["grip"] = car["grip"]


def deck_motion(found: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """(2, 3): the velocity at `centre`, and the angular velocity, that fit the ground under these PROBEs best."""
    middle = found["point"].mean(axis=0)
    velocity, turning = found["velocity"].mean(axis=0), np.cross(np.eye(3), (found["point"] - middle)[:, None])
    spin = np.linalg.lstsq(turning.swapaxes(1, 2).reshape(-1, 3), (found["velocity"] - velocity).ravel(), 1e-6)[0]
    return np.array([velocity + np.cross(spin, centre - middle), spin])


def start_engine(car: Record, controls: Record) -> None:
    """In the gear, and at the revs, that suit the car's speed."""
    if car["is_trailer"]:
        return
    car["gear"] = min(max(controls["gear"], -1), car["top_gear"])
    if car["automatic"] and controls["driver"]:
        car["gear"] = -1 if controls["speed"] < 0 else 1
    if car["automatic"] and car["gear"] > 0:
        car["gear"] = 1 + (car["speed"] * car["gearing"][2 : car["top_gear"] + 1] > CRUISING * car["max_revs"]).sum()
    car["revs"] = max(car["revs"], car["speed"] * car["gearing"][car["gear"] + 1])

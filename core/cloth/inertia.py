"""Lets cloth feel only a fraction of its rig's accelerations. The rig moves as the pins do, taken as rigid."""

import numpy as np

from .fabric import Fabric
from .net import Net
from .pins import Pins


def carried_velocities(fabric: Fabric, net: Net, pins: Pins, rows: np.ndarray, duration: float) -> np.ndarray:
    """(n, 3) m/s for the span that the pins are aimed for. Every change in it is given to the cloth for free."""
    carried = np.zeros((net.count, 3))
    for number, share in enumerate(1 - fabric.setting("inertia")):
        chosen = np.flatnonzero((net.owner[pins.particles] == number) & (pins.weights > 0))
        if share and len(chosen):
            start, end = (pins.path[step, chosen].astype(float) for step in (0, pins.steps[0]))
            weights = pins.weights[chosen, None] / pins.weights[chosen].sum()
            centre, velocities = (weights * (start + end)).sum(axis=0) / 2, (end - start) / duration
            arms = (start + end) / 2 - centre
            spread = (weights * arms).T @ arms
            momentum = (weights * np.cross(arms, velocities)).sum(axis=0)
            # Pins in a row tell nothing about a turn around that row.
            spin = np.linalg.pinv(np.trace(spread) * np.eye(3) - spread, 1e-3) @ momentum
            own, drift = net.owner == number, (weights * velocities).sum(axis=0)
            places = rows[: net.count, :3][own] - (weights * start).sum(axis=0)
            places += np.cross(spin, places) * duration / 2
            carried[own] = share * (drift + np.cross(spin, places))
    return carried

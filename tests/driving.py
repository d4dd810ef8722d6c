"""Drives the plain car in the core, for the vehicle tests and known answers."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from flotsam.core.domain import Inputs
from flotsam.core.vehicle.settings import Controls
from flotsam.core.world.world import World
from flotsam.testbeds.vehicle import road, traffic
from scipy.spatial.transform import Rotation

PER_CAR = ("centre", "turn", "speed", "rpm", "gear", "throttle", "brake", "steering", "stray")


def drive(car, seconds, controls=None, ground=None, others=(), gravity=(0.0, 0.0, -9.81), fps=24, quality=1.0, **fixed):
    """Every output of every frame. `controls(time)` returns the controls that change; `fixed` are the rest."""

    def inputs(time):
        asked = Controls(**fixed, **(controls(time) if controls else {}))
        return Inputs(gravity=np.array(gravity, float), domains={"vehicle": (asked,)})

    setup = traffic([car], [road()] if ground is None else ground, others, fps)
    setup = replace(setup, domains={**setup.domains, "rigid": replace(setup.domains["rigid"], quality=quality)})
    world = World(setup, inputs(0.0))
    times = np.arange(round(seconds * fps) + 1) / fps
    frames = [world.frame, *(world.step(inputs(time)) for time in times[1:])]
    run = {name: np.array([frame["vehicle"][name] for frame in frames]) for name in frames[0]["vehicle"]}
    run |= {name: run[name][:, 0] for name in PER_CAR}
    turns = Rotation.from_quat(np.roll(run["turn"], -1, axis=1))
    nose, left = turns.apply([0, -1, 0]), turns.apply([1, 0, 0])
    return SimpleNamespace(
        **run,
        time=times,
        pitch=np.arcsin(nose[:, 2]),  # nose up
        roll=np.arcsin(left[:, 2]),  # left side up
        heading=np.unwrap(np.arctan2(nose[:, 0], -nose[:, 1])),  # to the left
        world=world,
        frames=frames,
    )

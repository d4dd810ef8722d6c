"""What describes vehicles to the solver. Each chassis is also a piece of the rigid domain: see `assembly.py`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from .settings import VehicleSettings

if TYPE_CHECKING:
    from .fitting import Layout

WHEEL_OUTPUTS = ("lift", "steer", "spin", "load", "slip", "slip_angle", "skid", "contact", "normal")


@dataclass(frozen=True)
class Path:
    name: str = field(compare=False)
    points: np.ndarray  # (n, 3) m
    closed: bool = False


@dataclass(frozen=True)
class Vehicle:
    name: str = field(compare=False)
    piece: int  # the number of its chassis in the rigid setup
    layout: Layout
    settings: VehicleSettings = VehicleSettings()
    path: Path | None = None


@dataclass(frozen=True)
class VehicleSetup:
    """The output has a row for each vehicle in:

    - `centre` (3,) of mass, `rest_centre` (3,) where that was modelled, and `turn` (4,) since then
    - `speed` m/s along the nose, `rpm`, `gear`, `throttle`, `brake` and `steering` rad
    - `stray` m from the path, and `worst_stray` since the driver joined it

    and a row for each wheel, vehicle by vehicle, in:

    - `lift` m above its modelled place, `steer` rad, and `spin` rad rolled forward since time zero
    - `load` N, `slip` m/s of the tread over the ground, and `slip_angle` rad
    - `skid` 0 to 1, the darkness of its mark, which lies at `contact` (3,) facing `normal` (3,)
    """

    vehicles: tuple[Vehicle, ...]

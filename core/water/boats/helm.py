"""A boat's propeller, rudder, keel and planing bottom, and the helmsman who works them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial.transform import Rotation

from ...ports.boats import Orders
from ...ports.bodies import DYNAMIC
from ..buoyancy import FORCE, PRESSURE, TORQUE
from ..settings import WATER_DENSITY
from ..tuning import HELM_RESPONSE, LEEWAY, LOOK_AHEAD, PLANING_FROUDE, PLANING_LIFT

if TYPE_CHECKING:
    from ...domain import Span
    from ...ports.solids import Solids
    from ..floaters import Exchange

_STEPS = 10  # waypoints to a length


class Helm:
    def __init__(self, solids: Solids, piece: int) -> None:
        boat = solids.solids[piece].boat
        assert boat
        self._solids, self._piece, self._boat = solids, piece, boat
        self._along, self._points = np.zeros(1), np.zeros((1, 2))
        self.progress = 0.0  # m along the path
        if boat.path is not None:
            self._lay_path(boat.path[:, :2], solids.pieces.centre[piece, :2])

    def _lay_path(self, points: np.ndarray, start: np.ndarray) -> None:
        """Orders the points the way the bow points, however the curve was drawn. Near an end, away from that end."""
        boat = self._boat
        points = np.r_[points, points[:1]] if boat.is_circuit else points
        for way in (1, -1):
            self._points = points[::way]
            self._along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(self._points, axis=0), axis=1))]
            places = np.linspace(0, self._along[-1], min(int(_STEPS * self._along[-1] / boat.length), 100_000) + 2)
            distances = np.linalg.norm(self._at(places) - start, axis=1)
            self.progress = float(places[np.argmax(distances < distances.min() + boat.length / _STEPS)])
            behind, ahead = self._at(self.progress + np.array([-0.1, 0.1]) * boat.length)
            room = self._along[-1] - self.progress
            near_end = not boat.is_circuit and min(room, self.progress) < boat.length
            if room > self.progress if near_end else (ahead - behind) @ boat.bow[:2] >= 0:
                return

    def _at(self, places: np.ndarray) -> np.ndarray:
        places = places % max(self._along[-1], 1e-9) if self._boat.is_circuit else places
        return np.column_stack([np.interp(places, self._along, column) for column in self._points.T])

    def drive(self, exchange: Exchange, tick: Span) -> None:
        """After the water has given its loads."""
        solids, boat = self._solids, self._boat
        bodies, loads, body = solids.bodies, solids.loads, int(solids.pieces.body[self._piece])
        mass, totals, gravity = bodies.mass[body], exchange.totals[body], max(exchange.gravity[body], 1e-6)
        afloat = min(totals[PRESSURE, 2] / (mass * gravity), 1.0)
        bow, up = Rotation.from_quat(bodies.orientation[body], scalar_first=True).apply([boat.bow, (0, 0, 1)])
        if bodies.mode[body] != DYNAMIC or afloat <= 0 or up[2] < 0.3:
            return
        given = tick.after.domains.get("rigid")
        orders = given.orders.get(solids.solids[self._piece].uid, Orders()) if given else Orders()
        ahead = bow * (1, 1, 0) / math.hypot(*bow[:2])
        port, velocity = np.cross((0, 0, 1), ahead), bodies.velocity[body]
        speed, moved, bite = velocity @ ahead, mass + loads.added_mass[body], min(10 * afloat, 1.0)
        response = max(HELM_RESPONSE * math.sqrt(boat.length / gravity), 2 * tick.duration)

        throttle, rudder = orders.throttle, orders.rudder
        if orders.control == "HELMSMAN":
            if not orders.speed:
                return
            wanted, rudder = self._steer(orders, bodies.centre[body, :2], ahead[:2], port[:2])
            needed = moved * (wanted - speed) / response - totals[FORCE] @ ahead
            throttle = needed / (mass * max(orders.thrust, 1e-9))
        force = ahead * (np.clip(throttle, -1, 1) * orders.thrust * mass)
        force -= port * (velocity @ port * moved * min(abs(speed) / (LEEWAY * boat.length), 0.5 / tick.duration))
        planing = np.interp(speed / math.sqrt(gravity * boat.length), PLANING_FROUDE, (0, 1))
        lift = 0.5 * WATER_DENSITY * (speed * boat.beam) ** 2 * PLANING_LIFT * planing * afloat
        loads.force[body] += force * bite + (0, 0, min(lift, mass * gravity))
        exchange.taken[body] += force * bite

        # Nomoto's model: under way, the rate of turn settles to what the rudder asks for.
        turning = np.clip(rudder, -1, 1) * speed / (orders.turning_radius * boat.length)
        inertia = bodies.inertia[body, 2, 2] + loads.added_inertia[body, 2, 2]
        way = min(abs(speed) * response / (0.02 * boat.length), 1.0) * bite
        loads.torque[body, 2] += way * (inertia * (turning - bodies.spin[body, 2]) / response - totals[TORQUE, 2])
        if throttle:
            bodies.still_time[body] = 0.0

    def _steer(self, orders: Orders, place: np.ndarray, ahead: np.ndarray, port: np.ndarray) -> tuple[float, float]:
        """The speed and the rudder, by pure pursuit."""
        boat = self._boat
        if boat.path is None:
            return orders.speed, 0.0
        places = self.progress + np.linspace(0, boat.length, 4 * _STEPS)
        self.progress = float(places[np.linalg.norm(self._at(places) - place, axis=1).argmin()])
        aim = self._at(np.array([self.progress + LOOK_AHEAD * boat.length]))[0] - place
        distance, rudder = float(np.linalg.norm(aim)), float(np.sign(aim @ port) or 1)
        if aim @ ahead * orders.speed > 0:
            rudder = 2 * (aim @ port) / max(distance, boat.length) ** 2 * orders.turning_radius * boat.length
        left = math.inf if boat.is_circuit else max(self._along[-1] - self.progress - boat.length / _STEPS, 0.0)
        return math.copysign(min(abs(orders.speed), math.sqrt(0.5 * orders.thrust * left)), orders.speed), rudder

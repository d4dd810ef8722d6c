"""Some of a shot's objects as a shot of their own: its setup and inputs, and where its rows belong in the whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..destruction.setup import DestructionInputs, DestructionSetup
from ..domain import Inputs
from ..fingerprint import fingerprint
from ..rigid.setup import RigidInputs, RigidSetup
from ..vehicle.setup import VehicleSetup
from .setup import MEMBERS, Setup

_NONE = np.empty(0, np.int64)


class Roster:
    """The numbers that each object has in a setup."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self._numbers: dict[str, dict[int, list[int]]] = {name: {} for name in MEMBERS}
        for name in MEMBERS.keys() & setup.domains.keys():
            for number, member in enumerate(getattr(setup.domains[name], MEMBERS[name])):
                self._numbers[name].setdefault(member.uid, []).append(number)

    def numbers(self, domain: str, uids: Iterable[int]) -> np.ndarray:
        known = self._numbers[domain]
        return np.sort(np.array([number for uid in uids for number in known.get(uid, ())], np.int64))


class Subset:
    """The objects with these uids. They must hold all that is bonded, jointed or pinned to them.

    `rows` has their numbers in the whole setup, for pieces ("rigid"), bonds, joints, cars, wheels, ponds and cloths.
    """

    def __init__(self, roster: Roster, uids: frozenset[int]) -> None:
        self.uids, whole = uids, roster.setup.domains
        self.rows = {name: roster.numbers(name, uids) for name in MEMBERS}
        self.anchors: set[int] = set()  # the uids of the colliders that its joints hang from
        self._keyed, domains = _NONE, dict[str, Any]()
        # Each piece's number here, or -1. The last entry is for the number -1, which means no piece.
        self._renumbered = np.full(len(getattr(whole.get("rigid"), "pieces", ())) + 1, -1)
        self._renumbered[self.rows["rigid"]] = np.arange(len(self.rows["rigid"]))
        if len(self.rows["rigid"]):
            domains["rigid"] = self._solids(whole["rigid"])
            if "destruction" in whole:
                domains["destruction"] = self._structures(whole["destruction"])
            if "vehicle" in whole and (cars := self._cars(whole["vehicle"])).vehicles:
                domains["vehicle"] = cars
        if len(self.rows["water"]):
            domains["water"] = replace(whole["water"], ponds=_picked(whole["water"].ponds, self.rows["water"]))
        if len(self.rows["cloth"]):
            cloths = _picked(whole["cloth"].cloths, self.rows["cloth"])
            cloths = tuple(
                c if c.carriers is None else replace(c, carriers=np.append(self._renumbered, -1)[c.carriers])
                for c in cloths
            )
            domains["cloth"] = replace(whole["cloth"], cloths=cloths)
        self.setup = replace(roster.setup, domains=domains, colliders=())
        self._listed = [(name, self.rows[name].tolist()) for name in ("vehicle", "water", "cloth") if name in domains]

    @cached_property
    def digest(self) -> bytes:
        """Of its setup. Like colliders, impacts count only in the frames in which they reach it."""
        domains = dict(self.setup.domains)
        if "destruction" in domains:
            domains["destruction"] = replace(domains["destruction"], impacts=())
        return fingerprint((domains, self.setup.frame_time))

    def names(self) -> Iterator[str]:
        """All that its messages may quote, in an order that the digest fixes."""
        for setup in self.setup.domains.values():
            for key in ("pieces", "joints", "breakables", "vehicles", "ponds", "cloths"):
                for member in getattr(setup, key, ()):
                    yield from (each.name for each in (member, getattr(member, "path", None)) if each)

    def own_inputs(self, inputs: Inputs) -> dict[str, Any]:
        """Its part of `Inputs.domains`, but for the impacts' centres, which all groups share."""
        given = inputs.domains
        own: dict[str, Any] = {
            name: tuple([given[name][row] for row in rows]) for name, rows in self._listed if given.get(name)
        }
        if "rigid" in self.setup.domains and given.get("rigid") and (keys := self._keys(given["rigid"])):
            own["rigid"] = keys
        if directions := {
            uid: each for uid, each in getattr(given.get("destruction"), "directions", {}).items() if uid in self.uids
        }:
            own["destruction"] = DestructionInputs(None, directions)
        return own

    def inputs(self, inputs: Inputs) -> Inputs:
        own = self.own_inputs(inputs)
        if shared := inputs.domains.get("destruction"):
            own["destruction"] = replace(own.get("destruction", DestructionInputs()), centres=shared.centres)
        return replace(inputs, domains=own)

    def _keys(self, given: RigidInputs) -> RigidInputs | None:
        rows, joints = self._keyed, self.setup.domains["rigid"].joints
        motors = {joint.uid: given.motors[joint.uid] for joint in joints if joint.uid in given.motors}
        orders = {uid: each for uid, each in given.orders.items() if uid in self.uids}
        muscles = {joint.uid: given.muscles[joint.uid] for joint in joints if joint.uid in given.muscles}
        if not (len(rows) or motors or orders or muscles):
            return None
        detours = {new: given.trajectories[row] for new, row in enumerate(rows.tolist()) if row in given.trajectories}
        poses = {name: np.asarray(getattr(given, name))[rows] for name in ("position", "orientation", "held")}
        return replace(given, **poses, trajectories=detours, motors=motors, orders=orders, muscles=muscles)  # type: ignore[arg-type]

    def _solids(self, whole: RigidSetup) -> RigidSetup:
        chosen, renumbered = self.rows["rigid"], self._renumbered
        self._keyed = np.flatnonzero(renumbered[np.flatnonzero([each.keyframed for each in whole.pieces])] >= 0)
        bodies, piece_bodies = np.unique(
            chosen if whole.piece_bodies is None else whole.piece_bodies[chosen], return_inverse=True
        )
        fixed = np.zeros(len(bodies), bool) if whole.fixed is None else np.asarray(whole.fixed, bool)[bodies]
        self.rows["joints"] = np.flatnonzero(
            [renumbered[max(j.first.piece, j.second.piece)] >= 0 for j in whole.joints]
        )
        joints = []
        for joint in _picked(whole.joints, self.rows["joints"]):
            first, second = (replace(end, piece=int(renumbered[end.piece])) for end in (joint.first, joint.second))
            joints.append(replace(joint, first=first, second=second))
            self.anchors |= {first.collider, second.collider} - {0}
        pieces = _picked(whole.pieces, chosen)
        return replace(whole, pieces=pieces, piece_bodies=piece_bodies, fixed=fixed, joints=tuple(joints))

    def _structures(self, whole: DestructionSetup) -> DestructionSetup:
        renumbered = self._renumbered
        self.rows["bonds"] = np.flatnonzero(renumbered[whole.bonds.chunks[:, 0]] >= 0)
        bonds = whole.bonds[self.rows["bonds"]]
        breakables, taken = [], 0
        for each in whole.breakables:
            if len(each.pieces) and renumbered[each.pieces[0]] >= 0:
                ancestors = None if each.ancestors is None else each.ancestors - each.ancestors.min(axis=0) + taken
                taken = taken if ancestors is None else int(ancestors.max(initial=taken)) + 1
                carriers = None if each.carriers is None else renumbered[each.carriers]
                breakables.append(replace(each, pieces=renumbered[each.pieces], ancestors=ancestors, carriers=carriers))
        return replace(
            whole,
            breakables=tuple(breakables),
            bonds=replace(bonds, chunks=renumbered[bonds.chunks].astype(bonds.chunks.dtype)),
            materials=None if whole.materials is None else whole.materials[self.rows["rigid"]],
        )

    def _cars(self, whole: VehicleSetup) -> VehicleSetup:
        is_own = self._renumbered[[car.piece for car in whole.vehicles]] >= 0
        self.rows["vehicle"] = np.flatnonzero(is_own)
        self.rows["wheels"] = np.flatnonzero(np.repeat(is_own, [len(car.layout.wheels) for car in whole.vehicles]))
        cars = _picked(whole.vehicles, self.rows["vehicle"])
        return replace(whole, vehicles=tuple(replace(car, piece=int(self._renumbered[car.piece])) for car in cars))


def _picked(members: tuple[Any, ...], numbers: np.ndarray) -> tuple[Any, ...]:
    return tuple(members[number] for number in numbers.tolist())

"""What describes rigid bodies to the solver. A *piece* never comes apart; a *body* is pieces that move as one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from ..ports.boats import Boat, Orders
from ..scene.trajectory import Trajectory
from .joints.setup import Joint

Numbers: TypeAlias = np.ndarray | tuple[float, ...]


@dataclass(frozen=True)
class Part:
    """One mesh of a piece, in the mesh's own space. Its copies share their arrays, and so their hulls."""

    vertices: np.ndarray = field(compare=False)  # (n, 3); with the matrix, the piece's own tell them
    triangles: np.ndarray = field(compare=False)  # (t, 3)
    matrix: np.ndarray = field(default_factory=np.eye(3, 4).copy)  # to the piece's frame; it may scale and mirror
    is_wrapped: bool = False  # it collides as its convex hull


@dataclass(frozen=True)
class Piece:
    """A plain object, a chassis or a leaf chunk. Its geometry is in its own frame, in metres, with scale applied."""

    name: str = field(compare=False)
    vertices: np.ndarray  # (n, 3) its real surface, which gives its mass and its buoyancy
    triangles: np.ndarray  # (t, 3) anticlockwise from outside; an open or flat mesh counts as a thin shell
    position: Numbers = (0.0, 0.0, 0.0)  # of its frame at time zero
    orientation: Numbers = (1.0, 0.0, 0.0, 0.0)  # w, x, y, z
    density: float = 1000.0  # kg/m³
    friction: float = 0.5  # two surfaces combine by the geometric mean
    restitution: float = 0.0  # the larger of two counts
    velocity: Numbers = (0.0, 0.0, 0.0)  # m/s at time zero, world space
    spin: Numbers = (0.0, 0.0, 0.0)  # rad/s: the angular velocity
    hulls: tuple[np.ndarray, ...] = ()  # point sets whose convex hulls collide; by default made from the surface
    parts: tuple[Part, ...] = ()  # the meshes whose vertices and triangles, in turn, are the surface; by default one
    mass: float | None = None  # kg, in place of density x volume
    centre: Numbers | None = None  # of mass, in place of the surface's
    inertia: np.ndarray | None = None  # (3, 3) kg m² about the centre, in place of the surface's
    keyframed: bool = False  # if so, each frame's `RigidInputs` has a row for it
    uid: int = 0  # of its object; chunks share their source's
    ignore: tuple[int, ...] = ()  # the uids of what it passes through
    gravity_scale: float = 1.0
    air_drag: float = 1.0  # 1 is real air
    rolling_resistance: float = 0.02  # of a round shape: resisting torque over load x radius
    flooding_time: float = 0.0  # s in which it fills with water; 0 is never
    boat: Boat | None = None


@dataclass(frozen=True)
class RigidInputs:
    """Under `Inputs.domains["rigid"]`: one row for each keyframed piece, in their order.

    A piece that is `held` at the beginning of a frame makes its body kinematic, and carries it to its pose at the
    frame's end. Once released, the body keeps its velocity.
    """

    position: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # (k, 3)
    orientation: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))  # (k, 4)
    held: np.ndarray = field(default_factory=lambda: np.empty(0, bool))  # (k,) bool
    # By row, for those that jump or do not move steadily: the matrices that take the world at time zero to their place.
    trajectories: Mapping[int, Trajectory] = field(default_factory=dict)
    # By a joint's uid, for motors that are keyed: speed and strength. They change linearly from frame to frame.
    motors: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    # Likewise: the swing about X and Y and the twist that a joint's muscle asks for, and its strength.
    muscles: Mapping[int, np.ndarray] = field(default_factory=dict)
    orders: Mapping[int, Orders] = field(default_factory=dict)  # by a boat's uid


@dataclass(frozen=True)
class RigidSetup:
    """The output has `position` (pieces, 3) and `orientation` (pieces, 4), float32, of each piece's frame.

    With joints it also has `joint_broken` (joints,) bool.

    Quaternions never jump in sign, and a piece's rows keep the same bits for as long as it rests.
    """

    pieces: tuple[Piece, ...]
    piece_bodies: np.ndarray | None = None  # (pieces,) the body of each, from 0 without gaps; by default one each
    fixed: np.ndarray | None = None  # (bodies,) bool: static, as it is bonded to the world
    quality: float = 1.0  # multiplies the number of substeps
    joints: tuple[Joint, ...] = ()  # in the order of their uids

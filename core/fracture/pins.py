"""Bonds to the world."""

from dataclasses import replace

import numpy as np

from ..geometry.runs import owners_of
from .bonds import bonds_over, square_bonds
from .moments import Masses, areas_of
from .shards import Shards, boxes_of
from .structure import WORLD, Bonds
from .texturing import face_normals

_BASE = 0.01  # of an object's height: what comes this near to its lowest point is its base


def base_pins(shards: Shards, masses: Masses, down: np.ndarray) -> Bonds:
    """Pins the lowest chunks, each over its footprint."""
    heights = -shards.points @ down
    lows = np.minimum.reduceat(heights, shards.point_starts[:-1])
    floor, top = heights.min(), heights.max()
    level = floor + min(_BASE * (top - floor), 0.1 * np.median(masses.volumes) ** (1 / 3))
    lowest = np.flatnonzero(lows <= level)

    rows = np.full(shards.size, -1)
    rows[lowest] = np.arange(len(lowest))
    face_tops = np.maximum.reduceat(heights[shards.corners], shards.corner_starts[:-1])
    is_sole = (shards.tags >= 0) & (face_tops <= level) & (face_normals(shards) @ down > 0.5)
    soles = areas_of(shards, np.where(is_sole, rows[owners_of(shards.face_starts)], -1), len(lowest))
    flat = bonds_over(_to_world(lowest), soles)
    sections = masses.volumes[lowest] ** (2 / 3)
    if (flat.areas > 0.05 * sections).any():
        return flat[flat.areas > 1e-4 * sections]
    # A round or tilted base has no footprint: pretend that it is set in mortar.
    feet = masses.centres[lowest] + down * (-masses.centres[lowest] @ down - lows[lowest])[:, None]
    return square_bonds(_to_world(lowest), sections, feet, np.tile(down, (len(lowest), 1)))


def anchor_pins(shards: Shards, masses: Masses, anchors: np.ndarray, down: np.ndarray) -> Bonds:
    is_held = in_anchors(shards, masses.centres, anchors).any(axis=0)
    return held_pins(np.flatnonzero(is_held), masses.volumes, masses.centres, down)


def in_anchors(shards: Shards, centres: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """(anchors, chunks) bool: its centre lies in the box. Each (4, 4) matrix maps the cube ±1 onto one.

    A box too small or thin to hold any centre pins the chunks that it reaches into.
    """
    inside, boxes = np.zeros((len(anchors), shards.size), bool), boxes_of(shards)
    for number in np.flatnonzero(np.abs(np.linalg.det(anchors)) > 1e-18):
        matrix, inverse = anchors[number], np.linalg.inv(anchors[number])
        inside[number] = (np.abs(centres @ inverse[:3, :3].T + inverse[:3, 3]) <= 1).all(axis=1)
        if not inside[number].any():
            local = boxes_of(shards._replace(points=shards.points @ inverse[:3, :3].T + inverse[:3, 3]))
            low, high = matrix[:3, 3] + np.outer((-1, 1), np.abs(matrix[:3, :3]).sum(axis=1))
            inside[number] = (
                (local[:, 0] <= 1) & (local[:, 1] >= -1) & (boxes[:, 0] <= high) & (boxes[:, 1] >= low)
            ).all(axis=1)
    return inside


def held_pins(chunks: np.ndarray, volumes: np.ndarray, centres: np.ndarray, down: np.ndarray) -> Bonds:
    """They hold those chunks whole."""
    pins = square_bonds(_to_world(chunks), volumes[chunks] ** (2 / 3), centres[chunks], np.tile(down, (len(chunks), 1)))
    return replace(pins, anchored=np.ones(len(chunks), bool))


def _to_world(chunks: np.ndarray) -> np.ndarray:
    return np.stack([chunks, np.full(len(chunks), WORLD)], axis=1).astype(np.int32)

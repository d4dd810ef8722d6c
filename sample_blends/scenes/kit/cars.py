"""Vehicles for the samples, on spoked wheels."""

import itertools
import math
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix

from .looks import material, paint, smooth
from .roles import configure, make
from .shapes import ORIGIN, Triple, box, cylinder, join, mesh, reshape

WHEELBASE, TRACK = 2.6, 1.6
ROOF = 1.1  # m above the hubs


def car(
    name: str = "Car",
    at: Triple = ORIGIN,
    heading: float = 0.0,
    colour: str = "#c8341f",
    preset: str = "HATCHBACK",
    **settings: Any,
) -> bpy.types.Object:
    """A ready vehicle standing on `at`; returns its body. It faces -Y, turned left by `heading`.

    The body's origin is midway between the hubs. An off-roader has larger wheels, and stands higher.
    """
    radius, raised = (0.44, 0.2) if preset == "OFF_ROADER" else (0.33, 0.0)
    body = reshape(_body(name, colour, min(radius + 0.08, 0.46)), lambda points: points + np.array([0, 0, raised]))
    stand = Matrix.Translation(at) @ Matrix.Rotation(heading, 4, "Z") @ Matrix.Translation((0, 0, radius))
    body.matrix_world = stand
    wheels = []
    for end, y in (("Front", -WHEELBASE / 2), ("Rear", WHEELBASE / 2)):
        for side, x in (("Left", TRACK / 2), ("Right", -TRACK / 2)):
            wheels.append(_wheel(f"{name} {end} {side}", radius))
            wheels[-1].matrix_world = stand @ Matrix.Translation((x, y, 0)) @ Matrix.Rotation(math.pi / 2, 4, "Y")
    make("vehicle", body, *wheels)
    bpy.ops.flotsam.vehicle_preset(preset=preset)
    return configure(body, "vehicle", **settings)


def truck(name: str, at: Triple, colour: str = "#2c6e9e", heading: float = 0.0, **settings: Any) -> bpy.types.Object:
    """A small flatbed, with its origin on the ground between its axles. It ends 2.7 m behind that.

    It faces -Y, turned left by `heading`.
    """
    lacquer, dark = material(f"{name} Paint", colour, roughness=0.3), material("Black Plastic", "#202226")
    cab = [(0.95, y, z) for y, z in ((-2.5, 0.95), (-2.5, 1.6), (-2.15, 2.35), (-0.9, 2.35), (-0.9, 0.95))]
    body = join(
        paint(_extruded(name, cab), lacquer),
        paint(box("Glass", (1.94, 0.8, 0.5), (0, -1.7, 1.95)), material("Car Glass", "#1c2b38", roughness=0.08)),
        paint(box("Frame", (1.1, 5.1, 0.4), (0, 0.1, 0.75)), dark),
        paint(box("Bed", (2.0, 3.3, 0.5), (0, 0.9, 1.25)), material("Planks", "#6d4a2b", mottle=0.3)),
    )
    _stand("vehicle", body, at, heading, (-1.6, 1.6))
    bpy.ops.flotsam.vehicle_preset(preset="TRUCK")
    return configure(body, "vehicle", **settings)


def trailer(
    name: str, hitch: Triple, colour: str = "#b8452c", heading: float = 0.0, **settings: Any
) -> bpy.types.Object:
    """A tank on one axle. Its drawbar points to the hitch, which must be 0.75 m above the ground."""
    tank = cylinder("Barrel", 0.7, 2.8, (0, 0, 1.6), (math.pi / 2, 0, 0))
    body = join(
        paint(box(name, (0.25, 4.4, 0.2), (0, -0.8, 0.75)), material("Black Plastic", "#202226")),
        smooth(paint(tank, material(f"{name} Paint", colour, roughness=0.3))),
    )
    body.data.transform(body.matrix_world)
    _stand("trailer", body, np.add(hitch, (-3 * math.sin(heading), 3 * math.cos(heading), -0.75)), heading, (0.0,))
    return configure(body, "vehicle", **settings)


def _stand(role: str, body: bpy.types.Object, at: Triple, heading: float, axles: tuple[float, ...]) -> None:
    stand, wheels = Matrix.Translation(at) @ Matrix.Rotation(heading, 4, "Z"), []
    body.matrix_world = stand
    for x, y in itertools.product((0.88, -0.88), axles):
        wheels.append(_wheel(f"{body.name} Wheel", 0.44))
        wheels[-1].matrix_world = stand @ Matrix.Translation((x, y, 0.44)) @ Matrix.Rotation(math.pi / 2, 4, "Y")
    make(role, body, *wheels)


def _extruded(name: str, outline: list[tuple[float, float, float]]) -> bpy.types.Object:
    """A side view, as (half width, y, z) from the nose over the top and back underneath, made solid."""
    count = len(outline)
    vertices = [(side * x, y, z) for side in (1, -1) for x, y, z in outline]
    band = [(i, (i + 1) % count, (i + 1) % count + count, i + count) for i in range(count)]
    return mesh(name, vertices, [*band, range(count - 1, -1, -1), range(count, 2 * count)])


def _body(name: str, colour: str, arch: float) -> bpy.types.Object:
    lacquer = material(f"{name} Paint", colour, roughness=0.25)
    dark, glass = material("Black Plastic", "#202226"), material("Car Glass", "#1c2b38", roughness=0.08)
    top = [(-2.02, -0.08), (-2.06, 0.2), (-1.95, 0.42), (-1.4, 0.54), (-0.75, 0.6), (1.88, 0.62), (1.96, 0.2)]
    arches = [
        (hub + arch * math.cos(angle), arch * math.sin(angle))
        for hub in (WHEELBASE / 2, -WHEELBASE / 2)
        for angle in np.linspace(-0.25, math.pi + 0.25, 12)
    ]
    body = paint(_extruded(name, [(0.86, y, z) for y, z in (*top, (1.92, -0.06), *arches)]), lacquer)
    cabin = [(0.8, -0.8, 0.58), (0.66, -0.1, ROOF - 0.04), (0.66, 1.35, ROOF - 0.04), (0.8, 1.84, 0.58)]
    parts = [
        paint(_extruded("Glass", cabin), glass),
        paint(box("Roof", (1.36, 1.6, 0.05), (0, 0.64, ROOF - 0.025)), lacquer),
        paint(box("Floor", (1.2, 3.5, 0.55), (0, 0, 0.185)), dark),
        paint(box("Grille", (0.8, 0.06, 0.14), (0, -2.04, 0.1)), dark),
        paint(box("Stripe", (0.3, 1.58, 0.01), (0, 0.64, ROOF)), material("White Paint", "#f2efe6", roughness=0.3)),
    ]
    for side in (1, -1):
        lamp = box("Lamp", (0.34, 0.08, 0.13), (side * 0.62, -1.99, 0.31), (-0.45, 0, 0))
        parts.append(paint(lamp, material("Headlamp", "#fff6d8", roughness=0.1)))
        parts.append(paint(box("Lamp", (0.3, 0.08, 0.14), (side * 0.66, 1.89, 0.46)), material("Tail Lamp", "#7a0c0c")))
        parts.append(paint(box("Pillar", (0.03, 0.1, 0.5), (side * 0.735, 0.7, 0.82), (0, -side * 0.28, 0)), lacquer))
    return smooth(join(body, *parts), math.radians(25))


def _wheel(name: str, radius: float) -> bpy.types.Object:
    width, alloy = 0.72 * radius, material("Alloy", "#d9dcdf", roughness=0.35)
    tyre = paint(cylinder(name, radius, width), material("Rubber", "#17181a", roughness=0.85))
    parts = [paint(cylinder("Rim", 0.68 * radius, 1.02 * width), material("Rim", "#44484d", roughness=0.4))]
    for angle in np.arange(5) * math.tau / 5:
        middle = (0.33 * radius * math.cos(angle), 0.33 * radius * math.sin(angle), 0)
        parts.append(paint(box("Spoke", (0.68 * radius, 0.17 * radius, 1.06 * width), middle, (0, 0, angle)), alloy))
    return smooth(join(tyre, *parts))

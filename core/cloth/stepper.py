"""Runs the substeps of a span, with contact."""

from functools import partial

import numpy as np

from ..compute.jit import kernel
from ..deformable.contact.constraints import Constraints
from ..deformable.contact.obstacles import RigidBodies
from ..deformable.contact.reaction import Reaction, carry_ties, pull_on_ties
from ..deformable.contact.scene import Sheet, Sheets
from ..deformable.contact.solve import solve_contacts
from ..deformable.contact.stepper import ContactStepper
from ..domain import Span
from ..errors import FlotsamError
from ..scene.colliders import Colliders
from .fabric import Fabric
from .model import Model
from .motion import changing_arrays
from .net import Net
from .substep import Substepping, finish, predict, solve
from .substep_rate import Gauge


def make_contact(fabric: Fabric, net: Net, model: Model, rides_on: np.ndarray, colliders: Colliders) -> ContactStepper:
    touches = fabric.painted("no_contact")[net.vertex] <= 0.5
    triangles, ropes = (each.compress(touches[each.T].any(axis=0), axis=0) for each in (net.triangles, net.ropes))
    friction, painted = (fabric.setting(name)[net.owner] for name in ("friction", "painted_friction"))
    friction = friction + (painted - friction) * fabric.painted("friction")[net.vertex]
    sheets = [
        Sheet(
            name=cloth.name,
            triangles=triangles[net.owner[triangles[:, 0]] == number],
            ropes=ropes[net.owner[ropes[:, 0]] == number],
            thickness=cloth.settings.thickness,
            self_collision=cloth.settings.self_collision,
            layer=cloth.settings.layer,
            uid=cloth.uid,
            ignore=cloth.ignore,
        )
        for number, cloth in enumerate(fabric.cloths)
    ]
    for sheet in sheets:
        if not (len(sheet.triangles) or len(sheet.ropes)):
            raise FlotsamError(
                f'The No Contact group of "{sheet.name}" covers all of it. Clear it, and use Ignore and Self Collision.'
            )
    is_pinned = np.concatenate([cloth.pin_weights for cloth in fabric.cloths])[net.vertex] > 0
    together = Sheets(sheets, net.rest, net.kin, rides_on, friction, is_pinned)
    return ContactStepper(model.particles, together, colliders, changing_arrays(model))


def run_span(
    model: Model,
    contact: ContactStepper,
    span: Span,
    steps: Substepping,
    origin: np.ndarray,
    bodies: RigidBodies | None,
    gauge: Gauge,
) -> bool:
    """False if it must be taken again from its beginning: see `ContactStepper.advance`."""
    finer = _with_substeps(steps, contact.begin(span, steps.count, origin, bodies))
    return contact.advance(span, finer.count, steps.count, partial(_run, model, finer), gauge.overstrained)


def _with_substeps(steps: Substepping, count: int) -> Substepping:
    finer = count / steps.count
    return steps._replace(
        h=steps.h / finer,
        count=count,
        wind_every=round(steps.wind_every * finer),
        facing_every=round(steps.facing_every * finer),
    )


@kernel
def _run(
    model: Model, steps: Substepping, first: int, count: int, constraints: Constraints, reaction: Reaction
) -> None:
    rows = model.particles.rows
    for done in range(count):
        predict(model, steps, first + done)
        carry_ties(rows, reaction, done + 1)
        solve(model, steps, first + done)
        solve_contacts(rows, constraints, reaction, done + 1)
        pull_on_ties(rows, reaction, done + 1)
        finish(model, steps)

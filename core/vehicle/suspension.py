"""Springs, dampers, anti-roll bars and bump stops. A wheel has no weight of its own: it follows the ground."""

from ..compute.jit import inline, routine
from ..compute.vec import dot
from ..rigid.constraints.scalar import SolverBodies
from .contact import contact_velocity, exchange
from .records import Record, get
from .tuning import (
    DAMPER_LIMIT,
    FASTEST_DROP,
    FASTEST_RECOVERY,
    LEAST_FACING,
    SLOWEST_DROP,
    STOP_LIMIT,
    STOP_RECOVERY,
    TYRE_SQUASH,
)


@inline
def spring_force(wheel: Record, opposite: Record) -> float:
    """k (L_rest − (L_hit − R)), where the rest length holds the preload, plus the bar."""
    squeeze = min(wheel.lift, wheel.highest) - wheel.rest_lift
    twist = squeeze - (min(opposite.lift, opposite.highest) - opposite.rest_lift)
    return wheel.preload + wheel.stiffness * squeeze + wheel.bar_stiffness * twist


@inline
def dropped(wheel: Record, step: float) -> float:
    """The lift after a substep with nothing beneath: the spring extends as fast as the damper lets it."""
    speed = wheel.spring_force / max(wheel.damping, 1e-30)
    speed = min(max(speed, SLOWEST_DROP * wheel.radius), FASTEST_DROP * wheel.radius)
    return max(min(wheel.lift, wheel.highest) - speed * step, wheel.lowest)


@routine
def solve_spring(bodies: SolverBodies, wheel: Record, step: float) -> None:
    """The ground pushes along its normal, by as much as balances the wheel along its strut.

    On a kerb's edge the traction carries part of the load, which is how a driven wheel climbs it.
    """
    normal, inverse_mass, facing = get(wheel.normal), wheel.inverse_mass[2], wheel.facing
    # The separating speed, without this wheel's own impulse.
    separating = dot(contact_velocity(bodies, wheel), normal) - inverse_mass * wheel.normal_impulse
    resistance = (wheel.damping + step * wheel.stiffness) / facing
    lifting = wheel.traction[0] * wheel.lean[0] + wheel.traction[1] * wheel.lean[1]
    bearing = max(facing + lifting / max(wheel.normal_impulse, 1e-300), LEAST_FACING)  # strut force over normal force
    sprung = step * (wheel.spring_force - resistance * separating) / (bearing + step * resistance * inverse_mass)
    sprung = min(sprung, step * (wheel.spring_force + DAMPER_LIMIT * wheel.preload) / bearing)

    separation = (wheel.highest - wheel.lift) * facing
    least_separating = (
        -separation / step
        if separation > 0
        else min(-separation * STOP_RECOVERY / step, FASTEST_RECOVERY * wheel.radius)
    )
    least_separating -= min(wheel.run_in, max(separation + TYRE_SQUASH * wheel.radius * facing, 0.0) / step)
    stopped = min((least_separating - separating) / inverse_mass, STOP_LIMIT * wheel.preload * step)

    impulse = max(sprung, stopped, 0.0)
    exchange(bodies, wheel, normal * (impulse - wheel.normal_impulse))
    wheel.normal_impulse = impulse

"""How finely frames are divided for all that meets in them."""

import math

TICK_RATE = 72.0  # Hz, at least: how often rigid bodies collide and domains exchange forces


def ticks_in(duration: float) -> int:
    """The number of ticks. A tick's own duration gives 1, in spite of rounding."""
    return max(1, math.ceil(duration * TICK_RATE - 0.01))

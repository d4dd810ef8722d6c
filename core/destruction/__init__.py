"""Structures of bonded chunks: what damages the bonds, and what comes loose when they break.

Read `setup`, `graph` and `health`, then `domain`. Damage comes from `impacts` (the artist's blasts), `blows`
(collisions) and `stress` (solved by `equilibrium`, and worn in by `overload`). `actors` finds what has come loose, and
`journal` writes the events. `self_weight` warns of what could never stand.
"""

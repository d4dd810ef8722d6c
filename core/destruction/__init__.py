"""Structures of bonded chunks: what damages the bonds, and what comes loose when they break.

Read `setup`, `graph` and `health`, then `domain`. The solver's constants are in `tuning`.

- Damage comes from `impacts` (the artist's blasts), `blows` (found by `collisions`) and `stress` under load.
- `backing` finds what a struck body is pressed against, and `resistance` takes the blow's cost out of the motion.
- `loading` gathers the loads, `equilibrium` solves for the stress, `failure` judges it and `overload` does the damage.
- `actors` finds what has come loose, `hinges` hold it where steel crosses a crack, and `journal` writes the events.
- `footing` moves pinned actors with what they stand on, and `direction` applies the artist's keys.
"""

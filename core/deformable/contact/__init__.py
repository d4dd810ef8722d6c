"""Keeps cloth from passing through itself, other cloth, colliders and rigid bodies.

A *row* is a vertex of cloth or of an obstacle, as `scene` numbers those that `obstacles` finds near.
Read `stepper`, then `tracker`.
Finding pairs: `detector`, over `surface` and `tree`, runs `broad`, `prune` and `narrow`.
Solving them: `schedule`, `constraints`, `solve`, `cache`, and `reaction` for rigid bodies.
When that was not enough: `repair`, `snags` with `sides`, and `tangles`, which grant `waivers`.
For keys between frames: `trail`.
"""

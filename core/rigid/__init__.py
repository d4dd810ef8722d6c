"""Rigid bodies: convex hulls, their contacts, and a soft-step solver.

Read `setup` and `bodies`, then `domain`, whose tick calls `collision/`, `solver/`, `motion` and `sleep` in that order.
`assembly` and `shapes/` make the arrays at time zero, and `grouping` makes bodies of pieces. Other domains use
`bodies`, `inertia` and `queries`. `displacement` serves the add-on. All tuning is in `tolerances`.
"""

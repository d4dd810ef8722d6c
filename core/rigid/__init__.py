"""Rigid bodies: convex hulls, their contacts, and a solver whose unit is the island.

Read `setup`, then `domain` and `stepper`, which calls `collision/` and then `dynamics/` with its `constraints/`.
`assembly` and `shapes/` make the arrays at time zero, and `grouping` makes bodies of pieces. Other domains use
`ports/` and `queries`. `displacement` serves the add-on. The solver's constants are in `tuning`.
"""

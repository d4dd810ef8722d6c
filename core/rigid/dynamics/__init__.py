"""Moves the bodies through one step. The unit is the island: nothing is decided for more than one at a time.

Read `solver`. It finds the islands (`graph`), plans them (`planning`, with `batches` for threads and lanes and `passes`
for when to stop), and solves them (`step`, with `exchange` to load and store, and `integration` for the bodies).
`motion` keeps the result, and `report` lists the contacts. `refinement` chooses how many steps a tick takes,
`keyframes` moves kinematic bodies, `sleep` stops islands that have come to rest, and `showing` poses the pieces.
"""

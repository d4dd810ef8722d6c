"""Moves the bodies through one step. The unit is the island: nothing is decided for more than one at a time.

Read `solver`. It finds the islands (`graph`), lays them out for threads and lanes (`batches`), and solves them (`step`,
with `integration` for the bodies and `passes` for when to stop). `motion` keeps the result, and `report` lists the
contacts. `refinement` chooses how many steps a tick takes, `keyframes` moves kinematic bodies, and `sleep` stops
islands that have come to rest.
"""

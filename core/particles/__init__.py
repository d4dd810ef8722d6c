"""Nets of particles and constraints, shared by cloth and water.

Read `state` and `batching`, then `distance`, the simplest constraint. `strands` solves the paths that `tracing` finds.
"""

"""The spine: one clock, independent groups, and their memory.

Read `setup` and `world`, which steps one group. `simulation` runs all groups and remembers their frames.
"""

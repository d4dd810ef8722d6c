"""Steps the domains, in independent groups of objects, and caches their frames.

Read `setup` and `world`, which steps one group. `simulation` runs all groups and remembers their frames.
"""

"""Makes one sound solid of any mesh.

Read `pipeline`, then its steps in order: `cleaning`, `closing`, `self_union` and, as a last resort, `remesh`.
"""

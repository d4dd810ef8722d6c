"""Where two domains push on one another. Each pair has a module that keeps the `Coupling` contract of `core/domain.py`.

`water_cloth` is the shortest. `rigid_water` has its kernels in `floaters`, and `rigid_cloth` in `body_courses` and
`carried_pins`.
"""

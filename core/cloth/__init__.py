"""Cloth and ropes.

Read `settings` and `setup`. `garment/` turns each mesh into the sheet that is simulated, and `dressing` warms it up.
Building goes from `fabric` (the sheets as cut) to `net` (particles) to `material` (stiffness) to `model` (all that a
substep needs). `domain` schedules each `island`, and `regrouping` joins and parts them. Then `drive`, `stepper` and
`substep`, which calls `air`, `pins`, `tethers`, `leashes` and the constraints of `deformable/`. Between frames:
`substep_rate`, `fitting`, `tearing`. What it meets: `deformable/contact/`, `bodies/`, `immersion`.
"""

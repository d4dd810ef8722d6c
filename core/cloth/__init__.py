"""Cloth and ropes.

Read `settings` and `setup`. Building goes from `fabric` (the meshes as cut) to `net` (particles) to `material`
(stiffness) to `model` (all that a substep needs). `domain` schedules each `island`, and `regrouping` joins and parts
them. Then `stepper` and `substep`, which calls `air`, `pins`, `tethers`, `bending` and the constraints of `particles/`.
Between frames: `substep_rate`, `fitting`, `tearing`, `sleep`. What it meets: `contact/`, `bodies/`, `immersion`.
"""

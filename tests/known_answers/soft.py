from soft_scenes import settled, soft_box

from . import SECOND_ORDER, known_answer

ACROSS = (3, 4, 6), "cells across"

# Timoshenko's beam: 1.5 ρ g L⁴ / E h² in bending, and 1.2 ρ g L² / E in shear.
SAG = 1000 * 9810 * (1.5 * 0.8**4 / 0.2**2 + 1.2 * 0.8**2) / 1e7


@known_answer("Hanging bar", "1 m at 1 MPa: extension ρ g L² / 2 E", 4.905, "mm", *ACROSS, SECOND_ORDER)
def hanging_bar(n, fps):
    bar = soft_box((0.2, 0.2, 1), lambda p: p[:, 2] > 0, stiffness=1e6, poisson=0, damping=1, cells=5 * n**3)
    return 1000 * (-0.5 - settled(bar, 1, fps)[bar.positions[:, 2] < 0, 2].mean())


@known_answer("Soft cantilever", "0.8 × 0.2 m at 10 MPa: sag, by Timoshenko", SAG, "mm", *ACROSS, SECOND_ORDER)
def cantilever(n, fps):
    beam = soft_box((0.8, 0.2, 0.2), lambda p: p[:, 0] < 0, stiffness=1e7, poisson=0, damping=5, cells=4 * n**3)
    return -1000 * settled(beam, 1, fps)[beam.positions[:, 0] > 0, 2].mean()

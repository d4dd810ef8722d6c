from soft_scenes import settled, soft_box

from . import known_answer


def hanging_bar(across):
    bar = soft_box((0.2, 0.2, 1), lambda p: p[:, 2] > 0, stiffness=1e6, poisson=0, damping=1, cells=5 * across**3)
    return float(1000 * (-0.5 - settled(bar, 1)[bar.positions[:, 2] < 0, 2].mean()))


def cantilever(across):
    beam = soft_box((0.8, 0.2, 0.2), lambda p: p[:, 0] < 0, stiffness=1e7, poisson=0, damping=5, cells=4 * across**3)
    return float(-1000 * settled(beam, 1)[beam.positions[:, 0] > 0, 2].mean())


# Timoshenko's beam: 1.5 ρ g L⁴ / E h² in bending, and 1.2 ρ g L² / E in shear.
SAG = 1000 * 9810 * (1.5 * 0.8**4 / 0.2**2 + 1.2 * 0.8**2) / 1e7

for across in (3, 4, 6):
    # The substep allows 5%. Linear tetrahedra also stiffen in bending, as the square of the cell.
    known_answer("Hanging bar", f"extension of 1 m at 1 MPa, {across} cells across", 4.905, "mm", 0.05 * 4.905)(
        lambda across=across: hanging_bar(across)
    )
    known_answer(
        "Soft cantilever",
        f"sag of 0.8 × 0.2 m at 10 MPa, {across} cells across",
        round(SAG, 2),
        "mm",
        round(SAG * (0.05 + 1 / across**2), 1),
    )(lambda across=across: cantilever(across))

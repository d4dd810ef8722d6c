"""Measures every known answer and writes the page of them, to the path given. Fails if one is worse than allowed."""

import itertools
import sys
from pathlib import Path
from typing import NamedTuple

from . import AIM, FLOOR, FRAME_RATES, all_answers

INTRODUCTION = """# Validation

Each case has an answer from a textbook or a conservation law. `python dev.py validate` simulates it at three
resolutions n and at {rates} frames a second, and writes this page. `python dev.py test` makes two of those nine runs.
The cases are in `tests/known_answers/`.

Of the {count} independent cases, {worst} are within {aim:.0%} in all nine runs, and {finest} at their finest n.
{missed} are outside their tolerance, and are listed under [Misses](#misses).

- **Worst** is the run that is furthest from the known answer. **Finest** is the worst error at the largest n.
- **Tolerance** is {floor:.1%} for rounding and measuring, plus the order of the method's error, plus any uncertainty
  of the known answer. Where that answer is 0, the setup says what the error is a fraction of.
- A *fitted* case was used to choose a preset, and a *self-check* compares the code with Flotsam's own formula.
  Neither is evidence about the real world, and neither is counted above.
"""
COLUMNS = ["| Case | Setup | n | Known | Worst | Error | Finest | Tolerance |", "|---|---|---|--:|--:|--:|--:|---|"]


class Run(NamedTuple):
    size: float  # of the error
    resolution: float
    fps: int
    measured: float


def sweep(answer):
    runs = [(n, fps, float(answer.measure(n, fps))) for n in answer.resolutions for fps in FRAME_RATES]
    return [Run(abs(answer.error(measured)), n, fps, measured) for n, fps, measured in runs]


def finest(answer, runs):
    return max(run for run in runs if run.resolution == answer.resolutions[-1])


def is_within(runs, bound):
    return all(run.size <= bound(run.resolution) for run in runs)


def row(answer, runs):
    worst, label = max(runs), f" (*{answer.label}*)" if answer.label else ""
    terms = f"{FLOOR:.1%}", answer.truncation.formula, f"{100 * answer.margin:.2g}%" if answer.margin else ""
    cells = (
        answer.case + label,
        answer.setup,
        f"{', '.join(map(str, answer.resolutions))} {answer.counted}",
        f"{answer.expected:.4g} {answer.unit}",
        f"{worst.measured:.{2 if answer.scale else 4}g} {answer.unit}",
        *(f"{answer.error(run.measured):+z.1%}" for run in (worst, finest(answer, runs))),
        " + ".join(filter(None, terms)) + ("" if is_within(runs, answer.tolerance) else " **missed**"),
    )
    return "| " + " | ".join(cell.strip() for cell in cells) + " |"


def main(page):
    tables, results = [], []
    for domain, answers in itertools.groupby(all_answers(), key=lambda answer: answer.domain):
        tables += [f"## {domain.replace('_', ' ').capitalize()}\n", *COLUMNS]
        for answer in answers:
            results.append((answer, sweep(answer)))
            tables.append(row(*results[-1]))
            print(tables[-1], flush=True)
        tables.append("")
    independent = [(answer, runs) for answer, runs in results if not answer.label]
    outside = [(answer, [run for run in runs if not is_within([run], answer.tolerance)]) for answer, runs in results]
    misses = [(answer, max(runs)) for answer, runs in outside if runs]
    introduction = INTRODUCTION.format(
        rates="{}, {} and {}".format(*FRAME_RATES),
        count=len(independent),
        worst=sum(max(runs).size <= AIM for _, runs in independent),
        finest=sum(finest(*result).size <= AIM for result in independent),
        missed=len(misses),
        aim=AIM,
        floor=FLOOR,
    )
    tables += ["## Misses\n", "| Case | Worst at | Cause |", "|---|---|---|"]
    for answer, run in misses:
        cause = answer.miss.cause if answer.miss else "Not known."
        tables.append(f"| {answer.case} | n = {run.resolution}, {run.fps} fps | {cause} |")
    page.write_text("\n".join([introduction, *tables, ""]), encoding="utf-8")
    return 0 if all(is_within(runs, answer.allowed) for answer, runs in results) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

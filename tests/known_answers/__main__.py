"""Measures every known answer and writes the page of them, to the path given. Fails if one is out of tolerance."""

import itertools
import sys
from pathlib import Path

from . import all_answers

INTRODUCTION = """# Validation

Each case has an answer from a textbook or a conservation law. `python dev.py validate` simulates them all and writes
this page; `python dev.py test` fails when one leaves its tolerance. The cases are in `tests/known_answers/`.
"""


def main(page):
    lines, all_within = [INTRODUCTION], True
    for domain, answers in itertools.groupby(all_answers(), key=lambda answer: answer.domain):
        lines += [f"## {domain.replace('_', ' ').capitalize()}\n"]
        lines += ["| Case | Setup | Known | Measured | Error | Tolerance |", "|---|---|--:|--:|--:|--:|"]
        for answer in answers:
            measured = answer.measure()
            error = measured - answer.expected
            within = abs(error) <= answer.tolerance
            all_within &= within
            numbers = (f"{answer.expected:.4g}", f"{measured:.4g}", f"{error:+.2g}", f"±{answer.tolerance:.2g}")
            cells = [answer.case, answer.setup, *(f"{number} {answer.unit}".strip() for number in numbers)]
            cells[-1] += "" if within else " **missed**"
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
            print(lines[-1], flush=True)
        lines.append("")
    page.write_text("\n".join(lines), encoding="utf-8")
    return 0 if all_within else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))

"""Writes the tables and the plot of docs/performance.md. Its prose, outside the marked blocks, is left alone."""

import math
from pathlib import Path

from .figures import Figure
from .results import Result

_PAGE = Path(__file__).parents[2] / "docs" / "performance.md"
_PLOT = _PAGE.parent / "images" / "performance.png"
_RACES = "races"


def cells(figure: Figure) -> list[str]:
    """Its name, value, target and quality."""
    bounds = (("at most", figure.at_most), ("at least", figure.at_least))
    target = ", ".join(f"{words} {_amount(bound, figure.unit)}" for words, bound in bounds if bound is not None)
    return [
        figure.name,
        _amount(figure.value, figure.unit),
        target + ("" if figure.met else " **missed**"),
        figure.quality,
    ]


def write(results: dict[str, Result]) -> None:
    races = {name: result for name, result in results.items() if name.startswith(f"{_RACES}.")}
    others = {name: result for name, result in results.items() if name not in races}
    blocks = {"races": _tables(races), "figures": _parts(others), "losses": _losses(results)}
    text = _PAGE.read_text(encoding="utf-8")
    for name, lines in (blocks | {"hardware": _hardware(results)}).items():
        before, opening, rest = text.partition(f"<!-- {name} -->\n")
        text = before + opening + "\n".join(lines).strip() + "\n" + rest[rest.index("<!-- end -->") :]
    _PAGE.write_text(text, encoding="utf-8")
    if races:
        _plot(races)


def _amount(value: float, unit: str) -> str:
    """Three significant digits, never with an exponent."""
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value and math.isfinite(value) else 0
    number = f"{value:,.{decimals}f}"
    number = number.rstrip("0").rstrip(".") if decimals else number
    return f"{number}{unit}" if unit in ("", "%", "×") else f"{number} {unit}"


def _tables(results: dict[str, Result]) -> list[str]:
    lines = []
    for name, result in results.items():
        lines += [f"**`{name}`**: {result.scene} Peak memory {result.peak_memory:,} MB.", ""]
        lines += ["| Figure | Measured | Target | Quality |", "|---|--:|---|---|"]
        lines += [f"| {' | '.join(cells(figure))} |" for figure in result.figures] + [""]
    return lines


def _parts(results: dict[str, Result]) -> list[str]:
    lines = []
    for part in dict.fromkeys(name.partition(".")[0] for name in results):
        lines += [f"### {part.replace('_', ' ').capitalize()}", ""]
        lines += _tables({name: result for name, result in results.items() if name.startswith(f"{part}.")})
    return lines


def _losses(results: dict[str, Result]) -> list[str]:
    lines = []
    for name, result in results.items():
        for figure in result.figures:
            slower = name.startswith(f"{_RACES}.") and figure.name.startswith("Against") and figure.value < 1
            if slower or not figure.met:
                title, value, target, quality = cells(figure)
                lines.append(f"- `{name}`, {title}: {'; '.join(filter(None, (value, target, quality)))}")
    return lines or ["In these figures, no peer is faster and no target is missed."]


def _hardware(results: dict[str, Result]) -> list[str]:
    machines = {result.machine: result.date for result in sorted(results.values(), key=lambda result: result.date)}
    return [f"- {machine}. Last measured on {date}." for machine, date in machines.items()]


def _plot(races: dict[str, Result]) -> None:
    from matplotlib.figure import Figure as Canvas

    times = {name: [each for each in race.figures if each.unit.startswith("ms")] for name, race in races.items()}
    canvas = Canvas(figsize=(8, 0.3 * sum(map(len, times.values())) + 0.45 * len(times)), layout="constrained")
    panels = canvas.subplots(len(times), squeeze=False, height_ratios=[len(each) for each in times.values()])[:, 0]
    for panel, (name, figures) in zip(panels, times.items(), strict=True):
        colours = ["#1f7a8c" if figure.name.startswith("Flotsam") else "#b9b9b9" for figure in figures]
        bars = panel.barh([figure.name for figure in figures], [figure.value for figure in figures], color=colours)
        panel.bar_label(bars, [_amount(figure.value, figure.unit) for figure in figures], padding=4)
        panel.set_title(name.partition(".")[2], loc="left", fontweight="bold", fontsize=11)
        panel.set(xticks=[], xlim=(0, 1.25 * max(figure.value for figure in figures)))
        panel.tick_params(length=0)
        panel.spines[:].set_visible(False)
        panel.invert_yaxis()
    _PLOT.parent.mkdir(exist_ok=True)
    canvas.savefig(_PLOT, dpi=100, metadata={"Software": None})

"""The race as Markdown."""

import math
from collections.abc import Iterable, Sequence

from benchmarks.race.contest import Contest, Entrant
from benchmarks.race.standings import Heat, Race, Standing
from benchmarks.workloads import CONTROLS, NAMES, RECIPES


def headline(race: Race) -> str:
    rows = [_speedup_row(standing) for standing in race.standings() if standing.contest.headline]
    return _table(["speed-up over the fastest rival", *NAMES, "mean"], rows)


def summary(race: Race) -> str:
    rows = [[*_speedup_row(standing), _target(standing.contest)] for standing in race.standings()]
    misses = [
        f"- {standing.contest.title}: {'; '.join(standing.misses())}."
        for standing in race.standings()
        if standing.misses()
    ]
    verdict = "\n".join(["Missed:\n", *misses]) if misses else "Every target is met."
    return f"{_table(['speed-up', *NAMES, 'mean', 'target'], rows)}\n\n{verdict}"


def setup(race: Race) -> str:
    machine = race.machine
    versions = ", ".join(f"{name} {found or 'missing'}" for name, found in race.versions.items())
    settings = [f"`{name}={value}`" for name, value in machine["environment"].items()]
    sizes = {heat.workload: heat.size for heat in race.heats if heat.contest == "predict"}
    workloads = [
        [name, RECIPES[name].description, f"{n:,} x {d}", f"{rows} x {cols}"]
        for name, (n, d, rows, cols) in sizes.items()
    ]
    return (
        f"Measured on {machine['date']} on {machine['cores']} cores ({machine['cpu']}), "
        f"{machine['system']}, Python {machine['python']}. NumPy's BLAS "
        f"({'; '.join(machine['blas'])}) reaches {machine['gflops']:.0f} GFLOP/s on a large "
        f"float32 matrix product. Thread and BLAS settings: {', '.join(settings) or 'none'}.\n\n"
        f"Versions: {versions}.\n\n"
        + _table(["workload", "data", "rows x features", "map"], workloads, align="---")
    )


def details(race: Race) -> str:
    return "\n\n".join(_details(standing, race.machine["gflops"]) for standing in race.standings())


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{_digits(seconds / size, 3)} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def _details(standing: Standing, gflops: float) -> str:
    contest, heats = standing.contest, standing.heats
    rows = [
        [entrant.name, *(_time_cell(standing, heat, entrant) for heat in heats)]
        for entrant in contest.entrants
        if entrant.name in heats[0].results
    ]
    if not contest.measures_cost:
        columns = [_comparison(heat, contest.ours[0].name, gflops) for heat in heats]
        for title in dict.fromkeys(title for column in columns for title in column):
            rows.append([f"*{title}*", *(column.get(title, "") for column in columns)])
    table = _table(["", *(heat.workload for heat in heats)], rows)
    return f"### {contest.title}\n\n{contest.method}\n\n{table}"


def _time_cell(standing: Standing, heat: Heat, entrant: Entrant) -> str:
    contest, result = standing.contest, heat.results[entrant.name]
    if result.seconds is None:
        return str(result.absent)
    text = duration(result.seconds / (heat.size[0] if contest.per_row else 1))
    if result.subset:
        return f"~{text} [{result.subset:,}]"
    if entrant in contest.ours:
        speedup = heat.speedup(entrant.name)
        return f"{text} ({_ratio(speedup, contest, standing.fast_enough(heat, entrant.name))})"
    return f"**{text}**" if entrant.name == heat.fastest_rival else text


def _speedup_row(standing: Standing) -> list[str]:
    contest, mean, least_mean = standing.contest, standing.mean(), standing.contest.target.mean
    cells = {
        heat.workload: _ratio(speedup, contest, standing.met(heat))
        for heat, speedup in zip(standing.heats, standing.speedups(), strict=True)
    }
    mean_cell = _ratio(mean, contest, mean >= least_mean) if mean and least_mean else ""
    return [contest.title, *(cells.get(name, "") for name in NAMES), mean_cell]


def _ratio(speedup: float | None, contest: Contest, met: bool) -> str:
    if speedup is None:
        return "-"
    text = f"{_digits(1 / speedup)}x time" if contest.measures_cost else f"{_digits(speedup)}x"
    return text if met else f"{text} ✗"


def _target(contest: Contest) -> str:
    each, mean, controls, of_floor = contest.target
    parts = [f"at most {1 / each:g}x time" if contest.measures_cost else f"{each:g}x"]
    if mean:
        parts.append(f"mean {mean:g}x")
    if controls:
        parts.append(f"{' and '.join(CONTROLS)} {controls:g}x")
    if of_floor and contest.floor:
        parts.append(f"or at most {of_floor:g}x the time of a {contest.floor.name}")
    return ", ".join(parts)


def _comparison(heat: Heat, ours: str, gflops: float) -> dict[str, str]:
    """Each figure as "ours / the fastest rival's"."""
    sides = [_figures(heat, name, gflops) for name in (ours, heat.fastest_rival) if name]
    return {title: " / ".join(side.get(title, "-") for side in sides) for title in sides[0]}


def _figures(heat: Heat, entrant: str, gflops: float) -> dict[str, str]:
    result = heat.results[entrant]
    figures = {
        title: f"{value:.0e}" if 0 < abs(value) < 1e-3 else f"{value:.4g}"
        for title, value in result.figures.items()
    }
    if result.peak_mb is not None:
        figures["peak memory, MB"] = f"{max(result.peak_mb, 0):,.0f}"
    if heat.flop and result.seconds:
        figures["share of matrix-product rate"] = f"{heat.flop / result.seconds / gflops / 1e9:.0%}"
    return figures


def _digits(value: float, least: int = 2) -> str:
    """At least so many significant digits, with no exponent."""
    return f"{value:,.{max(0, least - 1 - math.floor(math.log10(value)))}f}"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str = "--:") -> str:
    lines = [header, ["---", *[align] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)

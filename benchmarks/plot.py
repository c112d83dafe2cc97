"""Time against error: a panel for each problem, and a line for each contender."""

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.contenders import CONTENDERS, OURS
from benchmarks.problems import PROBLEMS
from benchmarks.race import front

COLOURS = dict(zip(CONTENDERS, ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#444444"]))
MARKERS = dict(zip(CONTENDERS, "os^DvP"))


def draw(races: dict[str, Any], path: Path) -> None:
    columns = min(4, len(races) + 1)
    rows = math.ceil((len(races) + 1) / columns)
    picture = Figure(figsize=(3.6 * columns, 3.2 * rows), layout="constrained")
    panels, legend = list(picture.subplots(rows, columns, squeeze=False).flat), {}
    for panel, (name, results) in zip(panels, races.items()):
        problem = PROBLEMS[name]
        for contender, result in results.items():
            if not result["runs"]:
                continue
            style = {"color": COLOURS[contender], "marker": MARKERS[contender], "markersize": 4}
            every, best = (
                ([max(run["error"], problem.floor) for run in runs], [run["seconds"] * 1e3 for run in runs])
                for runs in (result["runs"], front(result["runs"]))
            )
            panel.loglog(*every, linestyle="", alpha=0.2, **style)
            legend[contender] = panel.loglog(*best, linewidth=2.2 if contender == OURS else 1.2, **style)[0]
        legend["accuracy asked for"] = panel.axvline(problem.accuracy, color="grey", linestyle=":")
        low, high = panel.get_ylim()
        panel.set(title=problem.title, xlabel="largest error, m", ylabel="CPU time, ms")
        panel.set_ylim(10 ** math.floor(math.log10(low)), 10 ** math.ceil(math.log10(high)))
        panel.tick_params(which="minor", labelleft=False)
        panel.grid(alpha=0.25)
    for panel in panels[len(races) :]:
        panel.set_axis_off()
    names = sorted(legend, key=lambda name: name not in CONTENDERS)
    title = "Lower and further left is better.\nPale marks are settings that\nanother one beats."
    panels[len(races)].legend([legend[name] for name in names], names, loc="center", title=title, frameon=False)
    picture.savefig(path, dpi=110)

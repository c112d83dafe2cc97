"""Which columns to show: those that were asked for, or else a few that tell the most."""

import fnmatch
from collections.abc import Collection, Hashable, Sequence
from itertools import chain

import numpy as np

from linkwright.dimensions import Dimension
from linkwright.errors import ModelError
from linkwright.model.main_quantities import select
from linkwright.model.model import Model
from linkwright.model.parts import GROUND
from linkwright.model.values.parser import split_list
from linkwright.presentation.series import quiet
from linkwright.results.motion import Floats, Motion

CURVES = 48  # in one figure
_TIED = 1e-9  # of a force: peaks that are nearer are equal, and the last body is named
_MAIN_PLOTS, _MAIN_CURVES = 3, 3  # where none are asked for: plots, and curves in each
_BULK = 0.05, 0.95  # the quantiles that give a curve's span, so that the rows beside a pole do not count
_CONSTANT = 1e-7  # of the largest value in its unit: a smaller span may be the error of a solve near a singular pose
_FLATTENED = 0.1  # of a plot's height: a curve with a smaller span would look level
_SAME_CURVE = 1e-5  # of a curve's span, which is far less than a line's width
_MOST_ROWS = 0.9  # two curves are the same if they are so on this share of the rows
_SPEEDS_AND_PLACES = (".omega", ".speed", "_dot"), (".vx", ".vy", ".vz"), (".x", ".y", ".z")
_RATES = {"angle": ("omega", "alpha"), "travel": ("speed", "acceleration")} | {x: (f"v{x}", f"a{x}") for x in "xyz"}


def rates_of(name: str, model: Model) -> list[str]:
    """The names of a position column's velocity and acceleration, if it is one."""
    if name in model.mechanism.coordinates:
        return [f"{name}_dot", f"{name}_ddot"]
    owner, _, attribute = name.rpartition(".")
    return [f"{owner}.{rate}" for rate in _RATES.get(attribute, ()) if owner]


def picked(motion: Motion, columns: Sequence[str]) -> list[str]:
    """Names, patterns such as 'rod.*', lists with commas, and expressions."""
    names: list[str] = []
    for text in columns:
        if not isinstance(text, str):
            raise ModelError(f'Name each column with text, as in plot("B.x", "B.y"), not with {text!r:.40}.')
        for part in [text] if text in motion.columns else split_list(text):
            matches = [part] if part in motion.columns else [n for n in motion if fnmatch.fnmatchcase(n, part)]
            if not matches and "*" in (part[:1], part[-1:]):
                raise ModelError(f"No column matches '{part}'.")
            names += matches or [motion.model.measure(part).text]
    if len(names := list(dict.fromkeys(names))) > CURVES:
        raise ModelError(f"That is {len(names)} curves, and a figure holds {CURVES} at most. Choose fewer.")
    return names


def largest_at_pins(motion: Motion, names: Sequence[str], of_rows: bool = False) -> list[str]:
    """Of each pin's forces on its bodies, the one with the highest peak. One that is undetermined may be that."""
    found = [x.max() for x in motion.arrays(names)] if of_rows else [each.max for each in motion.statistics(names)]
    largest: dict[str, tuple[str, float]] = {}
    for name, peak in zip(names, np.nan_to_num(found, nan=np.inf, posinf=np.inf).tolist()):
        place = name.partition(".")[2] if name.count(".") == 2 else name  # BODY.POINT.f, or JOINT.f
        if place not in largest or peak >= (1 - _TIED) * largest[place][1]:
            largest[place] = name, peak
    return [name for name, _ in largest.values()]


def main_curves(motion: Motion, across: str) -> list[list[str]]:
    """The main plots. Speeds and loads would only fill the page of a sweep, but they explain a run."""
    spares = [] if motion.kind == "sweep" else _spares(motion)[:2]
    main = chain(*select(motion.model, motion.source.names), _purposes(motion), *spares)
    return main_plots(motion, across, set(main))


def main_plots(motion: Motion, across: str, among: Collection[str]) -> list[list[str]]:
    """A few plots, each of curves in one unit: outputs, efforts, motion and forces, and then speeds."""
    own, efforts, moves, forces = select(motion.model, motion.source.names).brief()
    mechanism, purposes = motion.model.mechanism, _purposes(motion)
    outputs, driving = mechanism.outputs, [f"{name}.effort" for name in mechanism.geared]
    moves = sorted(moves, key=lambda name: _is_on_circle(motion.model, name))
    repeats = ".power", ".rotor_power", *[".rotor_speed"] * bool(motion.period)  # other curves say as much
    main = [name for name in dict.fromkeys([*outputs, *efforts, *own, *moves, *purposes]) if not name.endswith(repeats)]
    spares = _spares(motion)
    names = [name for name in dict.fromkeys(chain(main, forces, *spares)) if name in among]
    curves = _Curves(motion, across, names)

    groups: dict[Hashable, list[str]] = {}
    for name in curves.known(main):
        role = "driving" if name in driving else "purpose" if name in purposes else ""
        alone = name in outputs or name.endswith((".effort", ".magnitude", ".normal", ".rotor_torque"))
        groups.setdefault(name if alone and not role else (role, motion.dimension(name)), []).append(name)
    loaded = curves.take(sorted(curves.known(forces), key=lambda name: -curves.spans[name][1]))
    plots = [plot for each in groups.values() if (plot := curves.take(each, whole=each[0] in driving))]
    needed = [plot for plot in plots if plot[0] in (*driving, *purposes)]
    moving = [plot for plot in plots if plot[0] in (*outputs, *own, *moves) and plot not in needed]
    needed += moving[:1]  # efforts alone would not show what it does
    room = max(0, _MAIN_PLOTS - len(needed) - bool(loaded))
    needed += [plot for plot in plots if plot not in needed][:room]
    ranked = [*(plot for plot in plots if plot in needed), loaded, *map(curves.take, spares)]
    return [plot for plot in ranked if plot][: max(_MAIN_PLOTS, len(needed))]


def _spares(motion: Motion) -> list[list[str]]:
    """What may fill the plots that are left: speeds, loads, velocities and places."""
    speeds, *others = ([name for name in motion if name.endswith(endings)] for endings in _SPEEDS_AND_PLACES)
    loads = [f"{name}.{size}" for name in motion.model.mechanism.loads for size in ("effort", "f", "mz")]
    return [names[:CURVES] for names in (speeds, [name for name in loads if name in motion.columns], *others)]


def _purposes(motion: Motion) -> list[str]:
    """What a design is judged by: the pressure angles of cams, and in steady running the speeds of motors."""
    mechanism = motion.model.mechanism
    names = [f"{name}.pressure_angle" for name in mechanism.joints]
    for motor in mechanism.geared.values() if motion.period else ():
        names += rates_of(motor.on.text, motion.model)[:1]
    return [name for name in names if name in motion.columns]


def _is_on_circle(model: Model, name: str) -> bool:
    """Whether a column is of a point that only goes round a pivot, so that its body's angle tells more."""
    point, bodies = name.partition(".")[0], model.mechanism.bodies
    fixed = bodies[GROUND].points.keys()
    return not model.mechanism.spatial and any(point in x.points and fixed & x.points.keys() for x in bodies.values())


class _Curves:
    """The candidates, and the curves that are shown already."""

    def __init__(self, motion: Motion, across: str, names: list[str]) -> None:
        self.dimension = motion.dimension
        self.values = dict(zip(names, quiet(motion, names)))
        finite = {name: values[np.isfinite(values)] for name, values in self.values.items()}
        self.spans = {name: np.quantile(values, _BULK) for name, values in finite.items() if len(values)}
        for name, span in self.spans.items():
            if np.ptp(span) <= _CONSTANT * np.ptp(finite[name]):  # a brief pulse on a level line
                span[:] = finite[name].min(), finite[name].max()
        self.largest: dict[Dimension, float] = {}
        for name, span in self.spans.items():
            self.largest[self.dimension(name)] = max(self.largest.get(self.dimension(name), 0.0), abs(span).max())
        self.shown: dict[Dimension, list[Floats]] = {self.dimension(across): [motion[across]]}

    def known(self, names: list[str]) -> list[str]:
        return [name for name in names if name in self.spans]

    def take(self, names: list[str], whole: bool = False) -> list[str]:
        """Those that vary, are new, and can share one plot. With `whole`, all of them, even if constant."""
        chosen: list[str] = []
        for name in self.known(names):
            if len(chosen) < _MAIN_CURVES and self._fit([*chosen, name]) and self._is_telling(name):
                chosen.append(name)
                self.shown.setdefault(self.dimension(name), []).append(self.values[name])
        return names[:CURVES] if whole else chosen

    def _fit(self, names: list[str]) -> bool:
        spans = np.array([self.spans[name] for name in names])
        is_alike = self.dimension(names[0]) == self.dimension(names[-1])
        return is_alike and bool(np.ptp(spans, axis=1).min() > _FLATTENED * np.ptp(spans))

    def _is_telling(self, name: str) -> bool:
        span, dimension = np.ptp(self.spans[name]), self.dimension(name)
        matches = (
            np.isclose(self.values[name], other, 0, _SAME_CURVE * span) for other in self.shown.get(dimension, [])
        )
        return span > _CONSTANT * self.largest[dimension] and not any(each.mean() > _MOST_ROWS for each in matches)

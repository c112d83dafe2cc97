"""The result of `modes`, and its text."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from linkwright import dimensions as dim
from linkwright.errors import ModelError
from linkwright.model.model import Model
from linkwright.results.motion import Floats, Motion
from linkwright.results.text import chosen_columns, number, paragraph, plural, printable, table

_MOST = 20  # modes in the text
_MOST_FRAMES = 10_000


@dataclass(frozen=True)
class Mode:
    """Each position quantity changes by the real part of shape[name] * exp(eigenvalue * t)."""

    eigenvalue: complex  # in 1/s. Of a conjugate pair, the one above the real axis
    shape: dict[str, complex] = field(repr=False)

    @property
    def frequency(self) -> float:
        """The natural frequency in Hz, or 0 if it does not oscillate."""
        return abs(self.eigenvalue) / math.tau if self.eigenvalue.imag else 0.0

    @property
    def damped_frequency(self) -> float:
        return self.eigenvalue.imag / math.tau

    @property
    def damping_ratio(self) -> float:
        """Negative if it grows. It is 1 or -1 for a mode that does not oscillate."""
        return 0.0 - self.eigenvalue.real / abs(self.eigenvalue)

    def to_dict(self) -> dict[str, Any]:
        return {
            "eigenvalue": _pair(self.eigenvalue),
            "frequency": self.frequency,
            "damped_frequency": self.damped_frequency,
            "damping_ratio": self.damping_ratio,
            "shape": {name: _pair(x) for name, x in self.shape.items()},
        }


@dataclass(frozen=True, repr=False)
class Modes:
    model: Model
    about: str  # "equilibrium" or "steady motion"
    modes: list[Mode]  # slowest first
    zeros: int  # eigenvalues of changes that nothing restores, such as a free slide or another heading
    notes: list[str]
    motion: Motion  # one row, at the pose
    instance: Any  # the system whose states `states` gives
    _swing: Callable[[int, int, float], Floats]

    def __repr__(self) -> str:
        return f"<Modes of {self.model.name!r}: {plural(len(self.modes), 'mode')}, {self.stability}>"

    @cached_property
    def pose(self) -> dict[str, float]:
        """Every column at the equilibrium or the steady motion, forces too. NaN where undetermined."""
        return {name: float(values[0]) for name, values in self.motion.columns.items()}

    @property
    def eigenvalues(self) -> list[list[float]]:
        """All of them, as [real, imaginary]: those of the modes, with their conjugates, and then the zeros."""
        roots = [root for mode in self.modes for root in dict.fromkeys([mode.eigenvalue, mode.eigenvalue.conjugate()])]
        return [_pair(root) for root in [*roots, *[0j] * self.zeros]]

    @property
    def frequencies(self) -> list[float]:
        """The natural frequencies of the modes that oscillate, in Hz, rising."""
        return sorted(mode.frequency for mode in self.modes if mode.frequency)

    @property
    def stability(self) -> str:
        """It is "unstable" if a mode grows, "stable" if every one dies away, and otherwise "neutral"."""
        growth = max((mode.eigenvalue.real for mode in self.modes), default=0.0 if self.zeros else -1.0)
        return "unstable" if growth > 0 else "stable" if growth < 0 else "neutral"

    def states(self, index: int, frames: int = 48, amplitude: float = 0.15) -> Floats:
        """Closed poses over one swing of a mode, to draw: (frames, state size). `amplitude` is a share of the size."""
        if not -len(self.modes) <= index < len(self.modes):
            raise ModelError(f"There is no mode with index {index}: the model has {plural(len(self.modes), 'mode')}.")
        if not 1 <= frames <= _MOST_FRAMES or not 0 < amplitude <= 1:
            raise ModelError(f"frames must be from 1 to {_MOST_FRAMES}, and amplitude above 0 and at most 1.")
        return self._swing(index, frames, amplitude)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "about": self.about,
            "stability": self.stability,
            "pose": {name: None if math.isnan(x) else x for name, x in self.pose.items()},
            "eigenvalues": self.eigenvalues,
            "frequencies": self.frequencies,
            "modes": [mode.to_dict() for mode in self.modes],
            "zeros": self.zeros,
            "notes": self.notes,
        }


def _pair(z: complex) -> list[float]:
    return [z.real + 0.0, z.imag + 0.0]


def describe_modes(result: Modes) -> str:
    verdict = {
        "stable": "Stable: every mode dies away." if result.modes else "It has no freedom left, and so no modes.",
        "neutral": "Neutrally stable: no mode grows, but not all die away.",
        "unstable": f"Unstable: {plural(sum(mode.eigenvalue.real > 0 for mode in result.modes), 'growing mode')}.",
    }[result.stability]
    lines = [result.model.name or "Mechanism", "", result.about.capitalize(), *_pose_lines(result), ""]
    if result.modes:
        rows = [["mode", "shape", "eigenvalue, 1/s", "frequency, Hz", "damping ratio"]]
        for i, mode in enumerate(result.modes[:_MOST], 1):
            root = number(mode.eigenvalue.real) + f" ± {number(mode.eigenvalue.imag)}i" * bool(mode.frequency)
            swing = [number(mode.frequency), number(mode.damping_ratio, digits=4)] if mode.frequency else ["-", "-"]
            rows.append([str(i), _shape_text(result.model, mode), root, *swing])
        more = [f"  and {len(result.modes) - _MOST} more, which --json lists"] * (len(result.modes) > _MOST)
        lines += [*table(rows, 2), *more, ""]
    if result.zeros:
        verdict += f" There {'is' if result.zeros == 1 else 'are'} also {plural(result.zeros, 'zero eigenvalue')}, for changes that nothing restores."
    return printable("\n".join([*lines, paragraph(verdict), *(paragraph(f"Note: {note}") for note in result.notes)]))


def _pose_lines(result: Modes) -> list[str]:
    motion, mechanism = result.motion, result.model.mechanism
    main = [name for name in chosen_columns(result.model, motion.source.names)[0] if not name.endswith(".power")]
    main += [part.on.text for part in mechanism.springs.values()]
    main += [name for name in (f"{joint}.normal" for joint in mechanism.joints) if name in motion.source.names]
    names, rows = list(dict.fromkeys(main)), []
    for name, (value,), noise in zip(names, motion.arrays(names), motion.source.noise(names)):
        unit, size = result.model.units.unit_for(motion.dimension(name))
        rows.append([name, unit, number(0.0 if abs(value) < 10 * noise else value, size, 7)])
    return table(rows, 2)


def _shape_text(model: Model, mode: Mode) -> str:
    """Its largest changes, for a degree or a unit of length of the first."""
    dimensions = {name: model.measure(name).dimension for name, x in mode.shape.items() if x}
    groups = [[name for name in dimensions if name in model.mechanism.coordinates]]
    groups += [[name for name, each in dimensions.items() if each == kind] for kind in (dim.ANGLE, dim.LENGTH)]
    ranked = [name for group in groups for name in sorted(group, key=lambda name: -round(abs(mode.shape[name]), 6))]
    names = list(dict.fromkeys([*(name for name in ranked if mode.shape[name] == 1), *ranked]))[
        : 3 - bool(mode.eigenvalue.real)
    ]
    parts = []
    for name in names:
        x = mode.shape[name] / mode.shape[names[0]] * model.units.unit_for(dimensions[names[0]])[1]
        lead = round(math.degrees(cmath.phase(x)))
        size = model.units.show(abs(x) * (-1 if abs(lead) == 180 else 1), dimensions[name], 3)
        parts.append(f"{name} {size}" + f" at {lead}°" * (lead % 180 != 0))
    return ", ".join(parts)

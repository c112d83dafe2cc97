"""Results as short text, in the file's own units."""

import math
import textwrap
from collections.abc import Iterator, Sequence

from linkwright import dimensions as dim
from linkwright.errors import listing
from linkwright.model.model import Model
from linkwright.results.check import Check
from linkwright.results.motion import Motion, Statistics

_MOST = 12  # lines of one kind
WIDTH = 110


def printable(text: str) -> str:
    """Text with nothing that a terminal would obey."""
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in text)


def table(rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Aligned lines. The first `left` columns are words, and the rest are numbers."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    return [
        "  "
        + "  ".join(
            cell.ljust(w) if i < left else cell.rjust(w) for i, (cell, w) in enumerate(zip(row, widths))
        ).rstrip()
        for row in rows
    ]


def paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, WIDTH, initial_indent=indent, subsequent_indent=indent + "  ", break_on_hyphens=False)


def number(value: float, size: float = 1.0, digits: int = 6) -> str:
    if math.isnan(value):
        return "-"
    return "unbounded" if math.isinf(value) else f"{value / size + 0.0:.{digits}g}"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def describe_check(check: Check) -> str:
    return printable(
        "\n".join([check.model.name or "Mechanism", "", *(paragraph(*line) for line in _check_lines(check))])
    )


def _check_lines(check: Check) -> Iterator[tuple[str, str]]:
    units, drives = check.model.units, check.model.mechanism.drives
    idle = (
        f", of which {check.idle} is a rod's idle spin"
        if check.idle == 1
        else f", of which {check.idle} are rods' idle spins"
    )
    yield f"Mobility: {check.mobility}{' (a structure)' * (check.mobility == 0)}{idle * (check.idle > 0)}", ""
    if check.configuration != check.mobility:
        yield (
            f"Independent positions: {check.configuration}, though it has only {plural(check.mobility, 'independent speed')}",
            "",
        )
    if check.redundant:
        counted = f"counting joints gives a mobility of {check.mobility - check.redundant}"
        yield f"Redundant constraints: {check.redundant} ({counted}), among {listing(check.redundant_parts)}", ""
    for reaction in check.open_reactions:
        direction = ", ".join(f"{x:.3g}" for x in reaction["direction"])
        sense = "along" if reaction["kind"] == "force" else "about"
        yield (
            f"The {reaction['kind']} at {reaction['at']} {sense} ({direction}) is open. To settle it, {reaction['fix']}.",
            "  ",
        )
    for kind in ("holonomic", "pseudo-holonomic", "nonholonomic"):
        names = [
            name + " (depends on time)" * (name in check.time_dependent)
            for name, found in check.constraints.items()
            if found == kind
        ]
        if names:
            yield f"{kind.capitalize()}: {listing(names)}", ""
    for name, ends in check.range.items():
        on = drives[name].on
        shown = [units.show(end, on.dimension) for end in ends or [] if end is not None]
        state = (
            "never locks"
            if not shown
            else f"locks at {' and '.join(shown)}" + ("" if len(shown) > 1 else ", and not the other way")
        )
        yield f"Drive {name}: {on.text} {state}", ""
    for loop in check.loops:
        grashof = (
            ""
            if "slider" in loop["grashof"]
            else "Grashof "
            if loop["margin"] > 0
            else "non-Grashof "
            if loop["margin"] < 0
            else ""
        )
        line = f"Loop {', '.join(loop['bodies'])}: {grashof}{loop['grashof']}"
        if angles := loop["transmission_angle"]:
            low, high = (units.show(angle, dim.ANGLE, 4) for angle in angles)
            line += f"; transmission angle at {loop['transmission_at']} from {low} to {high}"
        yield line, ""
    yield from ((f"Note: {note}", "") for note in check.notes)


def chosen_columns(model: Model, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """What a summary shows by default: the main quantities, and the sizes of the forces at pins and joints."""
    mechanism, known = model.mechanism, set(names)
    loaded = bool(mechanism.loads or mechanism.springs or mechanism.masses)
    loaded |= any(
        x != 0
        for body in mechanism.bodies.values()
        for x in (body.mass, *(row[i] for i, row in enumerate(body.inertia)))
    )
    efforts = [f"{name}.{each}" for name in mechanism.drives for each in ("effort", "power")]
    efforts += [f"{name}.magnitude" for name in mechanism.loads] + [f"{name}.effort" for name in mechanism.springs]
    motion = [f"{name}.{each}" for name in mechanism.joints for each in ("travel", "angle")]
    owners: dict[str, list[str]] = {}
    for name, body in mechanism.bodies.items():
        for point in body.points:
            owners.setdefault(point, []).append(name)
    free = [point for point, bodies in owners.items() if "ground" not in bodies]
    tracers = [point for point in free if len(owners[point]) == 1] or free[-1:]
    motion += [f"{point}.{x}" for point in tracers[:3] for x in "xyz"] + [f"{name}.angle" for name in mechanism.bodies]
    main = [*mechanism.outputs, *efforts * loaded, *mechanism.coordinates]
    main += [name for name in motion if name in known and name not in (m.text for m in mechanism.coordinates.values())][
        : max(4, _MOST - len(main))
    ]
    pins = [
        f"{body}.{point}.f" for point, bodies in owners.items() for body in (bodies[1:] if len(bodies) == 2 else bodies)
    ]
    pins += [f"{name}.f" for name, joint in mechanism.joints.items() if joint.at not in joint.shared]
    return [name for name in dict.fromkeys(main) if name in known], [name for name in pins if name in known and loaded]


def describe_motion(motion: Motion, columns: Sequence[str] | None = None, rows: bool = False) -> str:
    """A summary of the main columns, or of those given. With `rows`, or if there is only one, their values instead."""
    main, forces = chosen_columns(motion.model, motion.source.names) if columns is None else (list(columns), [])
    abscissa, units = motion.abscissa, motion.model.units
    main = [name for name in main if columns is not None or abscissa is None or name != abscissa.name]
    lines = [motion.model.name or "Mechanism", _heading(motion), ""]
    if rows or len(motion) == 1:
        shown = (
            main
            + forces[: 2 * _MOST]
            + [name for name in motion.source.names if name.endswith(".tension") and abscissa is None][: 2 * _MOST]
        )
        lines += _rows(motion, shown)
    else:
        shown = main + forces
        lines += _summary(motion, main) + _largest(motion, forces)
    if motion.events:
        assert abscissa is not None
        lines += ["", "Events"] + [
            f"  at {units.show(event['at'], abscissa.dimension, 9)}: {event['message']}"
            for event in motion.events[:_MOST]
        ]
        lines += [f"  and {len(motion.events) - _MOST} more, which --json lists"] * (len(motion.events) > _MOST)
    if blank := motion.undetermined_among(shown):
        lines += ["", paragraph(f"Undetermined: {listing(blank['columns'])}. The reason: {blank['reason']}")]
    if motion.kind == "simulate" and (held := motion.accuracy):
        share = (
            f" ({held['energy'] / held['peak_kinetic_energy']:.0e} of the peak kinetic energy)"
            if held["peak_kinetic_energy"] > 1e3 * held["energy"]
            else ""
        )
        energy = f"Energy, less the work supplied, held to {number(held['energy'], digits=1)} J{share}"
        lines += ["", paragraph(f"{energy}, and the constraints to {units.show(held['constraints'], dim.LENGTH, 1)}.")]
    return printable("\n".join(lines))


def _heading(motion: Motion) -> str:
    model, abscissa = motion.model, motion.abscissa
    if abscissa is None:
        return "A structure at rest"
    ends = dict.fromkeys(
        model.units.show(x, abscissa.dimension) for x in (abscissa.values.min(), abscissa.values.max())
    )
    span = f"{abscissa.name} from {' to '.join(ends)}" if len(ends) > 1 else f"{abscissa.name} = {next(iter(ends))}"
    if motion.drive is None:
        return f"Simulation: {span}"
    drive = model.mechanism.drives[motion.drive]
    pace = (
        ""
        if drive.speed is None
        else f" at {model.units.show(model.evaluate(drive.speed)[0], drive.on.dimension.rate())}"
    )
    return f"{'Static sweep' if motion.static or (not pace and drive.motion is None) else 'Sweep'} of {motion.drive}{pace}: {span}"


def _place(motion: Motion, at: float) -> str:
    assert motion.abscissa is not None
    unit, size = motion.model.units.unit_for(motion.abscissa.dimension)
    rounded = 0.0 if abs(at) < 1e-7 * abs(motion.abscissa.values).max() else at
    return "-" if math.isnan(at) else f"{number(rounded, size, 5)} {unit}"


def _summary(motion: Motion, names: Sequence[str]) -> list[str]:
    rows = [["", "unit", "min", "at", "max", "at", "mean", "rms"]]
    for name, found in zip(names, motion.statistics(names)):
        unit, size = motion.model.units.unit_for(motion.dimension(name))
        low, high, mean, rms = (number(x, size) for x in (found.min, found.max, found.mean, found.rms))
        rows.append([name, unit, low, _place(motion, found.min_at), high, _place(motion, found.max_at), mean, rms])
    return table(rows, 2)


def _largest(motion: Motion, names: Sequence[str]) -> list[str]:
    found: dict[str, Statistics] = dict(zip(names, motion.statistics(names)))
    ranked = sorted((name for name in names if not math.isnan(found[name].max)), key=lambda name: -found[name].max)
    if not ranked:
        return []
    unit, size = motion.model.units.unit_for(dim.FORCE)
    rows = [
        [name, unit, number(found[name].max, size), _place(motion, found[name].max_at), number(found[name].rms, size)]
        for name in ranked[:_MOST]
    ]
    more = [f"  and {len(ranked) - _MOST} smaller ones"] * (len(ranked) > _MOST)
    return ["", "Forces at pins and joints", *table([["", "unit", "peak", "at", "rms"], *rows], 2), *more]


def _rows(motion: Motion, names: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys([*([motion.abscissa.name] if motion.abscissa else []), *names]))
    lines = []
    for name, values, noise in zip(names, motion.arrays(names), motion.source.noise(names)):
        unit, size = motion.model.units.unit_for(motion.dimension(name))
        lines.append([name, unit, *(number(0.0 if abs(x) < noise else x, size, 7) for x in values.tolist())])
    return table(lines, 2) if len(motion) <= 6 else table(list(zip(*lines)), 0)

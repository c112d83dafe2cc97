"""A motion as short text, in the file's own units."""

import math
from collections.abc import Callable, Sequence

from linkwright import dimensions as dim
from linkwright.errors import listing
from linkwright.model.main_quantities import Selection, select
from linkwright.model.parts import Drive
from linkwright.precision import EPSILON
from linkwright.presentation.duty import duty_table, part_lines
from linkwright.presentation.selection import largest_at_pins, rates_of
from linkwright.presentation.text import number, paragraph, printable, table, with_held
from linkwright.results.motion import Event, Motion, Statistics, impulse_unit

_MOST = 12  # lines of one kind
_ALIKE = 3  # events shown, of many that are alike
_ACROSS = 6  # up to this many rows are shown side by side
CONSTANT = 1e-11  # of a column: ten times a run's tolerance, so one that varies by less has no place for its extremes
_MOVING = 1e3  # times the energy's error: a smaller kinetic energy may be that error, and is nothing to compare it with


def describe_motion(motion: Motion, columns: Sequence[str] | None = None, rows: bool = False) -> str:
    """A summary of the main columns, or of those given. With `rows`, or if there is only one, their values instead."""
    every = select(motion.model, motion.source.names)
    chosen = every.brief()
    is_brief = chosen.forces != every.forces
    if columns is None:
        chosen = chosen._replace(forces=largest_at_pins(motion, chosen.forces, of_rows=rows))
    if rows or len(motion) == 1:
        shown = _row_columns(motion, chosen) if columns is None else list(columns)
        parts = [_rows(motion, shown)]
    elif columns is None:
        main = _telling(motion, chosen)
        shown, parts = main + chosen.forces, [_summary(motion, main), _largest(motion, chosen.forces)]
        parts += [_impulses(motion, shown), _motors(motion)]
        if is_brief:
            parts.append(
                [f"The {len(every.forces)} forces at pins and joints are left out. Ask for some, as in -c 'NAME.*.f'."]
            )
    else:
        shown, parts = list(columns), [_summary(motion, columns), _impulses(motion, columns)]
    parts = [[motion.model.name or "Mechanism", _heading(motion)], *parts, _events(motion)]
    if blank := motion.undetermined_among(shown):
        parts.append([paragraph(f"Undetermined: {listing(blank['columns'])}. The reason: {blank['reason']}")])
    if len(motion) > 1 and (efficiency := motion.efficiency) is not None:
        parts.append([f"Efficiency over the sweep: {number(efficiency, 0.01, 4)} %"])
    parts.append([paragraph(line) for line in part_lines(motion)])
    parts.append(_accuracy(motion))
    if columns is None:
        parts.append(
            [f"There are {len(motion.source.names)} columns. --columns picks some; --csv and --json give all."]
        )
    return printable("\n\n".join("\n".join(lines) for lines in parts if lines))


def _heading(motion: Motion) -> str:
    model, abscissa = motion.model, motion.abscissa
    if abscissa is None:
        return "A structure at rest"
    ends = dict.fromkeys(_place(motion, x, 6) for x in (abscissa.values.min(), abscissa.values.max())[:: motion.way])
    span = f"{abscissa.name} {'from' if len(ends) > 1 else '='} {' to '.join(ends)}"
    span += ", falling" * (len(ends) == 1 and motion.way < 0 and not _moves(motion))
    if motion.period is not None:
        return f"Steady running, with a period of {model.units.show(motion.period, dim.TIME, 9)}: {span}"
    if motion.drive is None:
        return f"Simulation: {span}"
    return sweep_heading(motion, span, model.units.show)


def sweep_heading(motion: Motion, span: str, show: Callable[[float, dim.Dimension], str]) -> str:
    """Which drives move, how fast and over what span, and which are held. `show` writes a value with its unit."""
    paces = [
        drive.name
        if drive.speed is None
        else f"{drive.name} at {show(motion.model.evaluate(drive.speed)[0], drive.on.dimension.rate())}"
        for drive in moving_drives(motion)
    ]
    kind = "Settled sweep" if motion.settled else "Static sweep" if motion.static or not _moves(motion) else "Sweep"
    back, held = " and back" * motion.both_ways, with_held(motion.held)
    return f"{kind} of {listing(paces)}: {span}{back}{held}"


def moving_drives(motion: Motion) -> list[Drive]:
    """Those of a sweep, the lead first."""
    drives = [drive for name, drive in motion.model.mechanism.drives.items() if name not in motion.held]
    return sorted(drives, key=lambda drive: drive.name != motion.drive)


def _moves(motion: Motion) -> bool:
    if motion.drive is None:
        return motion.abscissa is not None
    return any(drive.speed is not None or drive.motion is not None for drive in moving_drives(motion))


def _place(motion: Motion, at: float, digits: int = 5) -> str:
    assert motion.abscissa is not None
    if math.isnan(at):
        return "-"
    rounding = 10.0 ** -(digits + 2) * abs(motion.abscissa.values).max()
    return motion.model.units.show(0.0 if abs(at) < rounding else at, motion.abscissa.dimension, digits)


def _is_constant(found: Statistics) -> bool:
    return math.isclose(found.min, found.max, rel_tol=CONSTANT) and math.isfinite(found.max)


def _telling(motion: Motion, chosen: Selection) -> list[str]:
    """The main columns, less efforts that are zero and motions that are constant or repeat another."""
    names = [*chosen.own, *chosen.efforts, *chosen.motion]
    found, along = dict(zip(names, motion.statistics(names))), motion.abscissa and motion.abscissa.name

    def mark(name: str) -> tuple[str, ...]:
        return tuple(number(x) for x in found[name])

    renamed = {name for name, measure in motion.model.mechanism.coordinates.items() if measure.text == along}
    main = [name for name in chosen.own if name not in renamed and name != along]
    main += [name for name in chosen.efforts if found[name].min or found[name].max][: 2 * _MOST]
    distinct = {mark(name): name for name in reversed([*chosen.own, *chosen.motion])}
    moving = [name for name in chosen.motion if distinct[mark(name)] == name != along and not _is_constant(found[name])]
    return main + moving[: max(4, _MOST - len(main))] or names[:_MOST]


def _summary(motion: Motion, names: Sequence[str]) -> list[str]:
    rows = [["", "unit", "min", "at", "max", "at", "mean", "rms"]]
    for name, found in zip(names, motion.statistics(names)):
        unit, size = motion.model.units.unit_for(motion.dimension(name), name)
        low, high = ("impact" if found.is_struck and math.isinf(x) else number(x, size) for x in (found.min, found.max))
        mean, rms = number(found.mean, size), number(found.rms, size)
        places = ["always"] * 2 if _is_constant(found) else [_place(motion, at) for at in (found.min_at, found.max_at)]
        rows.append([name, unit, low, places[0], high, places[1], mean, rms])
    return table(rows, 2)


def _largest(motion: Motion, names: Sequence[str]) -> list[str]:
    unit, size = motion.model.units.unit_for(dim.FORCE)
    found = dict(zip(names, motion.statistics(names)))
    # Rounded, so that equal forces keep the file's order.
    ranked = sorted(
        (name for name in names if 0 < found[name].max < math.inf), key=lambda n: -float(number(found[n].max))
    )
    rows = [["", "unit", "peak", "at", "rms"]]
    for name in ranked[:_MOST]:
        place = "always" if _is_constant(found[name]) else _place(motion, found[name].max_at)
        rows.append([name, unit, number(found[name].max, size), place, number(found[name].rms, size)])
    lines = table(rows, 2) if ranked else []
    lines += [f"  and {len(ranked) - _MOST} smaller ones"] * (len(ranked) > _MOST)
    if unbounded := [name for name in names if found[name].max == math.inf and not found[name].is_struck]:
        lines.append(paragraph(f"Unbounded: {listing(unbounded)}", "  "))
    return ["Forces at pins and joints", *lines] if lines else []


def _motors(motion: Motion) -> list[str]:
    def amount(value: float, unit: str, size: float) -> str:
        return f"{number(value, size)} {unit * math.isfinite(value)}".strip()

    rows = duty_table(motion, amount)
    return ["Motors", *table(rows, 1)] if rows else []


def _impulses(motion: Motion, names: Sequence[str]) -> list[str]:
    rows = []
    for name, found in zip(names, motion.statistics(names)):
        if found.is_struck:
            unit, size = impulse_unit(motion.model, motion.dimension(name))
            usual_unit, usual_size = motion.model.units.unit_for(motion.dimension(name), name)
            between = f"{number(found.between_impacts, usual_size)} {usual_unit}"
            rows.append([name, unit, number(found.impulse, size), _place(motion, found.impulse_at), between])
    lines = table([["", "unit", "largest impulse", "at", "most between impacts"], *rows[: 2 * _MOST]], 2)
    lines += [f"  and {len(rows) - 2 * _MOST} more"] * (len(rows) > 2 * _MOST)
    return ["An impact takes no time, so these have an impulse and no peak", *lines] if rows else []


def _row_columns(motion: Motion, chosen: Selection) -> list[str]:
    if len(motion) > _ACROSS:
        return _telling(motion, chosen)[:8]
    if motion.abscissa is None:
        tensions = [name for name in motion.source.names if name.endswith(".tension")]
        moves = [name for name in chosen.motion if motion.settled or name.endswith((".dx", ".dy", ".dz"))]
        forces = [*chosen.forces[: 2 * _MOST], *tensions[: 2 * _MOST]]
        return [*chosen.own, *moves[:_MOST], *chosen.efforts, *forces] or chosen.motion
    along = motion.abscissa.name
    renamed = {name for name, measure in motion.model.mechanism.coordinates.items() if measure.text == along}
    places = [name for name in (*chosen.own, *chosen.motion[:_MOST]) if name != along and name not in renamed]
    efforts = [name for name in chosen.efforts if _moves(motion) or not name.endswith(".power")]
    if _moves(motion):  # each with its velocity and acceleration, unless it stands still
        families = [[name, *rates_of(name, motion.model)] for name in places]
        distinct: dict[str, list[str]] = {}
        for family in families:
            cells = [_cells(motion, name)[1:] for name in family]
            if family[0] in chosen.own or any(cell != "0" for line in cells[1:] for cell in line[1:]):
                distinct.setdefault(family[0] if family[0] in motion.model.mechanism.outputs else str(cells), family)
        places = [name for family in distinct.values() for name in family] or places
    return [*places, *efforts, *chosen.forces[:_MOST]]


def _cells(motion: Motion, name: str) -> list[str]:
    unit, size = motion.model.units.unit_for(motion.dimension(name), name)
    noise = motion.source.noise([name])[0]
    return [name, unit, *(number(0.0 if abs(x) < noise else x, size, 7) for x in motion[name].tolist())]


def _rows(motion: Motion, names: Sequence[str]) -> list[str]:
    names = list(dict.fromkeys([*([motion.abscissa.name] if motion.abscissa else []), *names]))
    motion.arrays(names)
    lines = [_cells(motion, name) for name in names]
    return table(lines, 2) if len(motion) <= _ACROSS else table(list(zip(*lines)), 0)


def event_line(motion: Motion, event: Event, digits: int = 9) -> str:
    return f"at {_place(motion, event['at'], digits)}: {event['message']}"


def _events(motion: Motion) -> list[str]:
    """In the order in which it meets them. Of many alike only the first few are shown, to leave room for a rare one."""
    alike: dict[tuple[str, str | None], list[Event]] = {}
    for event in motion.events[:: motion.way]:
        alike.setdefault((event["kind"], event.get("name")), []).append(event)
    lines = []
    for group in alike.values():
        shown = group if len(group) <= _ALIKE + 2 else group[:_ALIKE]
        lines += [(event["at"], event_line(motion, event)) for event in shown]
        if rest := len(group) - len(shown):
            lines.append((shown[-1]["at"], f"  and {rest} more like it, until {_place(motion, group[-1]['at'], 9)}"))
    texts = [paragraph(text, "  ") for _, text in sorted(lines, key=lambda line: motion.way * line[0])]
    more = ["  and more, which --json lists"] * (len(texts) > 2 * _MOST)
    return ["Events", *texts[: 2 * _MOST], *more] if texts else []


def _accuracy(motion: Motion) -> list[str]:
    if not (held := motion.accuracy):
        return []
    if "power" in held:
        worst = max(held["power"], held["forces"], held["constraints"], EPSILON)
        return [f"Power, forces and constraints balance to {number(worst, digits=1)} of their largest terms."]
    lines = [f"The constraints held to {motion.model.units.show(held['constraints'], dim.LENGTH, 1)}."]
    if not math.isnan(error := held["energy"]):
        peak = held["peak_kinetic_energy"]
        share = f" ({number(error / peak, digits=1)} of the peak kinetic energy)" if peak > _MOVING * error > 0 else ""
        lines.insert(0, f"Energy, less the work supplied, held to {number(error, digits=1)} J{share}.")
    if held["impact_losses"] > 0:
        lines.append(f"Impacts took {number(held['impact_losses'])} J.")
    return lines

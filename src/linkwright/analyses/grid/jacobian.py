"""Jacobians. Column j is the slope of each quantity along the line on which drive j moves alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from linkwright import limits
from linkwright.algebra import expr as ex
from linkwright.algebra.calculus import adjoints
from linkwright.algebra.expr import Scalar
from linkwright.analyses.grid.poses import drive_named, home_of, poses_at
from linkwright.errors import AnalysisError, ModelError, listing
from linkwright.model.model import Model, expect_model, locating_errors
from linkwright.model.values.parser import split_list
from linkwright.results.grid import Jacobian
from linkwright.solver.grid.pace import pace_of, paced
from linkwright.solver.kinematics.pacing import refuse_states
from linkwright.solver.output.sampling import Sample, columns_of
from linkwright.system.geometry import Geometry


@locating_errors
def jacobian(
    model: Model,
    quantities: str | Sequence[str],
    drives: str | Sequence[str] | None = None,
    *,
    at: Mapping[str, float | str] | None = None,
) -> Jacobian:
    """The derivatives of some quantities by some drives, or by all, in SI and radians.

    A quantity is a column's name or an expression. `at` gives the pose, by drives' values; the rest are at the start.
    A velocity's derivatives are by the drives' speeds.
    """
    expect_model(model)
    refuse_states(model)
    measures = [model.measure(text).text for text in _names("quantities", quantities)]
    home = home_of(model)
    moved = [drive_named(model, name) for name in _names("drives", list(home.row_of) if drives is None else drives)]
    if at is not None and (not isinstance(at, Mapping) or len(at) > limits.GRID_DRIVES):
        raise ModelError(f'at: give the values of up to {limits.GRID_DRIVES} drives, as in {{"lift": "30 deg"}}.')
    pose = {next(iter(home.row_of)): home.path.start * home.path.scale}
    for name, raw in (at or {}).items():
        pose[name] = model.value(f"at {name}", raw, drive_named(model, name).on.dimension)
    values = {name: np.array([value]) for name, value in pose.items()}
    lattice = poses_at(home, values)
    node = tuple(int(numbers[0]) for numbers in lattice.numbers(values))
    if not lattice.regular[node]:
        shown = (f"{name} = {model.units.show(x, drive_named(model, name).on.dimension)}" for name, x in pose.items())
        why = "singular, so the drives do not decide how it moves" if lattice.reached[node] else "out of reach"
        raise AnalysisError(f"The pose with {listing(shown)} is {why}. Choose another with `at`.")

    is_position, pace = columns_of(home.workspace, measures).is_position, pace_of(home, home.row_of)
    geometry, columns = home.workspace.system.geometry, []
    velocities = _velocities(model, geometry, measures)
    for drive in moved:
        line = lattice.line_through(node, home.row_of[drive.name])
        line.extend(line.home)
        at_rest = lattice.trajectory_of(line)
        places, slopes = at_rest.places(np.array([line.home])), [f"rate({x}, {drive.on.text})" for x in measures]
        still, moving = (Sample(each, *places).values(slopes)[:, 0] for each in (at_rest, paced(at_rest, pace)))
        column = np.where(is_position, still, moving)
        if velocities:
            speed = geometry.along_tangent(geometry.resolve(drive.on.value, drive.body))
            shares = [
                ex.divide(geometry.along_tangent(x) - geometry.partial_rate(x), speed) for x in velocities.values()
            ]
            column[list(velocities)] = Sample(at_rest, *places).values(shares)[:, 0]
        columns.append(column)
    return Jacobian(np.column_stack(columns), measures, [drive.name for drive in moved])


def _velocities(model: Model, geometry: Geometry, texts: Sequence[str]) -> dict[int, Scalar]:
    """Those of the quantities that are velocities, by their numbers."""
    found = {}
    for i, text in enumerate(texts):
        value = model.measure(text).value
        if ex.order_of(value) == 1 and not ex.kinds_of(value) & ex.SUPPLIED:
            found[i] = geometry.resolve(value)
            if any(ex.order_of(x) for node, x in adjoints([(found[i], 1.0)]).items() if node.op == "leaf"):
                raise ModelError(
                    f"{text} is not linear in the drives' speeds. Take a component, such as T.vx or tool.wy."
                )
    return found


def _names(what: str, given: str | Sequence[str]) -> list[str]:
    names = split_list(given) if isinstance(given, str) else given
    if not isinstance(names, Sequence) or not names or not all(isinstance(name, str) for name in names):
        raise ModelError(f"{what}: give a list of one or more names, not {given!r:.40}.")
    return list(names)

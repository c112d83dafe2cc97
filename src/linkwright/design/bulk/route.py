"""A trial's question, put to a block of designs. `route_for` says whether that can be done at all.

It cannot if the designs are simulated or settled, or have no drive, or if the stroke runs from limit to limit or ends
with another drive's range. Nor can it if a measure reads a clearance, a deflection, an impulse, an order, a lift-off, a
life, the rate of a speed or a force, or forces where redundant constraints meet friction or a stiffness. Nor if a
parameter moves a point of a curve, changes an angle of a cam's law, or shapes a cam for a whole linkage.
"""

import math
from collections.abc import Sequence

import numpy as np

from linkwright import dimensions as dim
from linkwright import limits
from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Scalar
from linkwright.analyses.cam_sense import without_sense
from linkwright.analyses.sweep.stroke import BETWEEN
from linkwright.design.bulk.assembly import assemble, require_followed
from linkwright.design.bulk.designs import Designs
from linkwright.design.bulk.paths import Paths
from linkwright.design.bulk.sampling import Sampler, reads_tangent
from linkwright.design.bulk.strokes import AlongDrive, InTime, Stroke
from linkwright.design.bulk.summary import Summary
from linkwright.design.bulk.tracing import Tracer
from linkwright.design.trial import AT_A_ROW, Answer, Trial
from linkwright.errors import LinkwrightError
from linkwright.kernel.lanes import designs as kernel
from linkwright.kernel.layout import Floats
from linkwright.precision import LONG_ROUNDING, TOUCHING
from linkwright.solver.kinematics import assembly
from linkwright.solver.kinematics.mobility import mobility_of
from linkwright.solver.kinematics.turns import STRIDE
from linkwright.solver.output.panels import NODES
from linkwright.solver.output.record import bounded_tables
from linkwright.solver.output.sampling import expression
from linkwright.solver.stepper import PATH_ORDER
from linkwright.solver.workspace import Workspace, system_of
from linkwright.system.compile.columns import Columns
from linkwright.system.compile.programs import Balance
from linkwright.system.settings import DYNAMIC
from linkwright.system.system import CONSTRAINTS

_BLOCK_CELLS = 4_000_000  # of a block's steps, panels and rows, if each design took all that it may: 32 MB
_RECHECKED = 4000  # designs: of so many at most, one is also swept alone
_SPARE_STEPS = 48  # a design may take this many steps, or panels, beyond twice the sample's
_MOST_PANELS = 20_000  # of the sample
_LONGEST_STEP = 4.0  # as `HalfPath` has it
_AGREEMENT = 1e-7  # of the sample's values, by both routes. More means that the solver did something not done here
_TABLE_MARGIN = 1e-10  # of its length: a motion that goes further beyond a table's end is for the solver to judge
_ON_LINE = 1e-10  # in sizes of the mechanism: the solver is to judge an idle spin that is further from exact
_JUMP = 1e-9  # of a value, and of what it is made from: more than it changes by over _BESIDE, unless it jumps
_BESIDE = 1e-11  # of the clock: far enough from a switch that rounding cannot cross it


def route_for(trial: Trial) -> "Route | None":
    """None if the motion or the question needs more than a sweep.

    A sample design is tried alone. It shows what the structure needs, and must get the same answer in a block.
    """
    if trial.run.swept(trial.base) is None or trial.run.settle or not trial.parameters:
        return None
    for model in (trial.base, trial.model):
        values = [model.parameters[parameter.name] for parameter in trial.parameters]
        try:
            sample = trial.answer(trial.design(values))
        except LinkwrightError:
            continue
        if sample.record.workspace.system is not system_of(trial.base):
            continue
        if sample.motion.drive != trial.nominal.motion.drive:
            continue
        route = Route(trial, sample)
        if route.is_possible() and _agree(route.together(np.array([values]))[0], sample.values):
            route.most_panels = 2 * route.summary.most_panels + _SPARE_STEPS
            return route
    return None


def _agree(together: Floats, alone: Floats) -> bool:
    return bool(np.allclose(together, alone, _AGREEMENT, LONG_ROUNDING))


class Route:
    def __init__(self, trial: Trial, sample: Answer) -> None:
        self.trial, self.measures, self._sample = trial, sample.measures, sample.record.rows[0].trajectory
        self.workspace = workspace = Workspace(trial.base)
        self.system = system = workspace.system
        self.in_time = trial.run.drives(sample.record.workspace.model).in_time
        self.strokes = (InTime if self.in_time else AlongDrive)(trial, sample)
        self.mobility = mobility_of(sample.record.workspace.model)
        self.rows = system.mask(*CONSTRAINTS, "drive") | self.mobility.idle
        self.original = trial.base.original or trial.base
        self.nearby = assembly.assemble(self.original).turns

        reductions, self.tables = self.measures.reductions, system.cached(bounded_tables)
        summed = [each.column for each in reductions if each.kind not in AT_A_ROW]
        summed += [piece.args[0] for piece in self.tables]
        if self.in_time and (system.forces.frictions or system.forces.variables):  # a run ends where they have no value
            summed.append(system.rows[system.rows_of("drive", self.strokes.drives.moving[0].name)[0]].multiplier)
        self.summed = list(dict.fromkeys(summed))
        self.summary = Summary(
            system, self.summed, {each.kind for each in reductions}, bool(self.strokes.program.switches)
        )
        self.at_rows = {each: self._columns([each.column]) for each in reductions if each.kind in AT_A_ROW}
        self.tracked = self._columns([expression(workspace, name) for name in trial.question.columns])
        self.cam_turns = self._columns([expression(workspace, angle) for _, angle in without_sense(trial.base)])
        self._readers = [
            self.summary.columns,
            self.tracked,
            self.cam_turns,
            *self.at_rows.values(),
            *self.strokes.readers,
        ]
        self._readers += [self._columns(leaf.data.args) for each in self._readers for leaf in each.supplied]
        self._reads_forces = any(each.reads_forces for each in self._readers)
        self._reads_angles = any(each.reads_angles for each in self._readers)
        self._reads_angles |= self._reads_forces and system.cached(Balance).reads_angles

        steps = sum(len(trajectory.ends) for trajectory, _, _ in sample.record.stretches())
        self.room, self.most_panels = 2 * steps + _SPARE_STEPS, _MOST_PANELS

    def _columns(self, expressions: Sequence[Scalar]) -> Columns:
        return self.system.cached(Columns, tuple(expressions))

    def is_possible(self) -> bool:
        system, trial, forces = self.system, self.trial, self.system.forces
        spare_rows = np.count_nonzero(self.rows) - len(system.q)
        needs_more = (
            not self.strokes.is_possible,
            spare_rows < 0 or self.mobility.off_line > _ON_LINE or self._moves_spinning_mass(),
            spare_rows
            and self._reads_forces
            and (forces.frictions or forces.variables or system.mechanism.stiffnesses),
            any(parameter.name not in system.mechanism.leaves for parameter in trial.parameters),
            len(self.nearby.started) != len(system.angles),
            any(each.kind in ("impulse", "lift_off", "order", "life") for each in self.measures.reductions),
            any(leaf.data.op != "initial" for each in self._readers for leaf in each.supplied),
            self._reads_angles and any(angle.data is not None for angle in system.angles),  # one reads another's turn
        )
        return not any(needs_more)

    def _moves_spinning_mass(self) -> bool:
        """Whether a parameter may take a centre of mass off the line about which some bodies spin together."""
        mechanism, names = self.system.mechanism, {each.name for each in self.trial.parameters}
        bodies = [mechanism.bodies[name] for spin in self.mobility.spins for name in spin.bodies]
        centers = [x for body in bodies if not ex.is_zero(body.mass) for x in body.center]
        varied = {leaf for name, leaf in mechanism.leaves.items() if name in names}
        return not varied.isdisjoint(ex.nodes_of(centers, ex.PARAMETER))

    @property
    def block(self) -> int:
        """How many designs are worked out together."""
        steps = self.room * (len(self.system.q) + 1) * (PATH_ORDER + 1)
        panels = 2 * self.most_panels * len(self.summary.columns) * len(NODES)
        return max(1, _BLOCK_CELLS // (steps + panels + 4 * self.system.state_size * len(self.trial.question.rows)))

    def answers(self, values: Floats) -> Floats:
        """A row for each row of the parameters' values. It is all NaN for a design that must be tried alone."""
        found = []
        for part in np.array_split(values, math.ceil(len(values) / _RECHECKED)):
            blocks = np.array_split(part, math.ceil(len(part) / self.block))
            found.append(self._rechecked(part, np.concatenate([self.together(block) for block in blocks])))
        return np.concatenate(found)

    def _rechecked(self, values: Floats, answers: Floats) -> Floats:
        """One design is swept alone, and so judged as any sweep is. If it differs, none of them is kept."""
        if len(regular := np.flatnonzero(~np.isnan(answers).any(axis=1))):
            one = regular[len(regular) // 2]
            if not _agree(answers[one], self.trial.outcome(values[one].tolist())[0]):
                return np.full_like(answers, np.nan)
        return answers

    @np.errstate(all="ignore")
    def together(self, values: Floats) -> Floats:
        """The answers of one block."""
        designs = self._designs(values)
        states = assemble(designs, self.nearby)
        stroke, scale = self._set_out(designs, states), self.strokes.scale
        first, last = stroke.first, stroke.last
        rows = np.tile(np.array(self.trial.question.rows) / scale, (designs.count, 1))
        places = {
            each: {"first": first, "last": last}.get(each.kind, designs.constants([each.where])[:, 0] / scale)
            for each in self.at_rows
        }
        paths = self._paths(designs, states, stroke, np.column_stack([first, last, rows, *places.values()]))
        found = self._statistics(paths, np.minimum(first, last), np.maximum(first, last))
        for i, each in enumerate(self.measures.reductions):
            if each in places:
                reduced = self._at(paths, self.at_rows[each], places[each][:, None])[:, 0]
            else:
                reduced = found[each.kind][:, self.summed.index(each.column)]
            if self.trial.turns and each.kind in ("min_at", "max_at"):  # on the turn nearest to the file's design
                cycle = abs(last - first) * scale
                reduced = reduced - cycle * np.round(np.nan_to_num((reduced - self.trial.nominal.reduced[i]) / cycle))
            designs.require(np.isfinite(reduced))
            designs.values[each.leaf] = reduced
        answers = self.measures.values.bind_each(designs.values, designs.count)
        if rows.size:
            answers = np.hstack([answers, self._at(paths, self.tracked, rows)])
        designs.require(np.isfinite(answers))
        return np.where(designs.regular[:, None], answers, np.nan)

    def _designs(self, values: Floats) -> Designs:
        mechanism = self.system.mechanism
        leaves = [mechanism.leaves[parameter.name] for parameter in self.trial.parameters]
        designs = Designs(self.workspace, dict(zip(leaves, values.T)), self.rows)
        designs.require(abs(values) < limits.LARGEST_NUMBER)
        for name, leaf in mechanism.leaves.items():
            if mechanism.parameters[name].dimension == dim.ANGLE:  # one that is turned further is followed in strides
                change = np.broadcast_to(designs.values[leaf], designs.count) - self.original.parameters[name]
                designs.require(abs(change) <= STRIDE)
        for joint in mechanism.joints.values():  # as in `parameters.changed`
            misfits = list(joint.rounded.values())
            if misfits:
                new, old = designs.constants(misfits), self.workspace.constants(misfits)
                designs.require(np.minimum(abs(new), abs(new - old)) <= TOUCHING)
        return designs

    def _set_out(self, designs: Designs, states: Floats) -> Stroke:
        """Check the start poses, and make the settings of a sweep."""
        values, entries = designs.linearise(states)
        designs.require(designs.are_determined(entries, self.rows))
        if spinning := {name for spin in self.mobility.spins for name in spin.bodies}:  # they must still be idle
            axes = np.array([kind == "body" and name in spinning for kind, name in (q.data for q in self.system.q)])
            ranks = designs.ranks(entries, self.rows & ~self.mobility.idle, axes, _ON_LINE)
            designs.require(ranks == np.count_nonzero(axes) - np.count_nonzero(self.mobility.idle))
        designs.require(values[:, self.system.mask("stop")] >= -TOUCHING)
        designs.require(self.trial.branch.holds(self._sample.workspace, entries))
        if home := self.trial.branch.to_follow(self.workspace):
            require_followed(designs, states, *home)
        designs.set({DYNAMIC: float(not self.trial.run.static)})
        stroke = self.strokes.set_out(designs, states, values)
        designs.require(abs(stroke.last - stroke.first) > TOUCHING)
        return stroke

    def _paths(self, designs: Designs, states: Floats, stroke: Stroke, clocks: Floats) -> Paths:
        """Traced from the start so as to cover each design's row of clocks, of which the first two are its ends."""
        designs.require(np.isfinite(clocks))
        lows, highs, ends = clocks.min(axis=1), clocks.max(axis=1), np.sort(clocks[:, :2], axis=1)
        if self.in_time:
            designs.require(lows >= 0)
        if self.tables:  # they are watched only between the ends
            designs.require((lows >= ends[:, 0]) & (highs <= ends[:, 1]) & (not self.in_time or lows == 0))
        tracer = Tracer(designs, self.strokes.program, self.rows, self.room, _LONGEST_STEP)
        reach = np.minimum(lows, stroke.needed), np.maximum(highs, stroke.needed)
        paths = tracer.paths(states.copy(), stroke.drive[:, kernel.START], *reach, stroke.drive)
        paths.in_time = self.in_time
        if self._reads_angles:
            paths.count_turns(states[:, self.system.ANGLES])
        self.strokes.check(paths, states, stroke)
        if len(self.cam_turns):  # one that states no sense must not turn clockwise
            design = np.flatnonzero(designs.regular)
            turns = np.diff(Sampler(paths, self.cam_turns).values(design, ends[design]))
            designs.regular[design] = (self.strokes.sample.motion.way * turns >= 0).all(axis=(1, 2))
        return paths

    def _statistics(self, paths: Paths, low: Floats, high: Floats) -> dict[str, Floats]:
        """For each kind of reduction, its values for the designs by the summed columns."""
        if not self.summed:
            return {}
        found = self.summary.statistics(paths, low, high, self.most_panels)
        for piece in self.tables:
            column, (begin, *_, end) = self.summed.index(piece.args[0]), piece.data[1:]
            beyond = np.maximum(begin - found["min"][:, column], found["max"][:, column] - end)
            paths.designs.require(beyond <= _TABLE_MARGIN * (end - begin))
        peak = np.maximum(abs(found["max"]), np.where(self.summary.rooted, 0.0, abs(found["min"])))
        places = {kind: found[kind] * self.strokes.scale + 0.0 for kind in ("min_at", "max_at")}
        return found | places | {"peak": peak, "cosine": np.where(peak > 1 - LONG_ROUNDING, 1.0, peak)}

    def _at(self, paths: Paths, columns: Columns, clocks: Floats) -> Floats:
        """For each design, one column's values at its row of clocks, then the next one's. NaN where it jumps."""
        out = np.full((len(clocks), len(columns), clocks.shape[1]), np.nan)
        design, sampler = np.flatnonzero(paths.designs.regular), Sampler(paths, columns)
        out[design] = values = sampler.chosen_values(design, clocks := clocks[design])
        if self.strokes.program.switches or self.in_time:  # the solver has rules of its own for the side to take
            hair = _BESIDE * np.maximum(abs(clocks), 1.0)
            low, high = paths.reach(design)
            usual = sampler.scales(design, low + BETWEEN * (high - low))  # for where all is at rest
            noise = _JUMP * (sampler.scales(design, clocks) + usual + abs(values))
            for beside in (clocks - hair, clocks + hair):
                there = sampler.values(design, np.clip(beside, low, high))
                out[design] = np.where(abs(there - values) <= noise, out[design], np.nan)
        if self.in_time and reads_tangent(self.system, columns):  # as it has for friction that is only just at rest
            out[design] = np.where(paths.rests_at_end(design, clocks)[:, None], np.nan, out[design])
        return out.reshape(len(out), -1)

"""Values of columns at places on a trajectory. What the model does not determine, or does not bound, is NaN."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np
from numpy.polynomial import chebyshev

from linkwright.algebra.expr import Expr, Scalar
from linkwright.kernel.layout import Flags, Floats, Integers
from linkwright.kernel.rows import LOAD, MULTIPLIERS, SELF_STRESS, UNBALANCED
from linkwright.precision import DEPENDENT, LONG_ROUNDING, SAFE_PIVOT, TINY
from linkwright.solver.kinematics.idle_spins import faint_torque
from linkwright.solver.output.surplus import added_accelerations
from linkwright.solver.singular.bridged_forces import correct_forces
from linkwright.solver.trajectory import SingularPose, Stage, Trajectory
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.columns import OFF_POLE, ON_POLE, STIR, Columns, stirred, without_roots
from linkwright.system.compile.function import Function
from linkwright.system.compile.programs import LEAST_PIVOT, Balance, solve_forces
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.compliance import PRESSED
from linkwright.system.system import LAST_PIVOT, System

Key: TypeAlias = str | Scalar  # a column: its name, or an expression that the system has resolved
_ALL = slice(None)
_DUST = 1e-60  # what rounding leaves of speeds and forces at rest; its square may underflow
_OFF_KINK = 1e-6  # of the largest force: clear of rounding, and too little to turn any other force round
_JITTERS = 16  # enough that they do not all round alike
_IN_STEP = 1e-4  # radians: how far the slips of feet may be from those with which a share changes nothing
_AROUND = np.cos(np.pi * (np.arange(12) + 0.5) / 12)  # Chebyshev's points, none of them at the middle
_FIT_AROUND = np.linalg.inv(chebyshev.chebvander(_AROUND, 11)).T
_STENCIL, _WEIGHTS = np.array([-4, -3, -2, -1, 1, 2, 3, 4]), np.array([3, -32, 168, -672, 672, -168, 32, -3]) / 840
_LOADED = 1e4  # in least pivots, times the inertia forces: smaller loads may be only the pose's error
_UNBALANCED = 1e-5  # of the loads: if more is left over, no forces can hold them
_STRESS_NOISE = 1e-7  # what rounding leaves in a self-stress, of the rows that take no part in it
_STRESS_NOISE_IN_TOLERANCES = 1e3  # and what the run's own error leaves
_PATCH_NOISE = 1e-11  # of what a column is made from: its rounding around a singular pose
_PATCH_ERROR = 1e-8  # of its values: a column that a polynomial fits this well is smooth through the pose
_AT_POSE = 1e-9  # of the patch's radius: a place this near is the singular pose itself


def _resolved(system: System) -> dict[str, Scalar]:
    return {}


def _compiled(system: System) -> dict[tuple[Key, ...], Columns]:
    return {}


def expression(workspace: Workspace, key: Key) -> Scalar:
    if not isinstance(key, str):
        return key
    known = workspace.system.cached(_resolved)
    if key not in known:
        known[key] = workspace.system.quantities.resolve(workspace.model.formula_of(key))
    return known[key]


def columns_of(workspace: Workspace, keys: Sequence[Key] | Columns) -> Columns:
    if isinstance(keys, Columns):
        return keys
    known, label = workspace.system.cached(_compiled), tuple(keys)
    if label not in known:
        expressions = tuple([expression(workspace, key) for key in keys])
        if expressions not in known:
            squares, rooted = without_roots(expressions)
            compiled = workspace.system.cached(Columns, tuple(squares))
            known[expressions] = compiled.with_roots(rooted) if rooted.any() else compiled
        known[label] = known[expressions]
    return known[label]


def _two_valued_laws(system: System) -> Function:
    first = len(system.q)
    laws = zip(system.forces.variables, system.equations[first:])
    return system.function([x / LAST_PIVOT for unknown, x in laws if unknown in system.forces.two_valued])


class Sample:
    """States at some places. Angles and forces are worked out when a column first needs them."""

    def __init__(
        self, trajectory: Trajectory, step: Integers, s: Floats, generic: bool = False, states: Floats | None = None
    ) -> None:
        """`generic` places, such as a panel's nodes, were not chosen by anyone, and so lie on no pole.

        `states` are the trajectory's at these places, if they are at hand.
        """
        self.trajectory, self.step, self.s, self.generic = trajectory, step, s, generic
        self.workspace, self.system = trajectory.workspace, trajectory.workspace.system
        self.states = trajectory.states(step, s) if states is None else states
        self._filled: set[str] = set()
        self._clearances: dict[Expr, Floats] = {}
        self.stress: Floats | None = None  # a self-stress at each place, if any has one
        self._units: list[tuple[slice | Integers, Floats]] = []  # of its multipliers, at the places of each stage
        self.unbalanced = np.zeros(len(s), np.bool_)
        self._deflections: Floats | None = None  # of the coordinates, if parts have a stiffness
        self._play: Floats | None = None  # and what may be added to them, since something is free to move
        self._surplus = trajectory.drive_rates.surplus if trajectory.drive_rates else None
        if self._surplus:
            self.states[self.system.A] += added_accelerations(trajectory, self._surplus, self.wound())

    def _once(self, what: str) -> bool:
        fresh = what not in self._filled
        self._filled.add(what)
        return fresh

    def wound(self) -> Floats:
        if self._once("angles"):
            self.trajectory.fill_angles(self.states, self.step, self.s)
        return self.states

    def with_tangent(self) -> Floats:
        if self._once("tangent"):
            self.trajectory.fill_tangent(self.states, self.step, self.s)
        return self.states

    def with_forces(self) -> Floats:
        if self._once("forces"):
            self._fill_forces()
        return self.states

    def prepared(self, function: Function) -> Floats:
        """The states, with the angles and the tangent if a function reads them."""
        if function.reads_any(self.system.ANGLES):
            self.wound()
        return self.with_tangent() if function.reads_any(self.system.TANGENT) else self.states

    def by_stage(self, step: Integers | None = None) -> Iterator[tuple[Stage, slice | Integers]]:
        trajectory = self.trajectory
        if trajectory.stage_of is None:
            yield trajectory.stages[0], slice(None)
        else:
            numbers = trajectory.stage_of[self.step if step is None else step]
            yield from ((trajectory.stages[i], np.flatnonzero(numbers == i)) for i in sorted(set(numbers.tolist())))

    @property
    def _least_pivot(self) -> float:
        """Between steps the pose is only as good as the tolerance, and so is the dependence of redundant rows."""
        return max(LEAST_PIVOT, 100 * self.trajectory.tolerance if self.trajectory.redundant else 0.0)

    def _fill_forces(self) -> None:
        system, trajectory, program = self.system, self.trajectory, self.system.cached(Balance)
        if program.reads_angles:
            self.wound()
        if program.reads_tangent:
            self.with_tangent()
        m, rows = len(system.multipliers), len(self.s)
        tiny = self._least_pivot
        tolerances = np.array([tiny, SAFE_PIVOT * trajectory.redundant, program.newton_steps])
        forces, misfit = np.empty((2, m, rows)), np.empty((2, rows))
        for stage, part in self.by_stage():
            states, tape = np.ascontiguousarray(self.states[:, part]), program.function.bind(stage.values)
            active, spare = stage.active.copy(), list(stage.spare)
            active[spare] = False
            units = program.units(tape, stage.active, states)
            found, left = solve_forces(program, tape, active, states, tolerances, units)
            if program.nonlinear and trajectory.is_free:
                program.mend_false_roots(tape, active, states, found[MULTIPLIERS])
            # Sliding feet can share a load only while their slips are in step, which is less exact than a pose.
            pivots = np.array([_IN_STEP, SAFE_PIVOT]) if spare else tolerances[:2]
            stress_at = partial(program.self_stress, tape, stage.active, states, pivots, units)
            solution, stress = found
            if spare:  # the stepper's share is in balance, but says nothing where the others were not found
                stress[:] = stress_at(solution)
                is_known = stress[spare].any(axis=0) | system.mask("stick", "sign")[spare].all()  # from the motion
                left[UNBALANCED] = np.where(is_known & np.isfinite(left[UNBALANCED]), 0.0, np.inf)
            if system.forces_follow_loads and stress.any():  # teeth that were given no load hide their radial force
                beside = stress_at(solution + _OFF_KINK * (abs(solution).max(axis=0) + _DUST) * units[:, None] * stress)
                np.copyto(stress, beside, where=beside.any(axis=0))
            forces[:, :, part], misfit[:, part] = found, left
            self._units.append((part, units))
        self.states[system.MULTIPLIERS] = forces[MULTIPLIERS]
        self.load = abs(forces[MULTIPLIERS]).max(axis=0, initial=0.0)
        self.applied = misfit[LOAD]  # the largest force that those balance
        self.unbalanced = ~np.isfinite(misfit[UNBALANCED]) | bool(trajectory.stages[0].unknowable)
        if forces[SELF_STRESS].any():
            self.stress = forces[SELF_STRESS] / np.maximum(abs(forces[SELF_STRESS]).max(axis=0), TINY)
            loaded = misfit[LOAD] > _LOADED * tiny * system.forces.has_mass * self.inertial_load()
            self.unbalanced |= self.stress.any(axis=0) & (misfit[UNBALANCED] > _UNBALANCED * misfit[LOAD]) & loaded
            if system.mechanism.greatest_load:  # if no limit decides it, the solve has left it huge
                self.unbalanced |= abs(self.stress[len(system.rows) :]).max(axis=0) > DEPENDENT
        if (
            system.forces.two_valued
        ):  # their equations may have been left over, and another friction have misled the rest
            unmet = abs(self.run(system.cached(_two_valued_laws), self.states)).max(axis=0)
            self.unbalanced |= unmet > _UNBALANCED * (self.load + self.applied + self.inertial_load()) + _DUST
        if (held := system.mask("spin")).any():  # an idle spin that needs a torque to hold it is not in balance
            inertial = self.inertial_load()
            rounding = faint_torque(self.workspace, self.load, inertial) + tiny * inertial
            self.unbalanced |= abs(forces[MULTIPLIERS, : len(held)][held]).max(axis=0) > rounding
        if trajectory.bridges:
            on_change_point = correct_forces(trajectory, self.step, self.wound())
            self.load = np.fmax.reduce(abs(self.states[system.MULTIPLIERS]), axis=0, initial=0.0)
            self.unbalanced[on_change_point] = bool(trajectory.stages[0].unknowable)
            if self.stress is not None:
                self.stress[:, on_change_point] = 0.0
        if system.mechanism.stiffnesses and not self.is_play_bound:  # else the play decides the shares too
            self._share_by_stiffness(tiny)

    def _share_by_stiffness(self, least_pivot: float) -> None:
        """Replace the rigid solution. Rough feet that share a load keep it, since the motion follows their shares.

        So does a friction that sticks and shares a load: its share depends on how far it slipped as the parts gave.
        """
        from linkwright.solver.output.shares import elastic_shares

        system, states = self.system, self.wound()
        stress = np.zeros((len(system.multipliers), len(self.s))) if self.stress is None else self.stress
        self._deflections = np.full((len(system.q), len(self.s)), np.nan)
        self._play = np.zeros_like(self._deflections)
        sticking = abs(stress[: len(system.rows)][system.mask("stick", "sign")]) > DEPENDENT
        start = states.copy()  # with friction there may be false roots, so keep to the rigid one where that is known
        start[system.MULTIPLIERS, stress.any(axis=0) | self.unbalanced] = 0.0
        for stage, part in self.by_stage():
            if not stage.spare and not sticking[:, part].any():
                shares = elastic_shares(self.trajectory, stage, np.ascontiguousarray(start[:, part]), least_pivot)
                states[system.MULTIPLIERS, part], stress[:, part] = shares.multipliers, shares.stress
                self._deflections[:, part], self._play[:, part] = shares.deflections, shares.play
                self.unbalanced[part] = shares.failed | (self.unbalanced[part] & (not stage.unknowable))
        self.stress = stress if stress.any() else None
        # They are solved for with the forces. A load straight on a pin that gives shows only in them.
        self.applied = np.fmax(self.applied, np.fmax.reduce(abs(self._deflections), axis=0))
        self.load = np.fmax.reduce(abs(states[system.MULTIPLIERS]), axis=0, initial=0.0)

    @cached_property
    def _influences(self) -> tuple[dict[int, Floats], bool]:
        from linkwright.solver.output.play.shifts import influences

        rows, is_bound = np.flatnonzero(self.system.mask("centre")).tolist(), False
        moves = {row: np.empty((self.workspace.n, len(self.s))) for row in rows}
        for stage, part in self.by_stage():
            found = influences(self.workspace, stage, np.ascontiguousarray(self.wound()[:, part]), self._least_pivot)
            is_bound |= bool(found.bound.all())
            for row in rows:
                moves[row][:, part] = found.moves[row]
        return moves, is_bound

    @property
    def is_play_bound(self) -> bool:
        """Whether the motion is ideal, and a joint with play shares its load with other parts."""
        return self._is_centred and self._influences[1]

    @property
    def _is_centred(self) -> bool:
        return bool((self.trajectory.stages[0].active[: self.workspace.m] & self.system.mask("centre")).any())

    @cached_property
    def _pressed(self) -> Floats:
        """The shifts of the coordinates that the play adds. In a run, the motion holds them already."""
        from linkwright.solver.output.play.shifts import pressed

        if not self._is_centred:
            return np.zeros((self.workspace.n, len(self.s)))
        system, stirred = self.system, Sample(self.trajectory, self.step, self.s)
        stir = STIR * generic_vector(self.workspace.n)[:, None]
        stirred.states[system.Q] += stir
        stirred.states[system.A] += stir * self.inertial_load()
        forces, others = (each.with_forces()[system.MULTIPLIERS] for each in (self, stirred))
        # If nothing is loaded, even the largest force is rounding. A tiny change of the pose then outweighs it.
        is_loaded = self.load > np.fmax.reduce(abs(others - forces), axis=0)
        return pressed(self.workspace, self._influences[0], forces * is_loaded)

    def self_stress(self) -> Floats | None:
        """Multipliers that nothing decides, at each place."""
        self.with_forces()
        return self.stress

    def set_forces(self, multipliers: Floats, stress: Floats) -> None:
        """Take these, and this self-stress at each place, instead of solving for them."""
        self._once("forces")
        self.states[self.system.MULTIPLIERS] = multipliers
        self.load = np.fmax.reduce(abs(multipliers), axis=0, initial=0.0)
        if stress.any():
            self.stress = stress / np.maximum(abs(stress).max(axis=0), TINY)

    def inertial_load(self) -> Floats:
        size: Floats = abs(self.states[self.system.A]).max(axis=0) + abs(self.states[self.system.V]).max(axis=0) ** 2
        return size

    def _inputs(self, columns: Columns) -> Floats:
        if columns.reads_angles:
            self.wound()
        if columns.reads_forces:
            self.with_forces()
        if columns.reads_tangent:
            self.with_tangent()
        if not columns.supplied:
            return self.states
        return np.vstack([self.states, *(self._supplied(leaf.data, columns) for leaf in columns.supplied)])

    def _clearance(self, node: Expr) -> Floats:
        if node not in self._clearances:
            from linkwright.solver.output.clearance.gauges import gauge_of

            self._clearances[node] = gauge_of(node, self.workspace.model).at(self.values(node.args))
        return self._clearances[node]

    def _supplied(self, node: Expr, columns: Columns) -> Floats:
        trajectory = self.trajectory
        if node.op == "clearance":  # it is slow, and a part of the columns may not read it
            return self._clearance(node) if node in columns.clearance_rows else np.zeros(len(self.s))
        if node.op == "deflection":  # a blow has none
            return np.zeros(len(self.s)) if self._deflections is None else self._deflections[node.data]
        if node.op == "play":
            if node not in columns.play_rows:
                return np.zeros(len(self.s))
            row, coordinate = node.data
            return (self._pressed if row == PRESSED else self._influences[0][row])[coordinate]
        if node.op == "initial":
            first, clock = trajectory.start or (
                trajectory,
                trajectory.drive_rates.start if trajectory.drive_rates else trajectory.clocks[0],
            )
            return np.full(len(self.s), Sample(first, *first.places(np.array([clock]))).values(node.args)[0, 0])
        # Velocities and forces have no tangent in the state, so they are differenced along the polynomial.
        reach = 0.01 * np.maximum(np.diff(trajectory.ends[self.step]), np.median(np.diff(trajectory.ends)))
        around = Sample(trajectory, np.repeat(self.step, len(_STENCIL)), (self.s[:, None] + reach * _STENCIL).ravel())
        above, below = around.values(node.args).reshape(2, -1, len(_STENCIL)) @ _WEIGHTS
        rate: Floats = above / below
        return rate

    def run(self, function: Function, inputs: Floats, step: Integers | None = None) -> Floats:
        """A function as it is, with the settings that hold at each place."""
        if self.trajectory.stage_of is None:
            return function.over(function.bind(self.trajectory.stages[0].values), inputs)
        out = np.empty((len(function.results), inputs.shape[1]))
        for stage, part in self.by_stage(step):
            out[:, part] = function.over(function.bind(stage.values), np.ascontiguousarray(inputs[:, part]))
        return out

    def _run(self, columns: Columns, inputs: Floats, step: Integers | None = None) -> Floats:
        out = self.run(columns.function, inputs, step)
        return out if columns.rooted is None else np.sqrt(out, out=out, where=columns.rooted[:, None])

    def values(self, keys: Sequence[Key] | Columns) -> Floats:
        """Columns by places."""
        columns = columns_of(self.workspace, keys)
        with np.errstate(all="ignore"):
            inputs = self._inputs(columns)
            values = self._run(columns, inputs)
            undetermined = self._undetermined(columns, inputs, values)
            if columns.deflection_rows:
                self._blank_free_deflections(columns, inputs, values)
            if columns.divides and not self.generic:  # on a pole, a quotient is only the reciprocal of rounding
                quotients = values[columns.dividing]
                nearby = abs(self._stirred(columns.part(columns.dividing), inputs, OFF_POLE)[1:]).max(axis=0)
                quotients[(abs(quotients) > ON_POLE * nearby) & (nearby > 0)] = np.nan
                values[columns.dividing] = quotients
            if columns.reads_forces and self.unbalanced.any():
                values[np.ix_(columns.is_force, self.unbalanced)] = np.nan
            for singular, rows in () if columns.is_position.all() else self._near_singular_poses:
                self._patch(columns, singular, rows, values)
        if undetermined is not None:
            values[undetermined] = np.nan
        if (columns.divides or columns.reads_forces or self.trajectory.singular_poses) and not np.isfinite(
            values.sum()
        ):
            values[np.isinf(values)] = np.nan
        return values

    def _blank_free_deflections(self, columns: Columns, inputs: Floats, values: Floats) -> None:
        """Those that a free motion would change, beside what any other motion of that size would do."""
        if self._play is None or not self._play.any():
            return
        coordinates = [leaf.data.data for leaf in columns.supplied if leaf.data.op == "deflection"]
        changes = []
        for push in (self._play, generic_vector(len(self._play))[:, None]):
            pushed = inputs.copy()
            pushed[columns.deflection_rows] += np.where(self.load > _DUST, self.load, 1.0) * push[coordinates]
            changes.append(abs(self._run(columns, pushed) - values))
        values[changes[0] > _STRESS_NOISE * changes[1] + LONG_ROUNDING * abs(values)] = np.nan

    def _undetermined(self, columns: Columns, inputs: Floats, values: Floats) -> np.ndarray | None:
        """A value is determined only if no self-stress changes it, beside what other forces of that size would do."""
        if self.stress is None or not columns.reads_forces:
            return None
        part, size = self.system.MULTIPLIERS, np.where(np.isfinite(self.load) & (self.load > _DUST), self.load, 1.0)
        noise = max(_STRESS_NOISE, _STRESS_NOISE_IN_TOLERANCES * self.trajectory.tolerance)
        is_open = np.zeros(values.shape, np.bool_)
        if any(stage.spare for stage in self.trajectory.stages):
            noise = max(noise, 0.1 * _IN_STEP)
        pushed, size = inputs.copy(), np.tile(size, (len(self.stress), 1))
        for stage_places, units in self._units:
            size[:, stage_places] *= units[:, None]
        # A kink may hide a small change, or one to one side; and a round one may land on the mirror image.
        for share in (0.618, -1414.0, 1732.0) if columns.switches else (0.618,):
            changes = []
            for push in (self.stress, *(generic_vector(len(self.stress), seed)[:, None] for seed in (1, 2))):
                pushed[part] = inputs[part] + share * size * push
                changes.append(abs(self._run(columns, pushed) - values))
            moved = changes[0] > noise * np.maximum(changes[1], changes[2]) + LONG_ROUNDING * abs(values) + _DUST
            if len(doubtful := np.flatnonzero(moved.any(axis=1))):
                # A column that no force changes, as the moment at a point contact, is only rounding in all three.
                places, which = np.unique(
                    np.where(moved, changes[0], 0.0)[doubtful].argmax(axis=1), return_inverse=True
                )
                worst = inputs[:, places]
                worst[part] += share * (size * self.stress)[:, places]
                jitter = self._jitter(columns, worst, self.step[places], 0.01 * noise)[doubtful, which]
                moved[doubtful[changes[0][doubtful, places[which]] <= 10 * jitter]] = False
            is_open |= moved
        return is_open

    def _jitter(self, columns: Columns, inputs: Floats, step: Integers, by: float) -> Floats:
        """Columns by places: how much the values vary when the motion and the forces change by a small share."""
        shares = np.array([generic_vector(len(inputs), seed) for seed in range(_JITTERS)]).T
        shaken = np.repeat(inputs[:, :, None], _JITTERS, axis=2)
        for part in (self.system.Q, self.system.MULTIPLIERS):
            shaken[part] *= 1 + by * shares[part, None]
        # A speed that is only rounding, as where a friction holds, must change by more than a share of itself.
        V, loads = self.system.V, abs(inputs[self.system.MULTIPLIERS]).max(axis=0)
        shaken[V] += by * shares[V, None] * (abs(inputs[V]).max(axis=0) + np.sqrt(loads))[:, None]
        found = self._run(columns, shaken.reshape(len(inputs), -1), np.repeat(step, _JITTERS))
        spread: Floats = np.ptp(found.reshape(len(found), -1, _JITTERS), axis=2)
        return spread

    def scales(self, keys: Sequence[Key] | Columns, places: slice | Integers = _ALL) -> Floats:
        """Columns by places: the size of what each value is made from, which is what its rounding goes with."""
        columns = columns_of(self.workspace, keys)
        with np.errstate(all="ignore"):
            found = self._stirred(columns, self._inputs(columns), STIR, places)
            scales: Floats = (1 / STIR) * np.fmax.reduce(abs(found[1:] - found[0]), axis=0, initial=0.0)
            return scales

    def rounding(self, columns: Columns, places: Integers) -> Floats:
        """Columns by places: the rounding that is seen, as what opposite changes of the inputs do not cancel."""
        middle, above, below, _ = self._stirred(columns, self._inputs(columns), STIR, places)
        rounding: Floats = abs((above - middle) + (below - middle))
        return rounding

    def _stirred(self, columns: Columns, inputs: Floats, by: float, places: slice | Integers = _ALL) -> Floats:
        """The columns at some places: as they are, and thrice with each kind of input stirred a little."""
        load = self.load[places] if columns.reads_forces else 0.0
        stirs = stirred(self.system, columns, inputs[:, places], load, by)
        found = self._run(columns, stirs, np.concatenate([self.step[places]] * 4))
        return found.reshape(len(found), 4, -1).transpose(1, 0, 2)

    def beside_singular_poses(self) -> Flags:
        near = np.zeros(len(self.s), np.bool_)
        for _, rows in self._near_singular_poses:
            near[rows] = True
        return near

    @cached_property
    def _near_singular_poses(self) -> list[tuple[SingularPose, Integers]]:
        singular_poses = self.trajectory.singular_poses
        if not singular_poses:
            return []
        which, middles, radii = np.full(len(self.trajectory.ends), -1), *np.array([x[2:] for x in singular_poses]).T
        for i in sorted(
            range(len(singular_poses)), key=lambda i: singular_poses[i].kind == "limit"
        ):  # a limit matters more
            which[singular_poses[i].step] = i
        number = which[self.step]
        near = (number >= 0) & (abs(self.s - middles[number]) < 0.5 * radii[number])
        return [(singular_poses[i], (near & (number == i)).nonzero()[0]) for i in sorted(set(number[near].tolist()))]

    def _patch(self, columns: Columns, singular: SingularPose, rows: Integers, values: Floats) -> None:
        """Close to a singular pose, a smooth column is 0/0 and loses digits. Read it from both sides instead."""
        rates_suffer = singular.kind == "limit" or bool(self._surplus)  # both divide by what vanishes there
        touched = ~columns.is_position if rates_suffer else columns.is_force
        if not touched.any():
            return
        trajectory = self.trajectory
        places = np.full(len(_AROUND), singular.step), singular.s + singular.radius * _AROUND
        around = trajectory.remember(singular, lambda: Sample(trajectory, *places))
        found = around._run(columns, around._inputs(columns))
        fit = found @ _FIT_AROUND
        noise = max(_PATCH_NOISE, 100 * trajectory.tolerance) * around.scales(columns).max(axis=1)
        smooth = touched & (abs(fit[:, -2:]).sum(axis=1) <= _PATCH_ERROR * abs(found).max(axis=1) + noise)
        x = (self.s[rows] - singular.s) / singular.radius
        values[np.ix_(smooth, rows)] = chebyshev.chebval(x, fit[smooth].T)
        if rates_suffer:
            values[np.ix_(touched & ~smooth, rows[abs(x) < _AT_POSE])] = np.nan

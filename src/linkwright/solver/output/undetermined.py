"""Why some forces are undetermined, and whether a friction or a load rests on one of them."""

from collections.abc import Callable

import numpy as np

from linkwright.algebra import expr as ex
from linkwright.algebra.expr import Scalar
from linkwright.errors import listing
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import DEPENDENT
from linkwright.solver.output.leverage import NO_CONTROL, Leverage
from linkwright.solver.output.sampling import Sample
from linkwright.solver.trajectory import Trajectory
from linkwright.solver.velocities import nearest_velocities
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.sparse import generic_vector
from linkwright.system.friction import Friction
from linkwright.system.switching import gaps
from linkwright.system.system import System

_TRIAL_FORCES = 1.0, -1.0, 1e4, -1e4, 1e8, -1e8  # in newtons: a law may feel a force only above some threshold
_FELT = 1e-7  # of what any other force would change: less is the rounding in the self-stress
_ROUNDING = 1e-12  # of the load itself


def undetermined_forces(workspace: Workspace, state: Floats, rows: Flags, lifts: bool = False) -> str:
    """The reason, if a self-stress would change a reaction that a friction or a load depends on. Else empty.

    Where contacts may lift off, a body's rough feet are let pass. Whether their shares matter is found as it moves.
    """
    forces = workspace.system.forces
    if not (forces.frictions or forces.variables):
        return ""
    if lifts and not _reason(workspace, state, rows, []):
        rows = rows & ~_rough_feet(workspace, state, rows)
    frictions = [f for f in forces.frictions if not f.is_sign and workspace.constants([f.coefficient])[0]]
    return _reason(workspace, state, rows, frictions)


def _rough_feet(workspace: Workspace, state: Floats, rows: Flags) -> Flags:
    """The rows of the rough contacts, if all can lift at once. Else they could be wedged, by a force of any size."""
    system, feet = workspace.system, np.zeros(workspace.m, np.bool_)
    feet[[gap.row for gap in system.cached(gaps) if not gap.is_stop and gap.name in system.forces.rubs]] = True
    wedged = not feet.any() or nearest_velocities(workspace, state, rows, feet.astype(np.float64))[1].any()
    return feet & (not wedged)


def _reason(workspace: Workspace, state: Floats, rows: Flags, frictions: list[Friction]) -> str:
    system = workspace.system
    if not (frictions or system.forces.variables):
        return ""
    if not (redundant_constraints := workspace.redundant_constraints(workspace.linearise(state).entries, rows)).any():
        return ""
    stress = workspace.JT.null_vector(generic_vector(workspace.m))
    changes = np.zeros((system.state_size, 1))
    changes[system.MULTIPLIERS][: workspace.m, 0] = stress / abs(stress).max() * system.size / system.forces.unit
    from linkwright.solver.contact.contact_problem import normal_forces

    names = [f.name for f in frictions if abs(normal_forces(workspace, f, state, changes)[1]).max() > DEPENDENT]
    what = "friction at" if names else "force of"
    if not (names := names or _loads_that_feel(workspace, state, changes[system.MULTIPLIERS, 0])):
        return ""
    remedy = "'linkwright check' says what would settle it."
    if system.mechanism.stiffnesses:
        remedy = "A stiffness settles that only where the drives decide the motion, and no rigid parts share the load."
    return (
        f"the {what} {listing(names)} depends on a reaction that rigid-body statics leaves open, since "
        f"{_twice(workspace.parts(redundant_constraints))}. {remedy}"
    )


def _reactive(system: System) -> list[tuple[str, Scalar]]:
    resolved = [(owner, system.quantities.resolve(x)) for owner, x in system.forces.typed]
    return [(owner, x) for owner, x in resolved if ex.kinds_of(x) & ex.MULTIPLIER]


def _loads_that_feel(workspace: Workspace, state: Floats, stress: Floats) -> list[str]:
    """Those that a self-stress changes, at speeds and a time that are nothing special. `stress` is of about 1 N."""
    system = workspace.system
    if not (reactive := system.cached(_reactive)):
        return []
    state = state.copy()
    feels = np.zeros(len(reactive), np.bool_)
    any_push = abs(stress).max() * generic_vector(len(stress))

    def forces(multipliers: Floats) -> Floats:
        state[system.MULTIPLIERS] = multipliers
        return workspace.evaluate([x for _, x in reactive], state)

    for size in _TRIAL_FORCES:
        state[system.V], state[system.T] = np.sign(size) * generic_vector(workspace.n), abs(size) ** 0.25
        base = forces(0.3 * size * any_push)
        change, usual = (abs(forces(size * (0.3 * any_push + push)) - base) for push in (stress, any_push))
        feels |= change > _FELT * usual + _ROUNDING * abs(base)
    return [owner for (owner, _), felt in zip(reactive, feels) if felt]


def _twice(parts: list[str]) -> str:
    return f"{listing(parts)} constrain{'s' * (len(parts) == 1)} the same motion more than once"


def _formulas(system: System) -> dict[Scalar, str]:
    """The name of the element for each formula in time, positions and speeds, and for each exponential in one."""
    found: dict[Scalar, str] = {}
    for element in system.mechanism.elements:
        for formula in map(system.quantities.resolve, element.formulas):
            if ex.order_of(formula) < 2 and not ex.kinds_of(formula) & ex.SUPPLIED:
                growing = (node for node in ex.nodes_of([formula], ex.FUNCTION) if node.op in ("exp", "sinh", "cosh"))
                found |= dict.fromkeys([formula, *growing], element.name)
    return found


def failing_formula(
    system: System, values_of: Callable[[list[Scalar]], Floats], largest: float
) -> tuple[str, str] | None:
    """The name of an element whose formula has no value, or a part beyond the `largest`, and a sentence for that."""
    formulas = system.cached(_formulas)
    for name, values in zip(formulas.values(), values_of(list(formulas)) if formulas else ()):
        if not (abs(values) < largest).all():
            return name, (
                f"the formula of {name} has no value, or a part of it is too large to compute. Look for a root of a "
                "negative number, a division by zero, or an exp, sinh or cosh of hundreds. Write a step with tanh."
            )
    return None


def why_undetermined(trajectory: Trajectory) -> str:
    from linkwright.solver.output.shares import what_would_settle

    workspace = trajectory.workspace
    middle = np.array([0.37 * trajectory.clocks[0] + 0.63 * trajectory.clocks[1]])
    sample = Sample(trajectory, *trajectory.places(middle))
    stress = sample.self_stress()
    advice = "" if stress is None else " " + what_would_settle(workspace, sample.wound()[:, 0], stress[:, 0])
    if sample.is_play_bound:
        return (
            f"the play of {listing(workspace.mechanism.plays)} lies among parts that constrain the same motion more "
            "than once, so which of them bear the load depends on their fit. 'linkwright simulate' follows that."
        )
    is_settled = bool(workspace.mechanism.stiffnesses) and stress is None
    if trajectory.stages[0].unknowable and not is_settled:
        return trajectory.stages[0].unknowable + advice
    if trajectory.bridges:
        return "on a change point, where links lie in line, the forces in them have no bound or no one value." + advice
    entries = workspace.linearise(sample.wound()[:, 0]).entries
    if workspace.mechanism.motors and Leverage(trajectory).control(sample)[0] < NO_CONTROL:
        return "the mechanism can move while every motor stands still. Put a motor on the freedom that has none."
    if (load := workspace.mechanism.greatest_load) and np.isnan(sample.values([f"{load.name}.magnitude"])[0, 0]):
        return f"no size of {load.name} keeps every effort within its limit, or none brings one to its limit."
    rows = trajectory.stages[0].active[: workspace.m]
    if not is_settled and (parts := workspace.parts(workspace.redundant_constraints(entries, rows))):
        return (
            f"{_twice(parts)}. How the load is shared depends on stiffness and fit, "
            f"which rigid-body statics does not know.{advice}"
        )
    if is_settled and trajectory.is_free and workspace.system.cached(gaps) and sample.unbalanced[0]:
        return "by the stiffnesses, a contact or a stop would have to pull, so it has really let go."
    gives = workspace.mechanism.stiffnesses or workspace.mechanism.plays
    if gives and workspace.rank(entries, rows) < workspace.n:
        return "a deflection is taken with the drives held, so a point that is still free to move has none."
    if is_settled and trajectory.singular_poses:
        return "where links lie in line, the forces in them and their deflections have no bound or no one value."
    ends = Sample(trajectory, *trajectory.places(trajectory.clocks), generic=True)
    if failing := failing_formula(workspace.system, ends.values, np.inf):
        return failing[1]
    if (rows & workspace.system.mask("centre")).any():
        return (
            "where a joint with play carries no load, it may be anywhere in it, and lost_motion(X) gives how far. "
            "Near a dead centre, the play moves the parts too far for that. 'linkwright simulate' follows them."
        )
    if len(trajectory.stages) > 1:
        return "while several parts stick or rest at once, rigid-body statics does not know how they share the load."
    if rubbing := list(workspace.system.forces.rubs):
        return (
            f"along part of the motion the friction at {listing(rubbing)} has no consistent solution, or nothing moves."
        )
    if held := workspace.parts(trajectory.stages[0].active[: workspace.m] & workspace.system.mask("spin")):
        return f"the spin of {listing(held)} about its own line is free, and it would take a torque to hold it."
    return "the equations have no single solution there, or a formula has no value, as the root of a negative number."

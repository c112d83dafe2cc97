"""A run in time, as a stream of trajectories of bounded size."""

from collections.abc import Iterator

import numpy as np

from linkwright import dimensions as dim
from linkwright.analyses.launch import Launch, massless_motion
from linkwright.analyses.path import crossed
from linkwright.analyses.stepper import CHATTER, Stepper, Steps
from linkwright.analyses.trajectory import Origin, Stage, Trajectory
from linkwright.errors import AnalysisError, listing
from linkwright.kernel import layout as k
from linkwright.system.forces import DYNAMIC, SOLVING
from linkwright.system.programs import MotionProgram

_CHUNK_CELLS = 400_000
_HOPELESS = 1e9  # steps still to take


def integrate(launch: Launch, duration: float, tolerance: float, static: bool = False) -> Iterator[Trajectory]:
    """The motion from t = 0 until it covers `duration`. The same arguments always give the same steps."""
    instance, system = launch.instance, launch.instance.system
    program = system.cached(MotionProgram, launch.moving)
    readings = np.ones(len(system.forces.readings), np.bool_)
    active = np.concatenate([np.ones(instance.n, np.bool_), launch.rows[program.indices], readings])
    # Where the drives decide the motion, their own efforts keep the matrix regular at an unknown load's poles.
    settings = launch.settings | {SOLVING: float(not launch.driven)}
    stepper = Stepper(instance, program, settings, launch.state, 0.0, active, tolerance, launch.redundant)
    stages = [Stage(instance.values | {DYNAMIC: float(not static)}, np.append(launch.rows, readings))]
    room = max(4, min(1024, _CHUNK_CELLS // (stepper.W.shape[1] * instance.n)))
    angles, start = launch.state[system.ANGLES], None
    while True:
        steps, status = stepper.run(duration, room, max(2 * duration, 1e-3))
        if len(steps.table):
            trajectory = _trajectory(launch, steps, stepper.clock, Origin(0, 0.0, angles), stages, tolerance)
            trajectory.start = start
            yield trajectory
        if status == k.DONE:
            return
        if status != k.FULL or (duration - stepper.clock) * room > _HOPELESS * (stepper.clock - trajectory.clocks[0]):
            raise _failure(launch, stepper, status)
        angles = trajectory.windings[1][:, -1]
        start = start or (trajectory.thinned(np.zeros(1, np.int64))[0], 0.0)


def _trajectory(
    launch: Launch, steps: Steps, end: float, origin: Origin, stages: list[Stage], tolerance: float
) -> Trajectory:
    ends = np.zeros((len(steps.table), 2))
    ends[:, 1] = steps.table[:, k.LENGTH]
    clocks = np.append(steps.polynomials[:, -1, 0], end)
    return Trajectory(
        launch.instance,
        steps.polynomials,
        ends,
        clocks,
        crossed(steps.table),
        origin,
        stages,
        tolerance,
        launch.redundant,
    )


def _failure(launch: Launch, stepper: Stepper, status: int) -> AnalysisError:
    """Why the run cannot go on, in the mechanism's terms."""
    instance, system, state = launch.instance, launch.instance.system, launch.state.copy()
    stepper.store(state)
    when = f"At t = {instance.model.units.show(stepper.clock, dim.TIME, 9)}"
    fastest = instance.movers(np.nan_to_num(state[system.V]) + 1e-300, 0.3)
    if status == CHATTER:
        return AnalysisError(
            f"{when}, a sign, abs, min or max in a force on {fastest} switches back as soon as it has switched. "
            "Round it off with tanh, or use a joint's friction, which can stick."
        )
    if np.isfinite(state).all() and abs(state[system.Q]).max() < 1e6:
        entries = instance.linearise(state)[2]
        if instance.rank(entries, launch.rows, 1e-3) < instance.rank(instance.linearise(launch.state)[2], launch.rows):
            bound = instance.stressed(entries, launch.rows, 1e-3)
            parts = listing(instance.parts(bound & ~system.mask("drive")))
            if drives := instance.parts(bound & system.mask("drive")):
                return AnalysisError(
                    f"{when}, the drive {listing(drives)} pushes {parts} into a limit position, where the mechanism locks. "
                    "End the run earlier, or keep the drive within the range that 'linkwright check' gives."
                )
            return AnalysisError(
                f"{when}, {parts} come to a singular pose with no one smooth way on. Change a length or the start a little."
            )
        if free := massless_motion(instance, state, launch.rows, 1e-6):
            return AnalysisError(
                f"{when}, {free} can move without moving any mass, so its speed has no bound. Give it a mass or an inertia."
            )
    if status == k.FULL:
        return AnalysisError(
            f"{when}, {fastest} changes so fast that the rest of the run would take over {_HOPELESS:.0e} steps. "
            "Look for a force that feeds the motion, or ask for a shorter duration."
        )
    return AnalysisError(
        f"{when}, the force on {fastest} grows without bound, or has no value. Look for a division by zero, a distance "
        "that reaches zero, a root of a negative number, or a disk that falls flat."
    )

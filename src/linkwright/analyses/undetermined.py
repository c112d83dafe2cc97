"""Why some forces are undetermined, and whether friction rests on one of them."""

import numpy as np

from linkwright.analyses.impacts import normal_forces
from linkwright.analyses.instance import Instance
from linkwright.analyses.sampling import Sample
from linkwright.analyses.trajectory import Trajectory
from linkwright.errors import listing
from linkwright.kernel.layout import Flags, Floats
from linkwright.system.sparse import scattered


def undetermined_friction(instance: Instance, state: Floats, rows: Flags) -> str:
    """The reason, if a self-stress would change a normal force that friction depends on. Else empty."""
    system = instance.system
    frictions = [f for f in system.forces.frictions if not f.is_sign and instance.constants([f.coefficient])[0]]
    if not frictions or not (stressed := instance.stressed(instance.linearise(state)[2], rows)).any():
        return ""
    stress, changes = instance.JT.null_vector(scattered(instance.m)), np.zeros((system.state_size, 1))
    changes[system.MULTIPLIERS][: instance.m, 0] = stress / abs(stress).max() * system.size / system.forces.unit
    names = [f.name for f in frictions if abs(normal_forces(instance, f, state, changes)).max() > 1e-6]
    if not names:
        return ""
    return (
        f"the friction at {listing(names)} depends on a reaction that rigid-body statics leaves open, since "
        f"{listing(instance.parts(stressed))} constrain the same motion more than once. "
        "'linkwright check' says what would settle it."
    )


def why_undetermined(trajectory: Trajectory) -> str:
    instance, middle = trajectory.instance, np.array([0.37 * trajectory.clocks[0] + 0.63 * trajectory.clocks[1]])
    if trajectory.stages[0].unknowable:
        return trajectory.stages[0].unknowable
    sample = Sample(trajectory, *trajectory.places(middle))
    entries = instance.linearise(sample.wound()[:, 0])[2]
    if parts := instance.parts(instance.stressed(entries, trajectory.stages[0].active[: instance.m])):
        return (
            f"{listing(parts)} constrain the same motion more than once. How they share the load depends on stiffness "
            "and fit, which rigid-body statics does not know."
        )
    if len(trajectory.stages) > 1:
        return "while several parts stick or rest at once, rigid-body statics does not know how they share the load."
    if rubbing := list(instance.system.forces.rubs):
        return (
            f"along part of the motion the friction at {listing(rubbing)} has no consistent solution, or nothing moves."
        )
    if held := instance.parts(trajectory.stages[0].active[: instance.m] & instance.system.mask("spin")):
        return f"the spin of {listing(held)} about its own line is free, and it would take a torque to hold it."
    return "the equations have no single solution there."

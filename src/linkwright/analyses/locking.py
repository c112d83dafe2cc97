"""Whether friction rests on a force that statics leaves open."""

import numpy as np

from linkwright.analyses.impacts import normal_forces
from linkwright.analyses.instance import Instance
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
        f"{listing(instance.parts(stressed))} constrain the same motion more than once. 'linkwright check' says what would settle it."
    )

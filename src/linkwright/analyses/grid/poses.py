"""The poses at given values of several drives, with a search for a way round whatever blocks the direct one."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from linkwright.analyses.grid.necks import assembled
from linkwright.analyses.grid.passages import Survey, allowed_values
from linkwright.errors import AnalysisError, ModelError, listing, suggest
from linkwright.kernel.layout import Flags, Floats
from linkwright.model.model import Model
from linkwright.model.parts import Drive
from linkwright.solver.grid.lattice import Home, Lattice
from linkwright.solver.kinematics.integrability import reach_of

_DETOURS = {2: 48, 3: 14, 4: 6}  # further values of each drive, by how many drives there are: a few thousand lines


def drive_named(model: Model, name: str) -> Drive:
    drives = model.mechanism.drives
    if name not in drives:
        raise ModelError(f"There is no drive '{name}'. {suggest(str(name), drives) or 'Add it under [drives].'}")
    return drives[name]


def held_besides(model: Model, moved: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in model.mechanism.drives if name not in moved)


def home_of(model: Model, static: bool = False) -> Home:
    if not model.mechanism.drives:
        raise ModelError("The model has no drive to move it. Add one for each freedom, under [drives].")
    home = Home(model, static)
    if len(model.mechanism.drives) > 1 and (parts := home.workspace.parts(reach_of(model).nonholonomic)):
        raise AnalysisError(
            f"Because of {listing(parts)}, the pose depends on the route that the drives take, and not only on "
            "their values. Give the drives speeds or motions, and sweep them together.",
            key=model.key_of(parts),
        )
    return home


def poses_at(home: Home, values: Mapping[str, Floats]) -> Lattice:
    lattice = Lattice(home, values)
    if not _missed(lattice, values).any() or len(values) not in _DETOURS:
        return lattice
    wider = {name: np.union1d(own, _detours(home, name, own, _DETOURS[len(values)])) for name, own in values.items()}
    lattice = Lattice(home, wider)
    if is_cut_off(lattice, values) and (added := Survey(home, wider).finer_values()):
        return Lattice(home, {name: np.append(own, added.get(name, [])) for name, own in wider.items()})
    return lattice


def is_cut_off(lattice: Lattice, values: Mapping[str, Floats]) -> bool:
    """Whether the stops allow a pose at these values that the lattice has not reached."""
    home, missed = lattice.home, _missed(lattice, values)
    if not missed.any() or not lattice.ended_short_of("stop").any():
        return False
    return bool(np.isfinite(allowed_values(Lattice(home.through_stops(), values), values, home.gaps)[missed]).any())


def has_neck(lattice: Lattice, values: Mapping[str, Floats]) -> bool:
    """Whether the mechanism can be assembled at any of these values that the lattice has not reached."""
    missed = np.zeros(lattice.shape, np.bool_)
    missed[np.ix_(*lattice.numbers(values))] = _missed(lattice, values)
    return any(assembled(lattice, missed))


def _missed(lattice: Lattice, values: Mapping[str, Floats]) -> Flags:
    return ~lattice.reached[np.ix_(*lattice.numbers(values))]


def _detours(home: Home, name: str, values: Floats, count: int) -> Floats:
    """Across the drive's range, or else as far to each side as the mechanism is likely to go."""
    workspace = home.workspace
    drive = workspace.mechanism.drives[name]
    if drive.range is None:
        far = math.pi if drive.on.dimension.is_angular else 2 * home.scale(name)
        ends = [home.value(name) - far, home.value(name) + far]
    else:
        ends = workspace.constants(drive.range).tolist()
    ends += [home.value(name), values.min(), values.max()]
    return np.linspace(min(ends), max(ends), count)

"""The switches and narrow features that some columns hold, directly or through the forces. Panels are cut at them."""

from collections.abc import Sequence

from linkwright.algebra import expr as ex
from linkwright.algebra import features
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.extremes import Inner
from linkwright.algebra.features import Feature
from linkwright.system.compile.programs import Balance
from linkwright.system.settings import ALONG
from linkwright.system.system import System

_SWITCHES = 200  # that panels are cut at; further ones are found by splitting


def _in_forces(system: System) -> list[Expr]:
    """The switches in the forces that the motion alone decides. Those on other forces are found by splitting."""
    forces = [*(x for seed in system.forces.seeds for x in seed), *system.forces.variables.values()]
    nodes = [node for node in ex.nodes_of(forces, ex.SWITCH) if node.op in ("sign", "piece")]
    return [node for node in nodes if not node.kinds & (ex.MULTIPLIER | ex.QUANTITY)]


def _of_typed_forces(system: System) -> list[Feature]:
    """The other features of the forces that the file types, where the motion alone decides them."""
    found = features.of_formulas([system.quantities.resolve(x) for _, x in system.forces.typed])
    return [feature for feature in found if not ex.kinds_of(feature.inner) & ex.MULTIPLIER]


def _of_limits(system: System) -> dict[Scalar, Expr]:
    """The switches at which another limit takes over the greatest load, by their arguments. It often peaks at one."""
    nodes = ex.nodes_of(list(system.forces.variables.values()), ex.SWITCH) if system.mechanism.greatest_load else ()
    return {node.args[0]: node for node in nodes if node.op in ("sign", "piece")}


def _of_guides(system: System) -> dict[Scalar, Feature]:
    """Where a normal force changes sides, by that force. Other forces may peak at that corner of friction."""
    capacities = [friction.capacity for friction in system.forces.frictions]
    nodes = [node for node in ex.nodes_of(capacities, ex.SWITCH) if node.op == "sign" and node.kinds & ex.MULTIPLIER]
    return {node.args[0]: features.of_switch(node) for node in nodes}


def _reversals(system: System) -> list[Feature]:
    """Where a motion in time, or a slip on a plane, may turn back. Its direction jumps, and splitting can miss that."""
    laws = [drive.constraint.motion for drive in system.mechanism.drives.values()]
    laws += [row.value for row in system.rows if row.kind == "constraint"]
    rates = [system.geometry.partial_rate(law) for law in laws if ex.kinds_of(law) & ex.TIME]
    on_planes = [system.rows[i].value for each in system.forces.frictions if len(each.rows) > 1 for i in each.rows]
    slips = [ALONG * system.geometry.along_tangent(slip) for slip in on_planes]
    return [Feature(x, (0.0,)) for x in (*(rate for rate in rates if ex.kinds_of(rate) & ex.TIME), *slips)]


def _follows_tangent(system: System, roots: Sequence[Scalar]) -> bool:
    if any(ex.kinds_of(x) & ex.MULTIPLIER for x in roots) and system.cached(Balance).reads_tangent:
        return True
    return not set(system.tangent.values()).isdisjoint(ex.nodes_of(roots, ex.COORDINATE))


def switches_of(system: System, roots: Sequence[Scalar]) -> tuple[Expr, ...]:
    own = [node for node in ex.nodes_of(roots, ex.SWITCH) if node.op in ("sign", "piece")]
    own = [node for node in own if not isinstance(node.data, Inner)]
    forces, of_limits = [x for x in roots if ex.kinds_of(x) & ex.MULTIPLIER], system.cached(_of_limits)
    if any(x not in of_limits for x in forces):  # to find those switches, their arguments are fitted without them
        own += of_limits.values()
    return tuple(dict.fromkeys([*own, *(system.cached(_in_forces) if forces else ())]))[:_SWITCHES]


def _of_formulas(system: System, roots: Sequence[Scalar]) -> list[Feature]:
    return list(features.of_formulas(roots))


def features_in(system: System, roots: Sequence[Scalar]) -> tuple[Feature, ...]:
    found = [*map(features.of_switch, switches_of(system, roots)), *system.cached(_of_formulas, tuple(roots))]
    if any(ex.kinds_of(x) & ex.MULTIPLIER for x in roots):
        found += system.cached(_of_typed_forces)
    of_guides, of_limits = system.cached(_of_guides), system.cached(_of_limits)
    if any(ex.kinds_of(x) & ex.MULTIPLIER and x not in of_guides and x not in of_limits for x in roots):
        found += of_guides.values()
    reversals = system.cached(_reversals)
    turning = {each.inner for each in reversals}  # to find where these turn back, they are fitted without those cuts
    if reversals and _follows_tangent(system, [x for x in roots if x not in turning]):
        found = reversals + found
    return tuple(dict.fromkeys(found))[: 2 * _SWITCHES]

"""The equations of motion in joint coordinates, from the same forces as those in basic coordinates.

A hinge turns two of a body's axes, u and v, about the third, a. With G the force on each axis, its equation is a .
sum(u x G_u + v x G_v) = the applied torque, where the sum is over that hinge and all beyond it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product

from linkwright.algebra import expr as ex
from linkwright.algebra import vectors as vec
from linkwright.algebra.calculus import adjoints
from linkwright.algebra.expr import Expr, Scalar
from linkwright.algebra.vectors import ZERO, Vector
from linkwright.joints.equations import GeneralisedForce
from linkwright.system.inertia import Inertia
from linkwright.system.tree.placement import Placement, Pose, Turn

Moments = dict[tuple[int, int], Scalar]  # of a body's mass, by pairs of the vectors that carry it
_ORIGIN = 3  # of a pose's vectors; the others are its axes


def equations_of_motion(placement: Placement, pin_forces: Sequence[Expr]) -> list[Scalar]:
    """One for each of its coordinates. `pin_forces` are the multipliers of its closures."""
    system, unit = placement.system, placement.system.forces.unit
    idle = {row.value for row in system.rows if placement.holds(row) or placement.replaced.get(row.multiplier) == 0}
    given = [seed for seed in system.forces.of_parts if seed[0] not in idle]
    positions, forces = (placement.convert([seed[i] for seed in given]) for i in range(2))
    # A speed that has lost its velocities is one that the tree does not allow, and a force along it does no work.
    seeds = [(x, force) for (was, _), x, force in zip(given, positions, forces) if ex.order_of(x) == ex.order_of(was)]
    seeds += [*_of_masses(placement), *((x, unit * force) for x, force in zip(placement.closures, pin_forces))]
    found = _gradient(placement, seeds)
    return [found.get(q, 0.0) / unit for q in placement.q]


def _of_masses(placement: Placement) -> Iterator[GeneralisedForce]:
    """Their inertia and their weight. A carried body's mass is put on the vectors of its pose, which are at hand."""
    system, gravity = placement.system, placement.system.mechanism.gravity
    points = list(system.forces.masses.particles)
    for name, inertia in system.inertias.items():
        if pose := placement.poses.get(name):
            yield from _resistance(_moments_on(pose, inertia), dict(enumerate((*pose.axes, pose.origin))), gravity)
        else:
            points.append((inertia.center, inertia.mass))
            axes = {i: tuple(placement.convert(axis)) for i, axis in inertia.axes.items()}
            yield from _resistance(inertia.moments, axes, gravity)
    for point, mass in points:
        yield from _resistance({(_ORIGIN, _ORIGIN): mass}, {_ORIGIN: tuple(placement.convert(point))}, gravity)


def _moments_on(pose: Pose, inertia: Inertia) -> Moments:
    center = pose.weights(inertia.frame.body.center)
    basis = [(*pose.components(e_B), 0.0) for e_B in inertia.frame.basis]
    return {
        (a, b): center[a] * center[b] * inertia.mass
        + ex.total(basis[i][a] * basis[j][b] * moment for (i, j), moment in inertia.moments.items())
        for a, b in product(range(len(center)), repeat=2)
    }


def _resistance(moments: Moments, vectors: dict[int, Vector], gravity: Vector) -> Iterator[GeneralisedForce]:
    curves = {i: vec.sub(vec.rate(vec.rate(v)), gravity if i == _ORIGIN else ZERO) for i, v in vectors.items()}
    for i, vector in vectors.items():
        yield from zip(vector, vec.combine((moments.get((i, j), 0.0) for j in curves), curves.values()))


def _gradient(placement: Placement, seeds: Sequence[GeneralisedForce]) -> dict[Expr, Scalar]:
    """The generalised force on each coordinate.

    A hinge bears the moment of all that it turns. Summing moments takes fewer products than differentiating turns.
    """
    arms = {x for turn in placement.turns for arm in turn.arms for x in arm if ex.kinds_of(x) & ex.COORDINATE}
    parts: dict[Expr, list[Scalar]] = defaultdict(list)
    while seeds:  # what hangs from a floating body is a load on that, which a further pass takes up
        found = adjoints(seeds, stop=arms)
        for node, force in found.items():
            parts[node].append(force)
        seeds = []
        beyond: dict[Expr, list[Vector]] = defaultdict(list)
        for turn in reversed(placement.turns):
            own = [vec.cross(arm, tuple(found.get(x, 0.0) for x in arm)) for arm in turn.arms]  # type: ignore[arg-type]
            moment = vec.add(*own, *beyond[turn.leaf])
            parts[turn.leaf].append(turn.sense * vec.inner(turn.axis, moment))
            if turn.parent:
                beyond[turn.parent.leaf].append(moment)
            elif moment != ZERO:
                seeds += _as_forces(turn, moment)
    return {node: ex.total(forces) for node, forces in parts.items()}


def _as_forces(turn: Turn, moment: Vector) -> list[GeneralisedForce]:
    """Forces on the axes that a hinge stands on, which together are a moment."""
    axis, m, n = turn.before
    pairs = [*zip(axis, vec.cross(moment, axis)), *zip(m, vec.scale(vec.inner(moment, axis), n))]
    return [(x, force) for x, force in pairs if ex.kinds_of(x) & ex.COORDINATE]

"""Pair reactions and link tensions, from the Lagrange multipliers."""

import numpy as np

from linkwright.algebra.rank import null_spaces
from linkwright.joints.base import Joint
from linkwright.model.parts import GROUND
from linkwright.precision import TOUCHING
from linkwright.serna.forms import multipliers
from linkwright.serna.linkage import Floats, Linkage, Terms
from linkwright.serna.links import Link

_UNCHANGED = 1e-8  # a unit self-stress that changes a force by less does so only by rounding


def reactions(terms: Terms) -> dict[str, float]:
    """Tensions, forces at pins and joints, and efforts, named as the columns of a run. NaN where undetermined."""
    linkage, form = terms.linkage, multipliers(terms)
    lambdas = np.zeros(len(terms.J))
    lambdas[terms.kept] = form.solution[len(terms.M) :]
    unbalanced = linkage.M_copies @ linkage.copies @ form.accelerations - terms.Q_copies
    found = _forces(terms, lambdas, unbalanced)
    for name, link in linkage.links.items():
        if f"{name}.tension" in found:  # the spread mass pulls outward, and most of all on the middle
            found[f"{name}.tension"] += link.spread * abs(terms.pose.lines[name].rate) ** 2 / (24 * abs(link.line))
    # Redundant constraints allow self-stresses, J^T lambda = 0. A force that one of them changes is undetermined.
    for stress in null_spaces(terms.unit_J, linkage.rank)[0].T:
        changes = _forces(terms, stress / linkage.row_sizes, np.zeros_like(unbalanced))
        found |= {name: np.nan for name, change in changes.items() if abs(change) > _UNCHANGED * min(1.0, linkage.size)}
    return found


def _is_plain_bar(linkage: Linkage, link: Link) -> bool:
    """Whether its multiplier gives its tension: it is loaded at its two ends, and its mass is uniform or else there."""
    if not (link.turns and len(link.points) == 2 and link.basic[1] in linkage.owners):
        return False
    joints = [joint for joint in linkage.mechanism.joints.values() if link.name in (joint.first, joint.second)]
    if any(joint.at not in link.points or joint.type in ("contact", "rolling") for joint in joints):
        return False
    far = (link.center - link.points[link.basic[0]]) / link.line
    at_ends, uniform = abs(link.spread), abs(link.spread - link.mass) + link.mass * abs(far - 0.5)
    return link.mass * abs(far.imag) + min(at_ends, uniform) <= TOUCHING * link.mass


def _forces(terms: Terms, lambdas: Floats, unbalanced: Floats) -> dict[str, float]:
    linkage, mechanism, rows = terms.linkage, terms.linkage.mechanism, np.array(terms.linkage.rows)
    found = {}
    for name, link in linkage.links.items():
        if _is_plain_bar(linkage, link):
            found[f"{name}.tension"] = lambdas[linkage.rows.index(f"bodies.{name}")]

    # What a link's own equation lacks at one of its points is the force that the pin there supplies.
    pins = dict(zip(linkage.slots, (unbalanced + terms.J_copies.T @ lambdas).view(complex)))
    for point, owners in linkage.owners.items():
        if GROUND in owners:
            pins[GROUND, point] = -sum(force for (_, other), force in pins.items() if other == point)
        for body in owners if len(owners) > 1 else ():
            found |= {f"{body}.{point}.fx": pins[body, point].real, f"{body}.{point}.fy": pins[body, point].imag}

    for name, joint in mechanism.joints.items():
        own = rows == f"joints.{name}"
        force, moment = _on_second(terms, joint, -terms.J_copies[own].T @ lambdas[own], pins)
        found |= {f"{name}.fx": force.real, f"{name}.fy": force.imag, f"{name}.mz": moment}
        if joint.type in ("contact", "rolling"):
            found[f"{name}.normal"] = -lambdas[own][0]
    for row, multiplier in zip(linkage.rows, lambdas):
        section, _, name = row.partition(".")
        if section in ("drives", "constraints"):
            found[f"{name}.effort"] = -multiplier
    return {name: float(value) for name, value in found.items()}


def _on_second(
    terms: Terms, joint: Joint, generalised: Floats, pins: dict[tuple[str | None, str], complex]
) -> tuple[complex, float]:
    """A joint's force on its second body, and its moment about `at`."""
    sense, body = (-1, joint.first) if joint.second == GROUND else (1, joint.second)
    forces = [(point, f) for (owner, point), f in zip(terms.linkage.slots, generalised.view(complex)) if owner == body]
    forces += [(point, pins[body, point]) for point in joint.pins]
    at = terms.pose.at(joint).value
    moment = sum(((terms.pose.basic[body, point].value - at).conjugate() * f).imag for point, f in forces)
    return sense * sum(f for _, f in forces), sense * moment

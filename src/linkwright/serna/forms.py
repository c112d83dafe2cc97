"""The equations of motion in three forms. Each is a linear system, and all give the same accelerations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr

from linkwright.algebra import expr as ex
from linkwright.algebra.rank import DERIVED, NEARLY_SINGULAR, null_spaces, rank_of
from linkwright.errors import AnalysisError, ModelError, listing
from linkwright.precision import TINY
from linkwright.serna.linkage import Floats, Terms
from linkwright.serna.scope import readable


@dataclass(frozen=True)
class Form:
    """matrix @ solution = right. `unknowns` names the solution, and `accelerations` are those of q."""

    matrix: Floats
    right: Floats
    solution: Floats
    unknowns: list[str]
    accelerations: Floats
    R: Floats | None = None  # its columns are virtual displacements


def dependent(terms: Terms) -> Form:
    """In the basic coordinates. Constraint forces do no work in the virtual displacements R, since J R = 0:

    R^T M q'' = R^T Q,    J q'' = c
    """
    check_regular(terms)
    M, Q, J, c = terms.M, terms.Q, terms.J[terms.kept], terms.c[terms.kept]
    R = virtual_displacements(terms)
    matrix, right = np.vstack([R.T @ M, J]), np.concatenate([R.T @ Q, c])
    a = np.linalg.solve(matrix, right)
    return Form(matrix, right, a, _second(terms.linkage.coordinates), a, R)


def independent(terms: Terms, coordinates: Sequence[str] | None = None) -> Form:
    """In generalised coordinates z, one for each freedom that no drive takes. With q'' = R z'' + s:

    R^T M R z'' = R^T (Q - M s)

    `coordinates` are any position quantities or expressions. By default they are the best of the basic ones.
    """
    check_regular(terms)
    M, Q, J, c = terms.M, terms.Q, terms.J[terms.kept], terms.c[terms.kept]
    names, B, curves = _generalised(terms, coordinates)
    inverse = np.linalg.inv(np.vstack([J, B]))  # of J q'' = c, together with B q'' = z'' - curves
    R, s = inverse[:, len(J) :], inverse @ np.concatenate([c, -curves])
    matrix, right = R.T @ M @ R, R.T @ (Q - M @ s)
    z_ddot = np.linalg.solve(matrix, right)
    return Form(matrix, right, z_ddot, _second(names), R @ z_ddot + s, R)


def multipliers(terms: Terms) -> Form:
    """With a Lagrange multiplier for each constraint that is not redundant:

    M q'' + J^T lambda = Q,    J q'' = c
    """
    check_regular(terms)
    M, Q, J, c = terms.M, terms.Q, terms.J[terms.kept], terms.c[terms.kept]
    matrix, right = np.block([[M, J.T], [J, np.zeros((len(J), len(J)))]]), np.concatenate([Q, c])
    solution = np.linalg.solve(matrix, right)
    unknowns = [*_second(terms.linkage.coordinates), *(terms.linkage.rows[i] for i in terms.kept)]
    return Form(matrix, right, solution, unknowns, solution[: len(M)])


def virtual_displacements(terms: Terms) -> Floats:
    """An orthonormal basis of the displacements that the constraints and drives allow."""
    return null_spaces(terms.unit_J, terms.linkage.rank)[1]


def free_coordinates(terms: Terms) -> list[int]:
    """The basic coordinates that best fix the pose: those left over when J is eliminated with pivoting."""
    linkage = terms.linkage
    if linkage.on_velocities.any():
        bound = listing(name for name, on in zip(linkage.rows, linkage.on_velocities) if on)
        raise AnalysisError(
            f"The independent formulation does not cover constraints on velocities ({bound}), since its coordinates "
            "must fix the pose. Choose the dependent or the multipliers formulation."
        )
    return sorted(qr(terms.unit_J, mode="r", pivoting=True, check_finite=False)[1][linkage.rank :].tolist())


def _generalised(terms: Terms, coordinates: Sequence[str] | None) -> tuple[list[str], Floats, Floats]:
    """The names of z, its gradient B, and what z'' holds besides B q''."""
    linkage, free = terms.linkage, free_coordinates(terms)
    if coordinates is None:
        return [linkage.coordinates[j] for j in free], np.eye(len(terms.M))[free], np.zeros(len(free))
    names = [coordinates] if isinstance(coordinates, str) else list(coordinates)
    if len(names) != len(free):
        raise ModelError(f"coordinates: give {len(free)}, one for each freedom that no drive takes, not {len(names)}.")
    B, curves = np.zeros((len(names), len(linkage.fixed))), np.zeros(len(names))
    for i, name in enumerate(names):
        x = linkage.model.measure(name).value
        if not readable(x) or ex.kinds_of(x) & ex.SUPPLIED or ex.order_of(x):
            raise ModelError(f"coordinates: '{name}' is not a position.")
        z = terms.pose.value(x)
        B[i], curves[i] = z.slope, z.curve
    B = B @ linkage.copies
    change = B @ virtual_displacements(terms) / np.maximum(np.linalg.norm(B, axis=1), TINY)[:, None]
    if rank_of(change, DERIVED) < len(names):
        raise AnalysisError(
            f"coordinates: the mechanism can move here while {listing(names)} stand{'s' * (len(names) == 1)} still. "
            "Choose others, or leave them out."
        )
    return names, B, curves


def check_regular(terms: Terms) -> None:
    if terms.clearance < NEARLY_SINGULAR:  # rounding grows as its inverse square, or faster
        raise singular_pose(terms)


def singular_pose(terms: Terms) -> AnalysisError:
    linkage = terms.linkage
    stress = abs(null_spaces(terms.unit_J, linkage.rank - 1)[0]).max(axis=1)
    parts = listing(name.partition(".")[2] for name, share in zip(linkage.rows, stress) if share > 0.01)
    return AnalysisError(
        f"Near t = {terms.state.t:.4g} s, {parts} come to a singular pose (a change point or a limit position), "
        "where the formulations in basic coordinates have no one solution. End the run earlier, or simulate "
        "without choosing a formulation, which passes change points."
    )


def _second(names: Sequence[str]) -> list[str]:
    return [f"{name}''" for name in names]

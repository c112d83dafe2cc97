"""Finding the change point along a step under a bridge, which the kernel does not watch."""

from collections.abc import Iterator

import numpy as np

from linkwright.algebra.rank import split
from linkwright.algebra.search import root_between, search
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import DEPENDENT
from linkwright.solver.singular.bridge import Bridge, linearise_at
from linkwright.solver.workspace import Workspace

_NOISE = 1e-8  # a clearance that has no sign
_NARROWEST = 1 / 64  # of the step: what does not fit on so short a panel is a jump from one eigenvalue to another


class Clearance:
    """How far the poses of a step are from a singular one: 1 at a regular pose close by, and negative beyond it.

    It is the least eigenvalue of J(s) J^+, with J of that regular pose.
    """

    def __init__(self, workspace: Workspace, regular: Floats, rows: Flags, polynomial: Floats) -> None:
        self.workspace, self.regular, self.rows, self.polynomial = workspace, regular, rows, polynomial
        J = linearise_at(workspace, regular, rows, regular[None, : workspace.n])[1][0]
        firm = split(J)
        self._left, self._right = firm.columns.T, firm.rows.T / firm.sizes

    def poses(self, s: Floats) -> Floats:
        poses: Floats = s[:, None] ** np.arange(self.polynomial.shape[1]) @ self.polynomial[: self.workspace.n].T
        return poses

    def at(self, s: Floats) -> Floats:
        if not len(self._left):
            return np.ones(len(s))
        J = np.nan_to_num(linearise_at(self.workspace, self.regular, self.rows, self.poses(s))[1])
        ratios = self._left @ J @ self._right
        change = abs(ratios - np.eye(len(self._left))).sum(axis=2).max(axis=1)  # a bound on that of any eigenvalue
        if change.max() < 0.5:
            return np.asarray(1 - change)
        roots = np.linalg.eigvals(ratios)
        least = roots[np.arange(len(s)), abs(roots).argmin(axis=1)]
        return np.asarray(np.copysign(abs(least), least.real))

    def zeros(self, length: float) -> Iterator[float]:
        """Where it passes zero, in order."""
        _, s, (values,), _ = search(self.at, [0.0, length], level=0.0, noise=DEPENDENT, narrowest=_NARROWEST)
        signed = abs(values) > _NOISE
        if not signed[0] and signed.any():
            yield float(s[0])
        s, values = s[signed], values[signed]
        for i in np.flatnonzero(values[:-1] * values[1:] < 0):
            root = root_between(self.at, s[i], s[i + 1])
            if abs(self.at(np.array([root]))[0]) < DEPENDENT:  # and not a jump from one eigenvalue to another
                yield root


def crossing_under(bridge: Bridge, polynomial: Floats, length: float) -> float:
    """Where a step under a bridge first passes the change point, or NaN. Only a run's start counts as passing."""
    clearance = Clearance(bridge.workspace, bridge.beside(bridge.state), bridge.rows, polynomial)
    return next((x for x in clearance.zeros(length) if x > 0 or polynomial[-1, 0] == 0), np.nan)

"""The change points along a step. At each, an eigenvalue of J(s) J^+ passes zero, with J of a regular pose close by.

The kernel tells only roughly where a step crosses one, and does not watch a step under a bridge.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from linkwright.algebra.rank import split
from linkwright.algebra.search import root_between, search
from linkwright.kernel.layout import Flags, Floats
from linkwright.precision import DEPENDENT, LONG_ROUNDING
from linkwright.solver.singular.bridge import Bridge, linearise_at
from linkwright.solver.workspace import Workspace
from linkwright.system.compile.sparse import generic_vector

_NOISE = 1e-8  # an eigenvalue that has no sign
_NARROWEST = 1 / 64  # of the step: what does not fit on so short a panel is a kink, where two eigenvalues change places
_APART = 1e-6  # of the step: nearer folds are one
_DAMPING = 1e-7  # for redundant rows, which are always singular
_MOST_DIRECTIONS = 80  # in which J's change is followed. Loops that fold together need only one
_MOST_SECANTS = 20
_DOUBT = 0.25  # of its distance: how far a fold may be from where it is guessed
_NUDGE = 1e-8  # of the step: the first secant, which is short enough to stay with one eigenvalue


class Folds:
    """Tells apart the loops that fold along a span of s, however near together: each has its own eigenvalue."""

    def __init__(
        self, workspace: Workspace, rows: Flags, gradients: Callable[[float], Floats], span: tuple[float, float]
    ) -> None:
        self.workspace, self.rows, self.gradients, self.span = workspace, rows, gradients, span
        self.length = span[1] - span[0]
        self._regular = min(map(gradients, span), key=lambda entries: np.linalg.norm(self._factorise(entries)))
        self._first = self._factorise(self._regular)

    def _factorise(self, entries: Floats) -> Floats:
        """Gives the move that takes up some misfit. It is large near a singular pose."""
        self.workspace.least_change(entries, self.rows, _DAMPING)
        return self.workspace.change(generic_vector(self.workspace.m) * self.rows)

    def _eigenvalues(self, s: float) -> NDArray[np.complex128]:
        """The nearest to zero first. Arnoldi's method finds them with sparse solves alone."""
        workspace, change = self.workspace, self.gradients(s) - self._regular
        basis, images, x = np.empty((0, workspace.n)), [], self._first
        while len(basis) < min(workspace.n, _MOST_DIRECTIONS) and np.linalg.norm(x) > LONG_ROUNDING:
            basis = np.vstack([basis, x / np.linalg.norm(x)])
            images.append(x := workspace.change(workspace.closure.J.times(change, basis[-1]) * self.rows))
            for _ in range(2):
                x = x - basis @ x @ basis
        values = 1 - np.linalg.eigvals(np.nan_to_num(basis @ np.transpose(images)))
        return np.asarray(values[abs(values).argsort()], np.complex128)

    def _nearest(self, s: float) -> tuple[float, bool, Floats]:
        """Where a search from s ends, whether that is a fold, and about how far behind it each fold is."""
        values, nudge = self._eigenvalues(s), _NUDGE * self.length
        slope = rate = (self._eigenvalues(s + nudge)[0] - values[0]).real / nudge
        with np.errstate(all="ignore"):
            for _ in range(_MOST_SECANTS):
                last, least = s, values[0].real
                s = float(np.clip(s - np.nan_to_num(least / slope), *self.span))
                if abs(s - last) < nudge:
                    break
                values = self._eigenvalues(s)
                slope = (values[0].real - least) / (s - last)
            behind = (values / (1 - values)).real / rate  # each runs about straight, from 1 at the regular pose
        return s, abs(values[0]) < DEPENDENT, behind

    def around(self, s: float) -> list[float]:
        """All of them, from about the place of one."""
        (low, high), apart = self.span, _APART * self.length
        guesses, seen, found = [(s, 0.0)], np.empty(0), []
        while guesses:
            s, doubt = guesses.pop()
            if not low - doubt <= s <= high + doubt or (abs(s - seen) < doubt).any():  # a better guess came from there
                continue
            s, is_fold, behind = self._nearest(min(max(s, low), high))
            if (is_fold or s in self.span) and (abs(s - seen) > apart).all():
                seen = np.append(seen, s)
                found += [s - np.mean([0.0, *(x for x in behind[1:] if abs(x) <= apart)])] if is_fold else []
                guesses += [(s - x, _DOUBT * abs(x)) for x in behind.tolist() if apart < abs(x) < 2 * self.length]
        return sorted(found)


def crossing_under(bridge: Bridge, polynomial: Floats, length: float) -> float:
    """Where a step under a bridge first passes a change point, or NaN. Only a run's start counts as passing."""
    workspace, regular = bridge.workspace, bridge.beside(bridge.state)
    firm = split(linearise_at(workspace, regular, bridge.rows, regular[None, : workspace.n])[1][0])
    if not firm.rank:
        return np.nan

    def eigenvalues(s: Floats) -> NDArray[np.complex128]:
        """(rank, places), in the order of their real parts."""
        poses = s[:, None] ** np.arange(polynomial.shape[1]) @ polynomial[: workspace.n].T
        J = np.nan_to_num(linearise_at(workspace, regular, bridge.rows, poses)[1])
        ratios = firm.columns.T @ J @ (firm.rows.T / firm.sizes)
        if abs(ratios - np.eye(firm.rank)).sum(axis=2).max() < 0.5:  # a bound on the change of any
            return np.ones((firm.rank, len(s)), np.complex128)
        return np.sort(np.linalg.eigvals(ratios).astype(np.complex128)).T

    _, s, rows, _ = search(
        lambda s: eigenvalues(s).real, [0.0, length], level=0.0, noise=DEPENDENT, narrowest=_NARROWEST
    )
    found = []
    for i, values in enumerate(rows):
        signed = np.flatnonzero(abs(values) > _NOISE)
        if len(signed) and signed[0] and polynomial[-1, 0] == 0:
            return 0.0
        for j in np.flatnonzero(np.diff(values[signed] > 0)):
            root = root_between(lambda s, i=i: eigenvalues(s)[i].real, *s[signed[j : j + 2]])  # type: ignore[misc]
            found += [root] if abs(eigenvalues(np.array([root]))[i, 0]) < DEPENDENT else []
    return min(found, default=np.nan)

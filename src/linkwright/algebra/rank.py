"""Every decision of a dense matrix's rank, and what follows from one: null spaces, spans and least squares.

A singular value of `tiny` or less counts as zero. So a matrix must be scaled to entries near 1, or else be judged
`relative` to its largest singular value. `tiny` is how uncertain the entries are: one of the constants here, or what
the caller knows of its own data, such as their typed digits. The default, DEPENDENT, is for the gradients at a pose.
`Workspace.rank` gives the same decision for the sparse gradients.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linkwright.precision import DEPENDENT

Floats = NDArray[np.float64]

EXACT = 1e-12  # for entries that have only the rounding of floats
SOLVED = 1e-10  # for entries that come from a well-conditioned solve at an exact pose
DERIVED = 1e-7  # for entries that rest on an earlier decision of rank, as self-stresses and symmetries do
NEARLY_SINGULAR = 1e-4  # for a pose that is only near a singular one, since a search stops short of it


class Split(NamedTuple):
    """The part of a matrix that counts is `columns @ diag(sizes) @ rows`. It sends the columns of `null` to zero."""

    columns: Floats
    sizes: Floats
    rows: Floats
    null: Floats

    @property
    def rank(self) -> int:
        return len(self.sizes)

    def solve(self, b: Floats) -> Floats:
        """The shortest x of those that bring the matrix times x nearest to b, which may have several columns."""
        return self.rows.T @ ((self.columns.T @ b).T / self.sizes).T


def singular_values(matrices: Floats) -> Floats:
    """The largest first, of one matrix or of each in a stack."""
    return np.asarray(np.linalg.svd(matrices, compute_uv=False), np.float64)


def clearances(matrices: Floats, rank: int = 0) -> Floats:
    """How far each is from having less than a rank, or than its full one: the last singular value of that rank."""
    return singular_values(matrices)[..., rank - 1]


def rank_from(sizes: NDArray[np.floating], tiny: float = DEPENDENT, relative: bool = False) -> int:
    """Given the singular values. Of a stack of matrices, it is the highest rank that any has."""
    counts = np.count_nonzero(sizes > (tiny * sizes.max(initial=0.0) if relative else tiny), axis=-1)
    return int(np.max(counts))


def split(matrix: Floats, tiny: float = DEPENDENT, *, relative: bool = False, most: int | None = None) -> Split:
    """If the rank is known to be `most` at the highest, what lies beyond that counts as zero too."""
    left, sizes, right = np.linalg.svd(matrix, full_matrices=len(matrix) < matrix.shape[1])
    count = rank_from(sizes[:most], tiny, relative)
    return Split(left[:, :count], sizes[:count], right[:count], right[count:].T)


def rank_of(matrix: Floats, tiny: float = DEPENDENT, *, relative: bool = False) -> int:
    return rank_from(singular_values(matrix), tiny, relative)


def null_space(matrix: Floats, tiny: float = DEPENDENT, *, relative: bool = False) -> Floats:
    """An orthonormal basis, as columns."""
    return split(matrix, tiny, relative=relative).null


def null_spaces(matrix: Floats, rank: int) -> tuple[Floats, Floats]:
    """As columns, for a rank that is known: those of the left and the right. Of gradients, the stresses and motions."""
    left, _, right = np.linalg.svd(matrix)
    return left[:, rank:], right[rank:].T


def column_space(matrix: Floats, tiny: float = DEPENDENT, *, relative: bool = False) -> Floats:
    """An orthonormal basis, as columns."""
    return split(matrix, tiny, relative=relative).columns


def least_squares(matrix: Floats, b: Floats, tiny: float = DEPENDENT, *, relative: bool = False) -> Floats:
    return split(matrix, tiny, relative=relative).solve(b)


def independent_rows(matrix: Floats, tiny: float = DEPENDENT) -> tuple[NDArray[np.int64], Floats]:
    """The numbers of enough rows to stand for them all, the firmest first, and the null space."""
    from scipy.linalg import qr

    Q, R, order = qr(matrix.T, pivoting=True)
    count = rank_from(abs(np.diag(R)), tiny)
    return order[:count], Q[:, count:]

"""Eigenvalues of x' = A x, with those that are zero found exactly.

A free drift gives a repeated zero, which rounding would split into roots of 1e-8 or more: a false instability or a
false slow mode. So zeros are taken out first, one null space after another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linkwright.kernel.layout import Floats

Complexes = NDArray[np.complex128]


class Spectrum(NamedTuple):
    zeros: int
    roots: Complexes  # the others, slowest first, with one of each conjugate pair
    vectors: Complexes  # a column for each


def spectrum(A: Floats, neutral: Floats, rounding: float) -> Spectrum:
    """A's entries are about 1, or larger. The columns of `neutral` span an invariant subspace that counts as zeros."""
    tiny = rounding * max(1.0, abs(A).max(initial=0.0))
    basis, sizes, _ = np.linalg.svd(neutral)
    zeros = int((sizes > 1e-7).sum())
    while zeros < len(A):
        rest = basis[:, zeros:]
        _, sizes, directions = np.linalg.svd(rest.T @ A @ rest)
        if sizes[-1] > tiny:
            break
        basis[:, zeros:] = rest @ directions[::-1].T
        zeros += int((sizes <= tiny).sum())
    B = basis.T @ A @ basis
    found, parts = (x.astype(complex) for x in np.linalg.eig(B[zeros:, zeros:]))
    roots, vectors = [], []
    for root, part in zip(found, parts.T):
        if abs(root.imag) < 2e-7 * abs(root):  # rounding splits a double real root, as in critical damping
            root, part = complex(root.real), part.real + part.imag
        if root.imag >= 0:
            drift = np.linalg.lstsq(root * np.eye(zeros) - B[:zeros, :zeros], B[:zeros, zeros:] @ part, rcond=1e-9)[0]
            undamped = root.imag and abs(root.real) < 1e-11 * abs(root) + 0.01 * tiny / min(1.0, abs(root))
            roots.append(complex(0.0, root.imag) if undamped else root)
            vectors.append(basis @ np.concatenate([drift, part]))
    order = np.lexsort((-np.real(roots), np.abs(roots).astype(np.float32)))
    return Spectrum(zeros, np.array(roots, complex)[order], np.reshape(vectors, (len(roots), len(A)))[order].T + 0j)

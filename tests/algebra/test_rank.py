"""Matrices are built from known singular values, so that each answer is known beforehand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from linkwright.algebra.rank import (
    SOLVED,
    clearances,
    column_space,
    independent_rows,
    least_squares,
    null_space,
    null_spaces,
    rank_from,
    rank_of,
    singular_values,
    split,
)

SHAPES = [(4, 4), (7, 4), (4, 7)]


def built(shape, sizes=(2.0, 0.5, 1e-8, 0.0)):
    random = np.random.default_rng(sum(shape))
    left, right = (np.linalg.qr(random.normal(size=(n, n)))[0] for n in shape)
    return left[:, :4] * sizes @ right[:, :4].T, left, right


@pytest.mark.parametrize("shape", SHAPES)
def test_the_rank_goes_by_what_counts_as_tiny(shape):
    matrix = built(shape)[0]
    assert (rank_of(matrix), rank_of(matrix, SOLVED), rank_of(matrix, 1.0)) == (2, 3, 1)
    assert split(matrix).rank == len(independent_rows(matrix)[0]) == 2


def test_a_known_rank_is_not_exceeded():
    assert [split(built((4, 7))[0], SOLVED, most=most).rank for most in (1, 4)] == [1, 3]


def test_a_stack_has_the_highest_rank_of_its_matrices_and_a_clearance_for_each():
    stack = np.array([built((7, 4), sizes)[0] for sizes in ((2.0, 1e-3, 0.0, 0.0), (3.0, 0.5, 0.1, 0.0))])
    assert rank_from(singular_values(stack)) == 3
    assert_allclose(clearances(stack, 2), [1e-3, 0.5])


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_a_relative_rank_does_not_depend_on_the_unit(scale):
    assert rank_of(scale * built((4, 7))[0], relative=True) == 2


@pytest.mark.parametrize("shape", SHAPES)
def test_the_spaces_are_those_it_was_built_from(shape):
    matrix, left, right = built(shape)
    for basis, known in (
        (column_space(matrix), left[:, :2]),
        (null_space(matrix), right[:, 2:]),
        *zip(null_spaces(matrix, 2), (left[:, 2:], right[:, 2:])),
        (independent_rows(matrix)[1], right[:, 2:]),
    ):
        assert_allclose(basis @ basis.T, known @ known.T, atol=1e-7)


@pytest.mark.parametrize("shape", SHAPES)
def test_least_squares_does_not_divide_by_what_is_tiny(shape):
    matrix, left, right = built(shape)
    b = left[:, :4].sum(axis=1)
    x = right[:, 0] / 2.0 + right[:, 1] / 0.5
    assert_allclose(least_squares(matrix, b), x, atol=1e-12)
    assert_allclose(least_squares(matrix, np.column_stack([b, -b])), np.column_stack([x, -x]), atol=1e-12)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (0, 0), (2, 3)])
def test_a_matrix_with_nothing_in_it_allows_everything(shape):
    matrix = np.zeros(shape)
    assert rank_of(matrix) == rank_of(matrix, relative=True) == 0
    assert null_space(matrix).shape == independent_rows(matrix)[1].shape == (shape[1], shape[1])
    assert least_squares(matrix, np.ones(shape[0])).tolist() == [0.0] * shape[1]

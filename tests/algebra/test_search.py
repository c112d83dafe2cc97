"""The search for roots and extremes, on functions whose answers have closed forms."""

import math

import numpy as np
import pytest

from linkwright.algebra import expr as ex
from linkwright.algebra.arrays import tabulate
from linkwright.algebra.piecewise import larger, magnitude
from linkwright.algebra.search import Unresolved, first_failure, root_between, search, search_formula

t = ex.t


def in_time(x):
    return lambda times: tabulate([x], t, times)[0]


def test_every_root_of_a_fast_wave_is_found_with_its_direction():
    places, ways = zip(*search(lambda x: np.sin(200 * x), [0.001, 1]).crossings())
    assert places == pytest.approx(np.arange(1, 64) * math.pi / 200, abs=1e-15)
    assert ways == (-1, 1) * 31 + (-1,)


def test_a_peak_that_barely_passes_a_level_is_found():
    (up, _), (down, _) = search(np.sin, [0, 3], level=1 - 1e-10).crossings(1 - 1e-10)
    assert (up, down) == pytest.approx(math.pi / 2 + math.sqrt(2e-10) * np.array([-1, 1]), abs=1e-10)


def test_extremes_are_found_at_a_smooth_turn_a_kink_and_an_end():
    profile = search(lambda x: np.array([x * np.exp(-x), abs(x - 0.7)]), [0, 5])
    assert profile.greatest() == pytest.approx((1, 1 / math.e), abs=1e-8)
    assert profile.least(1) == pytest.approx((0.7, 0), abs=1e-8)
    assert profile.greatest(1) == (5, 4.3)


def test_a_jump_and_the_edge_of_a_domain_are_placed():
    assert search(lambda x: np.sign(x - 0.3), [0, 1]).crossings() == [(pytest.approx(0.3, abs=1e-15), 1)]
    partial = search(lambda x: np.where(x < 0.6, 1.0, np.nan), [0, 1])
    assert partial.crossings() == [(pytest.approx(0.6, abs=1e-15), -1)]


def test_a_level_far_from_the_function_costs_one_panel():
    asked = []
    search(lambda x: asked.extend(x) or 5 + abs(x - 0.3), [0, 1], level=0.0, nodes=7)
    assert len(asked) <= 10


def test_noise_is_unresolved_unless_it_is_allowed_for():
    random = np.random.default_rng(1)

    def noisy(x):
        return x - 0.5 + 1e-4 * random.normal(size=len(x))

    with pytest.raises(Unresolved, match="The gap changes too fast"):
        search(noisy, [0, 1], "The gap")
    assert search(noisy, [0, 1], noise=1e-3).crossings()[0][0] == pytest.approx(0.5, abs=1e-3)


u = (t - 3.3) * 1e5
BUMPS = {
    "bell": ex.call("exp", -(u * u)),
    "power": (0.5 + 0.5 * ex.cos(t - 3.3)) ** 4e9,
    "nested powers": ((((0.5 + 0.5 * ex.cos(t - 3.3)) ** 64) ** 64) ** 64) ** 64,
    "quotient": 1 / (1 + u**8),
    "unscaled quotient": 1e-40 / (1e-40 + (t - 3.3) ** 8),
    "triangle": larger(0.0, 1 - magnitude(u)),
}


@pytest.mark.parametrize("name", BUMPS)
def test_a_bump_of_microseconds_in_a_formula_is_found(name):
    profile = search_formula(BUMPS[name], in_time, [0, 7], name)
    assert profile.greatest() == pytest.approx((3.3, 1), abs=1e-5)
    (up, _), (down, _) = profile.crossings(0.5)
    assert 0.5 * (up + down) == pytest.approx(3.3, abs=1e-8)


def test_waves_without_end_are_unresolved():
    with pytest.raises(Unresolved, match="The law"):
        search_formula(ex.sin(1e9 * t), in_time, [0, 1], "The law")


def test_the_first_failure_of_a_test_is_bracketed():
    low, high = first_failure(lambda x: not 0.4 < x < 0.41, 0.0, [0.2, 0.405, 1.0], 1e-9)
    assert low <= 0.4 < high <= low + 1.1e-9
    assert first_failure(lambda x: True, 0.0, [1.0], 1e-9) is None


def test_a_single_root_is_found_to_rounding_or_at_the_nearer_end():
    assert root_between(np.cos, 1.0, 2.0) == pytest.approx(np.pi / 2, abs=1e-15)
    assert root_between(lambda x: x + 1e-17, 0.0, 1.0) == 0.0

"""Path synthesis from 12 points on the coupler curves of random crank-rockers, beside pylinkage on the same points.

    python benchmarks/design_synthesis.py [--curves 20] [--spacing even|random] [--no-peer]

Every answer is scored in the same way, by code that neither package uses: the RMS distance from the points to the
answer's coupler curve, over the larger side of the true curve's bounding box. The target is 0.5% in under 20 s.

pylinkage is run in both of its ways. `path_generation` is for three to five points, and its search grows sixfold with
each further one, so it gets five of the twelve. Its other way is SciPy's differential evolution on its compiled
simulation: that gets all twelve for 20 s, with the pivots free too, and need not keep the points in order.
"""

import argparse
import time
import warnings

import numpy as np
from scipy.optimize import differential_evolution

import linkwright as lw
from linkwright import synthesize_path

TURN = np.linspace(0, 2 * np.pi, 7200, endpoint=False)


def coupler_curve(O2, O4, a, b, c, point, branch, angles):
    """`point` is in the coupler's frame, from A toward B. Angles at which the loop cannot close are left out."""
    A = O2 + a * np.exp(1j * angles)
    span = abs(O4 - A)
    cosine = (span**2 + b * b - c * c) / (2 * b * span)
    closes = abs(cosine) <= 1
    return A[closes] + point * ((O4 - A) / span)[closes] * np.exp(1j * branch * np.arccos(cosine[closes]))


def random_crank_rocker(random):
    while True:
        a, b, c, d = random.uniform(0.1, 1.0, 4)
        if a < min(b, c, d) and a + 2 * max(b, c, d) < b + c + d:
            O2 = complex(*random.uniform(-1, 1, 2))
            point = b * complex(random.uniform(-0.5, 1.5), random.uniform(-1, 1))
            return O2, O2 + d * np.exp(2j * np.pi * random.random()), a, b, c, point, random.choice([-1, 1])


def distance(points, curve):
    """RMS, from each point to the nearest chord of the curve."""
    if len(curve) < 2:
        return np.inf
    start, chord = curve[:-1], np.diff(curve)
    chord[abs(chord) > 50 * np.median(abs(chord))] = 1e-30  # a gap where the linkage does not close
    share = np.clip(((points[:, None] - start) / chord).real, 0, 1)
    return np.sqrt((abs(start + share * chord - points[:, None]).min(axis=1) ** 2).mean())


def with_linkwright(points):
    best = synthesize_path(np.array([points.real, points.imag]).T)[0]
    motion = lw.sweep(best.model, steps=len(TURN))
    return [motion["P.x"] + 1j * motion["P.y"]]


def with_precision_points(points):
    from pylinkage.synthesis import path_generation

    five = points[[0, 2, 5, 7, 10]]
    with warnings.catch_warnings(action="ignore"):  # that five points are slow
        found = path_generation([(z.real, z.imag) for z in five], require_crank_rocker=True)
    curves = []
    for each in found.raw_solutions:
        O2, O4, A, B, P = (
            complex(*xy)
            for xy in (
                each.ground_pivot_a,
                each.ground_pivot_d,
                each.crank_pivot_b,
                each.coupler_pivot_c,
                each.coupler_point,
            )
        )
        branch = np.sign(((B - A) / (O4 - A)).imag)
        curves.append(
            coupler_curve(O2, O4, abs(A - O2), abs(B - A), abs(B - O4), (P - A) * abs(B - A) / (B - A), branch, TURN)
        )
    return curves


def with_evolution(points, seconds=20.0):
    from pylinkage.actuators import Crank
    from pylinkage.components import Ground
    from pylinkage.dyads import FixedDyad, RRRDyad
    from pylinkage.simulation import Linkage

    def linkage(x):
        """In sizes of the points. The lengths are those of a crank-rocker, whatever x is."""
        O2, d = points.mean() + size * complex(x[0], x[1]), size * np.exp(x[2])
        a = d * x[4]
        total, difference = (d + a) * (1 + x[5]), (d - a) * x[6]
        lengths = a, (total + difference) / 2, (total - difference) / 2
        return O2, O2 + d * np.exp(1j * x[3]), *lengths, size * complex(x[7], x[8]), np.sign(x[9])

    def misfit(x):
        O2, O4, a, b, c, point, branch = linkage(x)
        (B,) = coupler_curve(O2, O4, a, b, c, b, branch, np.zeros(1))
        pivots = Ground(O2.real, O2.imag), Ground(O4.real, O4.imag)
        crank = Crank(pivots[0], a, angular_velocity=2 * np.pi / 60)
        pin = RRRDyad(crank.output, pivots[1], b, c, x=B.real, y=B.imag)
        tracer = FixedDyad(crank.output, pin, abs(point), np.angle(point))
        path = Linkage([*pivots, crank, pin, tracer]).step_fast(61)[:, -1] @ [1, 1j]
        return distance(points, path) if np.isfinite(path).all() else 1e3 * size

    def is_time_up(intermediate_result):
        return time.process_time() > deadline

    size = max(np.ptp(points.real), np.ptp(points.imag))
    bounds = [
        (-4, 4),
        (-4, 4),
        (-1, 2),
        (-np.pi, np.pi),
        (0.1, 0.95),
        (0.01, 3),
        (-0.99, 0.99),
        (-4, 4),
        (-4, 4),
        (-1, 1),
    ]
    misfit(np.full(10, 0.5))
    deadline = time.process_time() + seconds
    found = differential_evolution(
        misfit, bounds, maxiter=10**6, popsize=8, tol=0, seed=0, polish=False, callback=is_time_up
    )
    return [coupler_curve(*linkage(found.x), TURN)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--curves", type=int, default=20)
    parser.add_argument("--spacing", choices=["even", "random"], default="even", help="of the crank's angles")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    methods = {"Linkwright": with_linkwright}
    if not options.no_peer:
        methods |= {"pylinkage, five points": with_precision_points, "pylinkage, evolution": with_evolution}
    with_linkwright(np.array([0, 1, 1 + 1j, 2j]))  # so that the kernel is compiled
    random, results = np.random.default_rng(options.seed), {name: [] for name in methods}
    for number in range(1, options.curves + 1):
        linkage, angles = random_crank_rocker(random), np.sort(random.random(12))
        angles = 2 * np.pi * (angles if options.spacing == "random" else angles[0] + np.arange(12) / 12)
        points, truth = coupler_curve(*linkage, angles), coupler_curve(*linkage, TURN)
        size = max(np.ptp(truth.real), np.ptp(truth.imag))
        for name, method in methods.items():
            begun = time.process_time()
            curves = method(points)
            seconds = time.process_time() - begun
            results[name].append((min((distance(points, curve) for curve in curves), default=np.inf) / size, seconds))
        print(
            f"{number:3}",
            *(f"{name}: {100 * r[-1][0]:8.4f}% {r[-1][1]:5.1f} s" for name, r in results.items()),
            sep="   ",
            flush=True,
        )
    print("\n| method | within 0.5% | no answer | median error of answers | median time | longest time |")
    print("|---|---|---|---|---|---|")
    for name, found in results.items():
        errors, seconds = 100 * np.array(found)[:, 0], np.array(found)[:, 1]
        print(
            f"| {name} | {(errors <= 0.5).sum()} of {len(errors)} | {np.isinf(errors).sum()} "
            f"| {np.median(errors[np.isfinite(errors)]):.2g}% | {np.median(seconds):.1f} s | {seconds.max():.1f} s |"
        )


if __name__ == "__main__":
    main()

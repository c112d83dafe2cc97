"""The equations of a chain of point-mass pendulums with symbolic masses and lengths, against SymPy's mechanics package.

    python benchmarks/symbolic_chain.py [LINKS]

Each run is a new process, so that SymPy's cache starts empty. Imports and loading the kernel are not timed.
Linkwright's time is for its whole result, simplified; SymPy's is for Lagrange's equations alone, unsimplified.
"""

import argparse
import random
import time
from concurrent.futures import ProcessPoolExecutor

import sympy
from sympy.physics import mechanics

import linkwright as lw
from linkwright.symbolic.equations import equations

REPEATS = 3


def chain(links):
    """Angles are from the downward vertical."""
    numbers = range(1, links + 1)
    return lw.Model(
        gravity=[0, "-g"],
        parameters={"g": 9.81} | {f"{name}{i}": 1 + i / 10 for name in "ml" for i in numbers},
        points={f"P{i}": [0.3 * i, -i] for i in range(links + 1)},
        bodies={"ground": {"points": ["P0"]}}
        | {f"rod{i}": {"points": [f"P{i - 1}", f"P{i}"], "length": f"l{i}"} for i in numbers},
        masses={f"P{i}": f"m{i}" for i in numbers},
        coordinates={f"theta{i}": f"rod{i}.angle + 90[deg]" for i in numbers},
    )


def names(stem, links, suffix=""):
    return [sympy.Symbol(f"{stem}{i}{suffix}") for i in range(1, links + 1)]


def ours(links):
    lw.check(chain(1))
    start = time.process_time()
    result = equations(chain(links), budget=600)
    return time.process_time() - start, list(result.lagrange.values())


def sympy_lagrange(links):
    start = time.process_time()
    q, g = mechanics.dynamicsymbols(f"theta1:{links + 1}"), sympy.Symbol("g")
    N, place, L = mechanics.ReferenceFrame("N"), mechanics.Vector(0), 0
    for angle, m, l in zip(q, names("m", links), names("l", links)):
        place += l * (sympy.sin(angle) * N.x - sympy.cos(angle) * N.y)
        velocity = place.dt(N)
        L += m * velocity.dot(velocity) / 2 - m * g * place.dot(N.y)
    rows = mechanics.LagrangesMethod(L, q).form_lagranges_equations()
    return time.process_time() - start, in_symbols(rows, q, [x.diff() for x in q])


def sympy_kane(links):
    start = time.process_time()
    q, u = (mechanics.dynamicsymbols(f"{stem}1:{links + 1}") for stem in ("theta", "u"))
    N, point, g = mechanics.ReferenceFrame("N"), mechanics.Point("O"), sympy.Symbol("g")
    point.set_vel(N, 0)
    particles, loads = [], []
    for i, (m, l) in enumerate(zip(names("m", links), names("l", links))):
        rod = N.orientnew(f"B{i}", "Axis", (q[i], N.z))
        rod.set_ang_vel(N, u[i] * N.z)
        point, above = point.locatenew(f"P{i}", -l * rod.y), point
        point.v2pt_theory(above, N, rod)
        particles.append(mechanics.Particle(f"p{i}", point, m))
        loads.append((point, -m * g * N.y))
    kane = mechanics.KanesMethod(N, q, u, [x.diff() - speed for x, speed in zip(q, u)])
    applied, inertial = kane.kanes_equations(particles, loads)
    return time.process_time() - start, in_symbols(-applied - inertial, q, u)


def in_symbols(rows, q, speeds):
    changes = dict(zip([x.diff() for x in speeds], names("theta", len(q), "_ddot")))
    changes |= dict(zip(speeds, names("theta", len(q), "_dot"))) | dict(zip(q, names("theta", len(q))))
    return [row.xreplace(changes) for row in rows]


def textbook(links):
    m, l, q = (names(stem, links) for stem in ("m", "l", "theta"))
    v, a, g = names("theta", links, "_dot"), names("theta", links, "_ddot"), sympy.Symbol("g")

    def term(i, j):
        return sum(m[max(i, j) :]) * l[j] * (sympy.cos(q[i] - q[j]) * a[j] + sympy.sin(q[i] - q[j]) * v[j] ** 2)

    return [l[i] * (sum(term(i, j) for j in range(links)) + sum(m[i:]) * g * sympy.sin(q[i])) for i in range(links)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("links", nargs="?", type=int, default=10)
    links = parser.parse_args().links
    right, draw = textbook(links), random.Random(0)
    point = {x: draw.uniform(0.5, 1.5) for x in sorted(sympy.Tuple(*right).free_symbols, key=str)}
    print(f"{links} links, SymPy {sympy.__version__}. The textbook form has {sympy.count_ops(right)} operations.")
    print(f"{'':22}{'CPU, s':>8}{'ratio':>8}{'operations':>12}{'error':>9}")
    best = None
    for name, method in {"Linkwright": ours, "SymPy, Lagrange": sympy_lagrange, "SymPy, Kane": sympy_kane}.items():
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
            seconds, rows = min(pool.map(method, [links] * REPEATS), key=lambda run: run[0])
        best = best or seconds
        error = max(abs(float((row - known).xreplace(point))) for row, known in zip(rows, right))
        print(f"{name:22}{seconds:8.2f}{seconds / best:8.1f}{sympy.count_ops(rows):12}{error:9.0e}")


if __name__ == "__main__":
    main()

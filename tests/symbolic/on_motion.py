"""Evaluates symbolic equations on the kernel's numerical motion, which is derived by another route."""

import numpy as np
import sympy

import linkwright as lw


def motion_of(model):
    """A short stretch: a sweep where the drives leave no freedom, and otherwise a run in time."""
    drives = model.mechanism.drives
    if not drives or any(drive.motion is not None for drive in drives.values()):
        return lw.simulate(model, duration=0.02 if "Andrews" in model.name else 0.3, steps=7)
    start = lw.sweep(model, steps=7)
    return start


def evaluator(eq, motion):
    """A function from expressions to their values by rows, and to the size of their terms."""
    q, v, a = eq.along(motion)
    values = {sympy.Symbol("t"): motion["t"], **dict(zip([*eq.q, *eq.q_dot, *eq.q_ddot], [*q, *v, *a]))}
    values |= {sympy.Symbol(name): x for name, x in eq.parameters.items()}
    values |= {sympy.Symbol(name): motion[".".join(name.rsplit("_", 1))] for name in eq.unknown_forces}
    slots = dict(zip(values, sympy.numbered_symbols("slot")))

    def evaluate(expressions):
        renamed = [sympy.sympify(x).xreplace(slots) for x in expressions]
        function = sympy.lambdify(list(slots.values()), renamed, "numpy", cse=True, docstring_limit=0)
        rows = [np.broadcast_to(x, len(motion)) for x in function(*values.values())]
        return np.array(rows, float).reshape(-1, len(motion))

    return evaluate, v, a


def misfits(eq, motion):
    """For each kind of equation, how far it is from holding, relative to its terms."""
    evaluate, v, a = evaluator(eq, motion)
    n, m, rows = len(eq.q), len(eq.multipliers), len(motion)
    found = {}

    def compare(name, gap, *terms):
        size = max([1.0, *(np.nanmax(abs(x), initial=0) for x in terms)])
        found[name] = abs(gap[..., regular]).max(initial=0) / size

    M, A = evaluate(eq.mass_matrix).reshape(n, n, rows), evaluate(eq.jacobian).reshape(m, n, rows)
    f, c = evaluate(eq.forcing), evaluate(eq.bias)
    efforts = sum((evaluate(ways.values()) * motion[f"{name}.effort"] for name, ways in eq.drives.items()), 0 * f)
    regular = np.isfinite(efforts + a).all(axis=0)
    assert regular.sum() >= min(rows, 4)
    inertia = np.einsum("ijr,jr->ir", M, a)
    lagrange = evaluate(eq.lagrange.values())
    compare("mass matrix", lagrange - (inertia - f), inertia, f)
    left = lagrange - efforts
    for r in np.flatnonzero(regular) if m else ():
        left[:, r] -= A[..., r].T @ np.linalg.lstsq(A[..., r].T, left[:, r], rcond=None)[0]
    compare("lagrange", left, inertia, f)
    compare("constraints", evaluate(eq.constraints))
    compare("bias", np.einsum("ijr,jr->ir", A, a) - c, c)
    compare("pfaffian", evaluate(row["expression"] for row in eq.velocity_constraints), v)
    compare("integrals", evaluate(row["integral"] or 0 for row in eq.velocity_constraints))
    compare("dependent", evaluate(sympy.Symbol(name) - x for name, x in eq.dependent_speeds.items()), v)
    energy = evaluate(
        [eq.kinetic_energy + eq.potential_energy, eq.kinetic_energy - eq.potential_energy - eq.lagrangian]
    )
    compare("energy", energy - [motion["energy"], 0 * motion["t"]], energy)
    if not eq.drives:
        compare("reduced", evaluate(eq.reduced.values()), inertia, f)
        constants = evaluate(eq.conserved.values())
        compare("conserved", constants - constants[:, :1], constants)
    spatial = eq.model.mechanism.spatial
    for body, screw in eq.screws.items():
        names = [f"{screw['point']}.v{x}" for x in "xyz"[: 2 + spatial]]
        speeds = np.array([motion[name] for name in names])
        compare(f"{body} velocity", evaluate(screw["velocity"][: 2 + spatial]) - speeds, speeds)
        names = [f"{body}.w{x}" for x in "xyz"] if spatial else [f"{body}.omega"]
        if names[0] in motion.source.names:
            speeds = np.array([motion[name] for name in names])
            compare(f"{body} omega", evaluate(screw["omega"][-len(names) :]) - speeds, speeds)
    return found

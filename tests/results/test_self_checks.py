"""Every result judges itself. Faults are planted in the solver, to see that each is caught, and where."""

import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest

import linkwright as lw
from linkwright.analyses.simulate import RunStopped
from linkwright.solver.output import balances, sampling
from linkwright.solver.trajectory import Trajectory
from linkwright.system.compile import flows

CRANK = """
points = { O = [0, 0], A = [1, 0] }
bodies = { ground = { points = ["O"] }, crank = { points = ["O", "A"], mass = 1 } }
"""
DRIVEN = {
    "at a speed": 'gravity = [0, -9.81]\ndrives.motor = { on = "crank.angle", speed = "2 rad/s" }',
    "static": 'gravity = [0, -9.81]\ndrives.motor = { on = "crank.angle" }',
    "by a law": 'gravity = [0, -9.81]\ndrives.motor = { on = "crank.angle", motion = "1[rad]*cycloidal(t, 0, 1)" }',
}
ROUTES = {
    **{name: lambda keys=keys: lw.sweep(lw.Model.from_toml(CRANK + keys)) for name, keys in DRIVEN.items()},
    "both ways": lambda: lw.sweep(lw.Model.from_toml(CRANK + DRIVEN["static"]), both_ways=True),
    "grid": lambda: lw.sweep_grid(lw.Model.from_toml(CRANK + DRIVEN["at a speed"]), {"motor": [0.1, 0.5, 2.0]}),
}


@pytest.mark.parametrize("route", ROUTES)
def test_a_sweep_balances_to_rounding(route):
    assert ROUTES[route]().to_dict()["accuracy"] == pytest.approx(
        {"power": 0, "forces": 0, "constraints": 0}, abs=1e-12
    )


def test_a_flywheel_whose_powers_are_all_rounding_passes():
    swept = lw.sweep(lw.Model.from_toml(CRANK + 'drives.motor = { on = "crank.angle", speed = "3000 rpm" }'))
    assert max(swept.accuracy.values()) < 1e-12


@pytest.mark.parametrize("route", ROUTES)
def test_wrong_forces_are_refused_with_their_place(route, monkeypatch):
    solve_forces = sampling.solve_forces

    def wrong(*arguments):
        forces, misfit = solve_forces(*arguments)
        return 1.01 * forces, misfit

    monkeypatch.setattr(sampling, "solve_forces", wrong)
    result = ROUTES[route]()
    with pytest.raises(lw.AnalysisError, match=r"own check.*at (crank.angle|t) = .*forces on crank"):
        result["motor.effort"]


@pytest.mark.parametrize("route", ROUTES)
def test_wrong_poses_are_refused(route, monkeypatch):
    states = Trajectory.states
    monkeypatch.setattr(Trajectory, "states", lambda *arguments: 1.001 * states(*arguments))
    with pytest.raises(lw.AnalysisError, match="constraints of crank"):
        ROUTES[route]()


def test_every_step_of_a_long_sweep_is_checked(monkeypatch):
    states = Trajectory.states
    monkeypatch.setattr(Trajectory, "states", lambda own, step, s: (1 + 0.001 * (step == 101)) * states(own, step, s))
    with pytest.raises(lw.AnalysisError, match="constraints of crank"):
        lw.sweep(lw.Model.from_toml(CRANK + DRIVEN["static"]), start=0, stop=500, steps=1)


def bump(u):
    """It is so flat from afar that a series gives no warning of it."""
    return f"0.1[m]*(1 - (1 - ((1 + cos({u}))/2)^15))^15"


SLIDER = 'points.P = [0, 0]\nbodies.b = { points = ["P"], mass = 1, inertia = 1 }\nconstraints.level = "b.angle = 0"\n'
BY_LAW = f'constraints.c = "P.x = 0"\ndrives.d = {{ on = "P.y", motion = "{bump("t*1[rad/s] - 3[rad]")}" }}'
ON_TRACK = f'constraints.c = "P.y = {bump("P.x*1[rad/m] - 3[rad]")}"\ndrives.d = {{ on = "P.x", speed = 1 }}'
BUMPS = {
    "a sweep along a track": lambda: lw.sweep(lw.Model.from_toml(SLIDER + ON_TRACK), start=0, stop=4, steps=40),
    "a sweep by a law": lambda: lw.sweep(lw.Model.from_toml(SLIDER + BY_LAW), start="0 s", stop="4 s", steps=40),
    "a run along a track": lambda: lw.simulate(lw.Model.from_toml(SLIDER + ON_TRACK), duration=4, steps=40),
    "a run by a law": lambda: lw.simulate(lw.Model.from_toml(SLIDER + BY_LAW), duration=4, steps=40),
}


@pytest.mark.parametrize("route", BUMPS)
def test_a_bump_that_a_step_passes_over_is_repaired_or_refused(route, monkeypatch):
    heights = 0.1 * np.cos(np.linspace(-3, 1, 41) / 2) ** 450
    assert BUMPS[route]()["P.y"] == pytest.approx(heights, abs=1e-10)
    monkeypatch.setattr(balances, "_REPAIRS", 0)
    with pytest.raises(lw.AnalysisError, match=r"own check.*constraints of [cd] do not hold"):
        BUMPS[route]()


@pytest.mark.parametrize("route", ["at a speed", "static", "by a law"])
def test_an_energy_that_does_not_go_with_the_forces_is_refused(route, monkeypatch):
    from linkwright.system.forces import Forces

    monkeypatch.setattr(Forces, "energy", property(lambda forces: 1.01 * sum(forces.potential)))
    with pytest.raises(lw.AnalysisError, match="the power that is supplied"):
        ROUTES[route]().summary["motor.effort"]


def kicked(power):
    impulse = 2 * math.sqrt(math.pi / power)
    return lw.Model.from_toml(
        CRANK + f'loads.kick = {{ body = "crank", torque = "((1+cos(t*1[rad/s]-3.3[rad]))/2)^{power}/{impulse}" }}\n'
        'start."crank.omega" = "1 rad/s"'
    )


@pytest.mark.slow
@pytest.mark.parametrize("formulation", [None, "multipliers"])
def test_a_run_that_steps_over_a_pulse_is_made_again(formulation, monkeypatch):
    monkeypatch.setattr(flows, "flat_arguments", lambda rows: [])
    run = lw.simulate(kicked(400_000), at=[4], formulation=formulation)
    assert run["crank.omega"][0] == pytest.approx(4, rel=1e-5) and run.accuracy["energy"] < 1e-6


def test_a_pulse_before_the_first_row_is_not_passed_over(monkeypatch):
    monkeypatch.setattr(flows, "flat_arguments", lambda rows: [])
    assert lw.simulate(kicked(400_000), start=4, duration=5)["crank.omega"] == pytest.approx([4] * 501, rel=1e-5)


def test_a_damper_whose_work_is_miscounted_is_refused(monkeypatch):
    from linkwright.system import virtual_work

    power = virtual_work._power
    monkeypatch.setattr(virtual_work, "_power", lambda forces: 1.01 * power(forces))
    damped = 'springs.k = { on = "crank.angle", stiffness = 1, free = "1 rad", damping = 0.2 }'
    monkeypatch.setattr(balances, "_REPAIRS", 0)
    with pytest.raises(RunStopped, match="that no work accounts for"):
        lw.simulate(lw.Model.from_toml(CRANK + damped), duration=1)


def test_a_run_that_cannot_be_repaired_is_refused_and_keeps_the_rows_before(monkeypatch):
    monkeypatch.setattr(flows, "flat_arguments", lambda rows: [])
    monkeypatch.setattr(balances, "_REPAIRS", 0)
    with pytest.raises(RunStopped, match=r"own check.*at t = [34]\.\d+ s, the energy changes by 1 J") as stopped:
        lw.simulate(kicked(4_000_000), duration=5)
    assert stopped.value.exit_status == 1 and 2 < stopped.value.motion["t"].max() < 3.3


def test_a_spring_whose_energy_jumps_is_no_failure():
    """Where atan2 passes 180 degrees, the spring's energy changes by k ((pi + 1)^2 - (pi - 1)^2) / 2."""
    spring = 'springs.k = { on = "atan2(A.y, A.x)", stiffness = 0.1, free = "1 rad" }\nstart."crank.omega" = "5 rad/s"'
    held = lw.simulate(lw.Model.from_toml(CRANK + spring), duration=1).accuracy
    assert held["energy"] < 1e-9 and held["work"] == pytest.approx(0.2 * math.pi)


def test_an_interrupted_run_is_not_made_again_for_its_summary():
    def interrupt(share):
        raise KeyboardInterrupt

    model = lw.Model.from_toml(CRANK + 'start."crank.omega" = "1 rad/s"')
    run = lw.simulate(model, duration=1e5, progress=interrupt, summarise=["crank.angle"])
    assert run.known_statistics["crank.angle"].max == pytest.approx(run.events[-1]["at"]) == run["t"][-1]


def test_the_mean_of_a_size_counts_every_zero():
    law = "0.02*(cycloidal(t, 0, 0.04) - poly345(t, 0.06, 0.1))"
    model = lw.Model.from_toml(
        'points.P = [0, 0]\nbodies.block = { points = ["P"], mass = "1 kg" }\n'
        'joints.rail = { type = "prismatic", bodies = ["ground", "block"], through = [0,0], axis = [1,0], at = "P" }\n'
        f'drives.d = {{ on = "P.x", motion = "{law}" }}'
    )
    # Each law gains its peak speed and loses it again.
    assert lw.sweep(model).summary["P.a"]["mean"] == pytest.approx(2 * (2 + 1.875) * 0.5 / 0.1, rel=1e-9)


@pytest.mark.parametrize("route", ["static", "grid"])
def test_json_has_further_columns_that_are_asked_for(route):
    fields = json.loads(json.dumps(ROUTES[route]().to_dict(["2*A.x"])))
    assert fields["columns"]["2*A.x"] == pytest.approx(2 * np.array(fields["columns"]["A.x"]))
    assert fields["summary"]["2*A.x"]["max"] == pytest.approx(2 * fields["summary"]["A.x"]["max"])


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no full device")
@pytest.mark.parametrize("options", [["--json"], []])
def test_a_full_disk_gives_a_message(tmp_path, options):
    (file := tmp_path / "crank.toml").write_text(CRANK + DRIVEN["static"])
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "linkwright", "sweep", str(file), *options]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (2, "Cannot write the output: No space left on device.\n")


def test_a_damper_that_is_the_only_load_passes_in_a_sweep_with_no_speed():
    """Along the path's own speed, the drive's power and the damper's cancel, but for rounding."""
    model = lw.Model.from_toml("""
        points = { O = [0, 0], A = [0.3, 0.1] }
        bodies = { ground.points = ["O"], arm.points = ["O", "A"] }
        drives.motor.on = "arm.angle"
        springs.drag = { on = "A.x", damping = 1.82 }
    """)
    assert lw.sweep(model, at=[0.3, 0.9, 1.7, 2.9])["motor.effort"] == pytest.approx([0] * 4)

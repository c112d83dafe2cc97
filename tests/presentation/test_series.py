"""A figure and the report draw the same curves, and break them at the same poles."""

import math

import numpy as np
import pytest
from support.examples import example

import linkwright as lw
from linkwright.presentation.series import row_order, series_of
from linkwright.reporting.charts import charts


@pytest.fixture(scope="module")
def model():
    return lw.Model(**example("four_bar").to_dict() | {"outputs": {"steep": "tan(crank.angle)"}})


@pytest.mark.parametrize("ends", [("5 deg", "725 deg"), ("725 deg", "5 deg")])
def test_both_break_a_tangent_at_each_of_its_poles(model, ends):
    motion = lw.sweep(model, start=ends[0], stop=ends[1], steps=72)
    angle, steep = series_of(motion, ["crank.angle", "steep"], row_order(motion))
    assert angle.values[:-1][steep.breaks] == pytest.approx([85, 265, 445, 625])
    (rows,) = (np.array(each["breaks"]) for each in charts(motion, 500)["columns"] if each["name"] == "steep")
    middles = (motion["crank.angle"][rows] + motion["crank.angle"][rows + 1]) / 2
    assert sorted(middles / math.pi) == pytest.approx([0.5, 1.5, 2.5, 3.5])


def test_both_choose_the_same_main_curves():
    motion = lw.sweep(example("four_bar"), steps=24)
    figure = motion.plot()
    drawn = {line.get_label() for axes in figure.axes for line in axes.lines} & set(motion)
    *main, speeds = charts(motion, 500)["plots"]
    assert drawn == {name for plot in main for name in plot}
    assert speeds == ["theta4_dot", "coupler.omega"]


def panels(figure):
    names = ([line.get_label() for line in axes.lines if line.get_label() in figure.columns] for axes in figure.axes)
    return [each for each in names if each]


def rotors(count, **sections):
    pivots = {f"O{i}": [i, 0] for i in range(count)}
    bodies = {f"r{i}": {"points": [f"O{i}"], "inertia": "1 kg*m^2"} for i in range(count)}
    return lw.Model(points=pivots, bodies={"ground": {"points": list(pivots)}, **bodies}, **sections)


def test_all_efforts_share_a_panel_however_unlike_their_sizes():
    drives = {f"d{i}": {"on": f"r{i}.angle", "motion": f"{10**i}[rad]*(t/1[s])^3"} for i in range(4)}
    motion = lw.simulate(rotors(4, drives=drives), duration=1, steps=10)
    efforts = ["d0.effort", "d1.effort", "d2.effort", "d3.effort"]
    assert panels(motion.plot())[0] == charts(motion, 500)["plots"][0] == efforts


def test_a_cam_shows_its_pressure_angle():
    (name,) = panels(lw.sweep(example("cam"), steps=24).plot())[-1]
    assert name.endswith(".pressure_angle")


def test_steady_running_shows_the_speed():
    motor = {"on": "r0.angle", "torque": "10[N*m] - 2[N*m*s/rad]*r0.omega"}
    model = rotors(1, motors={"m": motor}, loads={"work": {"on": "r0.angle", "effort": "3[N*m]*sin(r0.angle)"}})
    assert ["r0.omega"] in panels(lw.simulate(model, periodic=True, steps=24).plot())


def test_what_a_simulation_holds_is_drawn_in_steps():
    run = lw.Simulation(rotors(1, parameters={"u": "0 N*m"}, loads={"m": {"on": "r0.angle", "effort": "2*u"}}))
    for u in (1.0, 3.0):
        run.step(1.0, u=u)
    torque, speed = (axes.lines[0].get_path().vertices for axes in run.motion().plot("m.effort", "r0.omega").axes)
    assert torque == pytest.approx(np.array([[0, 2], [1, 2], [1, 6], [2, 6], [2, 6]]))
    assert speed[:, 0] == pytest.approx([0, 1, 2])


@pytest.mark.parametrize("both_ways", [False, True])
def test_a_curve_reaches_a_peak_that_lies_between_its_rows(both_ways):
    pulse = {"on": "r0.angle", "effort": "-5[N*m] - 100[N*m]*exp(-((r0.angle - 123.4[deg])/0.2[deg])^2)"}
    model = rotors(1, loads={"pulse": pulse}, drives={"m": {"on": "r0.angle", "range": ["0 deg", "360 deg"]}})
    figure = lw.sweep(model, steps=36, both_ways=both_ways).plot(mechanism=False)
    angles, efforts = np.vstack([line.get_xydata() for line in figure.axes[0].lines]).T
    assert (angles[efforts.argmax()], efforts.max()) == pytest.approx((123.4, 105))
    assert figure.axes[0].get_ylim()[1] > 105 and (np.diff(figure.axes[0].lines[0].get_xdata()) >= 0).all()


def test_a_run_of_a_rotor_shows_its_speed_and_a_brief_pulse():
    model = rotors(1, loads={"kick": {"on": "r0.angle", "effort": "1[N*m]*exp(-((t - 0.5[s])/2[ms])^2)"}})
    assert {"kick.effort", "r0.omega"} <= set(lw.simulate(model, duration=1, steps=100).plot().columns)

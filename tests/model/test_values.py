"""Numbers, units and expressions."""

import math

import numpy as np
import pint
import pytest
from numpy import pi
from support.examples import example

import linkwright as lw
from linkwright import dimensions as dim
from linkwright.examples import path_of
from linkwright.model.values.units import COMMON

BASE = {"points": {"O": [0, 0], "A": [2, 0]}, "bodies": {"ground": {"points": ["O"]}, "lever": {"points": ["O", "A"]}}}


def value_of(text, **parameters):
    return lw.Model(**BASE, parameters=parameters | {"x": text}).parameters["x"]


def test_the_listed_units_are_pints():
    registry = pint.UnitRegistry()
    for name, (size, dimension) in COMMON.items():
        base = registry.Quantity(1.0, registry.parse_units(name)).to_base_units()
        powers = dict(base.unit_items())
        assert size == pytest.approx(base.magnitude, rel=1e-15), name
        assert dimension == tuple(
            powers.get(each, 0) for each in ("meter", "kilogram", "second", "radian", "ampere")
        ), name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2.5 in", 0.0635),
        ("2.5in", 0.0635),
        (" −3e2 mm ", -0.3),
        ("10 µm", 1e-5),
        ("30°", pi / 6),
        ("30 degrees", pi / 6),
        ("60 RPM", 2 * pi),
        ("2 rev/s", 4 * pi),
        ("36 km/h", 10),
        ("3 N/mm", 3000),
        ("2 bar", 2e5),
        ("1 lbf", 0.45359237 * 9.80665),
        ("1 ft-lbf", 0.3048 * 0.45359237 * 9.80665),
        ("2 Nm", 2),
        ("2 N.m", 2),
        ("2 N·mm", 2e-3),
        ("2 Ns/m", 2),
        ("5 kg*cm**2", 5e-4),
        ("5 g·cm²", 5e-7),
        ("1 N/(mm/s)", 1000),
        ("5 %", 0.05),
        ("12 mNm", 0.012),
        ("12 Ncm", 0.12),
        ("3 daN.m", 30),
        ("2 Nms/rad", 2),
        ("2 N-m-s/rad", 2),
        ("2 N⋅m", 2),
        ("1 oz-in", 0.00706155181422604),
        ("1 in-oz", 0.00706155181422604),
        ("1 ft-lbs", 1.3558179483314),
        ("1 lb.in", 0.112984829027617),
        ("1 oz-in-s^2", 0.00706155181422604),
        ("16 oz-in^2", 0.45359237 * 0.0254**2),
        ("1 lb*in", 0.45359237 * 0.0254),
        ("10 kgf-cm", 0.980665),
        ("10 kgfcm", 0.980665),
        ("2 kg.m^2", 2),
        ("2 kgm2", 2),
        ("30 gcm²", 3e-6),
        ("2 N/mm2", 2e6),
        ("2 m/s2", 2),
        ("2 m·s⁻²", 2),
        ("60 min-1", 1),
        ("60 r/min", 2 * pi),
        ("30 rpm/mNm", 1000 * pi),
        ("2 lbm", 0.90718474),
        ("2 Kg.m2", 2),
        ("2 KNm", 2000),
        ("60 ipm", 0.0254),
        ("2 mm/U", 0.001 / pi),
        ("1 PS", 735.49875),
        ("1 lb/in", 4.4482216152605 / 0.0254),
        ("1 lb/in^2", 4.4482216152605 / 0.0254**2),
        ("1 lb/in^3", 0.45359237 / 0.0254**3),
        ("1 lbs-in", 0.112984829027617),
        ("1 kip-in", 112.984829027617),
        ("10 kg-cm", 0.980665),
        ("10 kg-cm^2", 1e-3),
        ("60 spm", 2 * pi),
        ("60 CPM", 2 * pi),
        ("60 /min", 1),
        ("10 mil", 2.54e-4),
        ("2 Mpa", 2e6),
        ("2 KPa", 2e3),
        ("1 PSI", 4.4482216152605 / 0.0254**2),
        ("-2^2", -4),
        ("2^3**2", 512),
        ("2^-1", 0.5),
        ("1 - 2 - 3", -4),
        ("8/4/2", 1),
        ("2*(3 + 4)", 14),
        ("1[m] + 10[mm]", 1.01),
        ("sqrt(3[m]^2 + 4[m]^2)", 5),
        ("cos(60[deg])", 0.5),
        ("atan2(1[mm], -1[mm])", 0.75 * pi),
        ("max(1, 5, 3) + min(2, -2) + abs(-1) + sign(-4)", 3),
        ("ramp(-1, 0, 2) + ramp(1, 0, 2) + ramp(3, 0, 2)", 1.5),
    ],
)
def test_a_value_is_read_in_si(text, expected):
    assert value_of(text) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize(
    "name", ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "log", "sqrt"]
)
def test_each_function_and_its_slope_along_a_motion(name):
    exact = getattr(math, name)
    outputs = {"y": f"{name}(lever.angle)", "slope": "rate(y, lever.angle)"}
    motion = lw.sweep(lw.Model(**BASE, drives={"m": {"on": "lever.angle"}}, outputs=outputs), at=0.6)
    assert motion["y"][0] == pytest.approx(exact(0.6), rel=1e-13)
    assert motion["slope"][0] == pytest.approx((exact(0.6 + 1e-5) - exact(0.6 - 1e-5)) / 2e-5, rel=1e-8)


@pytest.mark.parametrize("text", ["2*pi^1000", "1/(0*pi^-1000)", "2[rpm]^(0/0)", "pi^1e300*1[Hz]"])
def test_a_wild_power_is_refused(text):
    with pytest.raises(lw.ModelError, match="no finite value"):
        value_of(text)


def test_a_unit_and_a_parameter_may_share_a_name():
    assert (value_of("2 m", m="5 kg"), value_of("2*m", m="5 kg"), value_of("2[m]*m", m="5 kg")) == (2, 10, 10)


@pytest.mark.parametrize("name", ["E", "I", "S", "N", "gamma", "beta", "lambda", "θ", "e1"])
def test_no_name_is_special(name):
    assert value_of(f"2*{name}", **{name: 3}) == 6


def test_parameters_may_come_in_any_order():
    assert lw.Model(**BASE, parameters={"a": "2*b", "b": "c + 1[mm]", "c": "4 mm"}).parameters["a"] == 0.01


@pytest.mark.parametrize("length", [50, "50", "b", "2*b - 50", "b*cos(0)", "a + 10", "a*b/40", "5 cm", "max(a, 50)"])
def test_a_bare_length_is_in_the_files_unit(length):
    bodies = BASE["bodies"] | {"lever": {"points": ["O", "A"], "length": length}}
    keys = BASE | {"bodies": bodies, "drives": {"m": {"on": "lever.angle"}}, "outputs": {"rest": "A.x - 20"}}
    motion = lw.sweep(lw.Model(**keys, length_unit="mm", parameters={"a": "40 mm", "b": 50}), at=0)
    assert (motion["A.x"][0], motion["rest"][0]) == pytest.approx((0.05, 0.03))


def test_the_numbers_of_an_expression_in_time_count_as_bare():
    model = lw.Model(**BASE, length_unit="in", drives={"m": {"on": "A.y", "motion": "0.1*sin(6*t)"}})
    assert lw.simulate(model, at="250 ms")["A.y"][0] == pytest.approx(0.00254 * math.sin(1.5))


def test_a_bare_setting_keeps_the_parameters_dimension():
    model = lw.example("four_bar", a=45)
    assert model.parameters["a"] == lw.Model.from_toml(model.to_toml()).parameters["a"] == pytest.approx(0.045)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        (["5 N*mm", "1 N*m"], "2000 N*mm"),
        (["12 N*m/rad"], "2 N*m"),
        (["3 N*mm/deg", "1 N*m*s/rad", "1 kN*m"], "0.002 kN*m"),
        (["4 kJ", "1 kW"], "2 N*m"),
    ],
)
def test_a_torque_is_shown_in_the_first_unit_of_torque_that_the_file_types(typed, shown):
    model = lw.Model(**BASE, parameters={f"p{i}": text for i, text in enumerate(typed)})
    assert model.units.show(2, dim.TORQUE) == shown


def test_pint_quantities_are_values_too():
    motion = lw.sweep(lw.example("four_bar", a=pint.Quantity(4.5, "cm")), at=pint.Quantity(60, "deg"))
    assert motion["A.x"] == pytest.approx([0.0225])


@pytest.mark.parametrize(
    ("unit", "size"), [("kg*cm**2", 1e-4), ("m/s**2", 1), ("N*m/deg", 180 / pi), ("1/min", 1 / 60), ("", 1)]
)
def test_pint_quantities_with_powers(unit, size):
    assert value_of(pint.Quantity(3, unit)) == pytest.approx(3 * size)


def test_numpy_numbers_are_written_as_numbers():
    model = example("four_bar").with_values({"a": np.float64(0.045), "b": np.float32(0.125)})
    assert 'a = "0.045 m"' in model.to_toml()
    assert model.rebuilt().parameters["b"] == 0.125


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("motor.effort/A.x", "N"),
        ("motor.effort/A.x^3", "Pa"),
        ("2[N*m]*lever.omega", "W"),
        ("2[N*m]/2", "N*m"),
        ("2[N*m/rad]*lever.angle", "N*m"),
        ("2[kg]*A.x*lever.omega^2", "N"),
        ("2[kg]*lever.omega^2*A.x", "N"),
        ("2[kg*m^2]*lever.omega^2/2", "J"),
        ("2[kg*m^2]*lever.alpha", "N*m"),
        ("2*pi*5[Hz]", "rad/s"),
        ("2*pi*5[Hz]*t", ""),
        ("2[N]*A.x/3[N*m]", ""),
        ("2[N]*A.x/motor.effort", ""),
        ("2[N]*A.x/3[N*m/rad]", "rad"),
        ("motor.effort/2[N]", "m"),
        ("motor.effort/2[kg*m^2]", "rad/s^2"),
        ("sqrt(3[N*m/rad]/2[kg*m^2])", "rad/s"),
        ("motor.power/motor.effort", "rad/s"),
    ],
)
def test_a_column_is_labelled_as_an_engineer_would(text, unit):
    assert lw.Model(**BASE, drives={"motor": {"on": "lever.angle"}}).measure(text).dimension.unit == unit


def test_a_list_of_columns_may_hold_commas_in_brackets(cli):
    outcome = cli("sweep", path_of("four_bar"), "--at", "0", "-c", "distance(A,B),A.x, max(A.x, 1)")
    assert outcome.status == 0
    assert [line.split()[-1] for line in outcome.out.splitlines() if " mm " in line] == ["120", "40", "40"]


def test_an_unknown_name_lists_all_that_are_known():
    with pytest.raises(lw.ModelError, match=r"Known: .*p0, .* and p39\."):
        lw.Model(**BASE, parameters={f"p{i}": 1 for i in range(40)}).with_parameters(width=2)


def test_a_column_cannot_be_changed_by_accident():
    column = lw.sweep(example("four_bar"), at=0)["A.x"]
    with pytest.raises(ValueError, match="read-only"):
        column *= 1000


@pytest.mark.parametrize(
    ("text", "dimension"),
    [
        ("lever.angle*180/pi", dim.NUMBER),
        ("180/pi*lever.angle", dim.NUMBER),
        ("lever.omega/(2*pi)", dim.NUMBER.rate()),
        ("pi*lever.angle", dim.ANGLE),
        ("lever.angle - pi/2", dim.ANGLE),
    ],
)
def test_an_angle_over_pi_is_a_count(text, dimension):
    assert lw.Model(**BASE).measure(text).dimension == dimension

"""That speed has cost no branch and no digit: many passes through singular poses, and very long runs."""

from collections.abc import Iterator

import numpy as np

import linkwright as lw
from benchmarks import linkages, models, references
from benchmarks.figures import Figure, duration, figure, small
from benchmarks.jets import Jet, polar
from benchmarks.linkages import Link, Linkage
from benchmarks.timing import timed

SPEEDS = 3000
SWINGS = 10_000
OFF_BRANCH = 1e-4  # metres


def branches() -> Iterator[Figure]:
    model, times = lw.Model.from_toml(models.example("double_four_bar")), np.linspace(0, 10, 11)
    speeds = np.random.default_rng(0).uniform(0.2, 6, SPEEDS).tolist()
    columns = [f"B{i}.{axis}" for axis in "xy" for i in range(3)]
    errors = {digits: np.full(SPEEDS, np.inf) for digits in (8, 10, 12, 14)}
    for i, speed in enumerate(speeds):
        thrown = model.with_parameters(v0=speed)
        right = np.exp(1j * references.ladder_angle(2, speed, times)) + np.arange(3)[:, None]
        for digits, found in errors.items():
            try:
                places = np.array(lw.simulate(thrown, at=times, tolerance=10.0**-digits).arrays(columns))
            except lw.AnalysisError:
                continue
            found[i] = abs(places[:3] + 1j * places[3:] - right).max()
    for digits, found in errors.items():
        lost, finished = np.flatnonzero(~(found <= OFF_BRANCH)), found[np.isfinite(found)]
        note = f"worst error {small(finished.max())} m, median {small(np.median(finished))} m" if len(finished) else ""
        if len(lost):
            note += f"; {SPEEDS - len(finished)} stopped; the first lost is at {speeds[lost[0]]!r} m/s"
        what = f"Double four-bar from {SPEEDS:,} speeds, tolerance 1e-{digits}: runs that stop or are off by 0.1 mm"
        yield figure(what, len(lost), "count", 0, note)


def drift() -> Iterator[Figure]:
    rod = Link("rod", "ground", "O", "P", 1, 1 / 12)
    pendulum = Linkage(lambda s: {"O": Jet(0j), "P": polar(1, s)}, 0.0, [rod], [])
    yield from _drift("Pendulum", models.PENDULUM, pendulum)
    yield from _drift("Falling crank-rocker", models.example("falling_rocker"), linkages.falling_rocker())


def _drift(title: str, toml: str, linkage: Linkage) -> Iterator[Figure]:
    """Energy and lengths are worked out here, from the points' positions and velocities alone."""
    model, end = lw.Model.from_toml(toml), SWINGS * references.period(linkage, within=6)
    # A prime number of rows, so that they fall at every phase of the swing.
    seconds, motion = timed(lambda: lw.simulate(model, duration=end, steps=2003, tolerance=1e-14))
    place, velocity = (
        {name: motion[f"{name}.{rate}x"] + 1j * motion[f"{name}.{rate}y"] for name in linkage.points}
        for rate in ("", "v")
    )
    kinetic = potential = stretch = 0.0
    for link in linkage.links:
        length = np.linalg.norm(linkage.local(link.name, link.second))
        span, turning = (of[link.second] - of[link.first] for of in (place, velocity))
        moving = velocity[link.first] + link.center * turning
        kinetic += (link.mass * abs(moving) ** 2 + link.inertia * abs(turning / length) ** 2) / 2
        potential += link.mass * linkage.gravity * (place[link.first] + link.center * span).imag
        stretch = max(stretch, abs(abs(span) - length).max())
    energy, size = kinetic + potential, np.ptp(list(linkage.points.values()), axis=0).max()
    yield figure(
        f"{title}, {SWINGS:,} swings there and back at 1e-14: change of energy over the peak kinetic energy",
        float(abs(energy - energy[0]).max() / kinetic.max()),
        "share",
        1e-9,
        f"{end:,.0f} s of motion in {duration(seconds)}",
    )
    yield figure("The same: largest change of a link's length, over the size", float(stretch / size), "share", 1e-12)

"""10,000 four-bar designs, each swept through a turn with its forces. The target is under 10 s.

    python benchmarks/design_study.py [--workers N]

The time is the clock's, for the whole command: start-up, the workers' start-up, and writing the CSV file. Each design
gives its peak torque, its peak pin force and its least transmission angle. Some are checked against closed forms.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import linkwright as lw

MEASURES = ["peak(motor.effort)", "max(rocker.B.f)", "transmission(B)"]
MASSES, SPEED, GROUND, COUPLER = {"crank": 0.2, "coupler": 0.6, "rocker": 0.4}, 20.0, 0.1, 0.12


def four_bar():
    keys = lw.example("four_bar").to_dict()
    for name, mass in MASSES.items():
        keys["bodies"][name]["mass"] = f"{mass} kg"
    keys["drives"]["motor"]["speed"] = f"{SPEED} rad/s"
    return lw.Model(**keys, gravity=[0, "-9.81 m/s^2"])


def peak_torque(a, c, count=1024):
    """The slope of the energy by the crank's angle, with derivatives by Fourier series."""

    def slope(x):
        return np.fft.ifft(1j * np.fft.fftfreq(count, 1 / count) * np.fft.fft(x))

    A = a * np.exp(2j * np.pi * np.arange(count) / count)
    span = abs(GROUND - A)
    B = A + COUPLER * (GROUND - A) / span * np.exp(
        1j * np.arccos((span**2 + COUPLER**2 - c * c) / (2 * COUPLER * span))
    )
    energy = 0.0
    for mass, p, q in zip(MASSES.values(), (0 * A, A, 0 * A + GROUND), (A, B, B)):
        u, v = SPEED * slope(p), SPEED * slope(q)
        energy += mass * (abs(u + v) ** 2 / 8 + abs(u - v) ** 2 / 24 + 9.81 * (p + q).imag / 2)
    return abs(np.fft.irfft(np.fft.rfft(slope(energy).real), 1024 * count) * 1024).max()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--workers", type=int)
    workers = parser.parse_args().workers
    with tempfile.TemporaryDirectory() as folder:
        model, table = Path(folder, "four_bar.toml"), Path(folder, "study.csv")
        four_bar().save(model)
        command = [sys.executable, "-m", "linkwright", "study", model, "--csv", table]
        command += [f"--measure={text}" for text in MEASURES] + [f"--workers={workers}"] * bool(workers)
        subprocess.run([*command, "--vary=a=30mm"], check=True, capture_output=True)  # so that the kernel is compiled
        begun = time.perf_counter()
        subprocess.run([*command, "--vary=a=20mm:45mm:100", "--vary=c=75mm:110mm:100"], check=True, capture_output=True)
        seconds = time.perf_counter() - begun
        rows = np.loadtxt(table, delimiter=",", skiprows=1, usecols=range(5))
    error = max(abs(torque / peak_torque(a, c) - 1) for a, c, torque, _, _ in rows[::499])
    print("| designs | cores | time | target | worst error of peak torque |\n|---|---|---|---|---|")
    print(f"| {len(rows):,} | {workers or os.cpu_count()} | {seconds:.1f} s | 10 s | {error:.0e} |")


if __name__ == "__main__":
    main()

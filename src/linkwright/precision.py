"""The thresholds that several packages share. One that a single module needs is named at the top of that module.

Coordinates are in units of the mechanism's size, and constraints are scaled to a gradient near 1. So a threshold on a
length, a misfit or a pivot is a pure number, the same for a watch and a crane.

The kernel is compiled with these values in it, and is compiled again when this file changes.
"""

EPSILON = 2.3e-16  # the spacing of floats at 1, rounded up
SHORT_ROUNDING = 1e-15  # about 4 EPSILON: the relative error that a few operations leave
CLOCK_ROUNDING = 1e-14  # about 40 EPSILON: the relative error of a time, or a drive's value, that is a sum of steps
LONG_ROUNDING = 1e-13  # about 400 EPSILON: the relative error that a long sum, or a well-conditioned solve, leaves
TINY = 1e-300  # near the least float: added to a divisor that may be zero, it changes no other quotient

TOUCHING = 1e-9  # places nearer than this are one place: far above rounding, and far below any gap that is meant
ROUGH = 1e-3  # of a body's size: a rounded sketch leaves points so far off the line or the plane that was meant
DEPENDENT = 1e-6  # a smaller pivot counts as zero, since a double root is found only to the square root of EPSILON
SAFE_PIVOT = 0.2  # a column whose best pivot is smaller waits for the others, in case they show it to be dependent

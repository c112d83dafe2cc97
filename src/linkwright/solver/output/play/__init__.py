"""What the play in joints does to a motion that is itself ideal.

A loose joint has an unknown for each direction of its shift, a row that holds each at zero, and stops that bound
them. A run switches those rows off. Every other analysis keeps them: their multipliers say which way the joint is
pressed, and solving J d = 1 for each gives the lost motion.
"""

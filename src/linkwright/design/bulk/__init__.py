"""Sweeping many designs at once, with the loop over them in the kernel.

Each stage does for a block of designs what the solver does for one that is regular: that keeps the structure, closes
its loops on the file's branch, meets no singular pose or stop, and has no kink or pole. A design that turns out
to need more is struck off, and its caller tries it alone. So no stage here handles a special case or words an error.
"""

"""Equations in the user's coordinates. They are derived on polynomials, and become SymPy only at the end."""

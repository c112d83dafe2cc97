"""The method of Serna, Avilés and García de Jalón (Mechanism and Machine Theory 17, 1982), in plain NumPy.

It takes a model and its start state from the rest of the package. Its coordinates, masses, constraints, derivatives
and integrator are its own, so that it can check the kernel.
"""

from linkwright.serna.forms import Form, dependent, independent, multipliers
from linkwright.serna.linkage import Linkage, State, Terms
from linkwright.serna.masses import EquivalentMasses, equivalent_masses
from linkwright.serna.reactions import reactions

__all__ = [
    "EquivalentMasses",
    "Form",
    "Linkage",
    "State",
    "Terms",
    "dependent",
    "equivalent_masses",
    "independent",
    "multipliers",
    "reactions",
]

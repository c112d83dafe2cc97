"""What to draw of a mechanism, as plain numbers in SI: shapes in their own frames, and each frame's pose by row.

`outlines` turns a planar scene into polygons, `solids` turns a spatial one into simple solids,
and `showing` picks a motion where none is given.
"""

from linkwright.scene.build import of_failure, of_model, of_motion, of_states
from linkwright.scene.shapes import Scene

__all__ = ["Scene", "of_failure", "of_model", "of_motion", "of_states"]

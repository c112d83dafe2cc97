"""Four-bars for a wanted path, function or motion. Points in the plane are complex numbers here."""

from linkwright.design.synthesis.function import synthesize_function
from linkwright.design.synthesis.motion import synthesize_motion
from linkwright.design.synthesis.path import synthesize_path

__all__ = ["synthesize_function", "synthesize_motion", "synthesize_path"]

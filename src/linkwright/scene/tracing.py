"""The points whose paths a user asks for."""

from collections.abc import Sequence

from linkwright.errors import ModelError, suggest
from linkwright.scene.shapes import Scene


def traced_points(scene: Scene, asked: str | Sequence[str] | None) -> list[str]:
    """With None, those that the scene suggests."""
    if asked is None:
        return scene.traced
    points = [asked] if isinstance(asked, str) else list(dict.fromkeys(asked))
    for point in points:
        if point not in scene.points:
            raise ModelError(f"trace: there is no point '{point}'. {suggest(str(point), scene.points)}")
    return points

"""Writing a figure as PNG, SVG or PDF, or its frames as a GIF."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from linkwright import files
from linkwright.errors import ModelError, listing

FORMATS = ("png", "svg", "pdf", "gif")
FRAME_RATE = 25  # a GIF counts in hundredths of a second
PIXELS = 50_000_000  # in one picture
GIF_PIXELS = 1_000_000_000  # in all the frames of one GIF
_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}  # so that equal plots are equal files


def format_of(path: str | os.PathLike[str]) -> str:
    if (suffix := Path(path).suffix[1:].lower()) not in FORMATS:
        raise ModelError(
            f"{path}: the name's ending chooses the format. Use one of {listing('.' + x for x in FORMATS)}."
        )
    return suffix


def check_size(inches: Sequence[float], dpi: float, frames: int) -> None:
    pixels = inches[0] * inches[1] * dpi**2
    if pixels > PIXELS or pixels * frames > GIF_PIXELS:
        limit = f"{PIXELS:,} in a picture" if pixels > PIXELS else f"{GIF_PIXELS:,} in a GIF"
        raise ModelError(f"That is {pixels * frames:,.0f} pixels, and the limit is {limit}. Lower the dpi or the size.")


def save_still(figure: Figure, path: str | os.PathLike[str], dpi: float) -> None:
    kind = format_of(path)
    with files.replacing(path) as scratch:
        figure.savefig(scratch, format=kind, dpi=dpi, metadata=_UNDATED[kind], facecolor="white")


def save_gif(
    figure: Figure, path: str | os.PathLike[str], rows: np.ndarray, show: Callable[[int], list[Artist]]
) -> None:
    """`show` poses the figure at a row, and returns what moved. All the rest is drawn once."""
    own, canvas, moving = figure.canvas, FigureCanvasAgg(figure), show(rows[0])
    for artist in moving:
        artist.set_animated(True)
    canvas.draw()
    backdrop = canvas.copy_from_bbox(figure.bbox)

    def frame(row: int) -> Image.Image:
        canvas.restore_region(backdrop)
        for artist in show(row):
            figure.draw_artist(artist)
        return Image.fromarray(np.asarray(canvas.buffer_rgba())[..., :3])

    # One palette for all frames keeps still parts from flickering, and lets each frame hold only what changed.
    samples = np.vstack([np.asarray(frame(row)) for row in rows[:: 1 + len(rows) // 3]])
    palette = Image.fromarray(samples).quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (_indexed(frame(row), palette) for row in rows)
    with files.replacing(path) as scratch:
        first.save(
            scratch, "GIF", save_all=True, append_images=rest, duration=1000 // FRAME_RATE, loop=0, optimize=False
        )
    for artist in moving:
        artist.set_animated(False)
    figure.set_canvas(own)


def _indexed(frame: Image.Image, palette: Image.Image) -> Image.Image:
    """Pillow matches colours to six bits, which would turn white paper grey, so white has the last entry to itself."""
    indices = np.array(frame.quantize(palette=palette, dither=Image.Dither.NONE))
    indices[(np.asarray(frame) == 255).all(axis=2)] = 255
    indexed = Image.fromarray(indices)
    indexed.putpalette([*((palette.getpalette() or []) + [255] * 765)[:765], 255, 255, 255])
    return indexed

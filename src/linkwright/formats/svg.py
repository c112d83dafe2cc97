"""A flat sheet as SVG whose page has a real size, with a group for each body and path."""

from itertools import cycle
from xml.etree.ElementTree import Element

import numpy as np

from linkwright.formats.markup import add, document, spelled
from linkwright.formats.sheet import STRAIGHT, Circle, Line, Mark, Sheet, arc_radius, bounds
from linkwright.kernel.layout import Floats

UNITS = ("mm", "cm", "in")  # SVG has no others
HAIRLINE = 2.5e-5  # m. A laser's driver cuts a line of up to a thousandth of an inch, and engraves a wider one
# A hairline is too faint to see. Only a browser reads this rule, and it does not print it.
_ON_SCREEN = (
    "@supports (vector-effect: non-scaling-stroke) { @media screen { "
    ":root path, :root circle { vector-effect: non-scaling-stroke; stroke-width: 1.5px } } }"
)
_COLOURS = ("#2b6cb0", "#dd6b20", "#2f855a", "#b83280", "#6b46c1", "#0987a0")


def to_svg(sheet: Sheet, for_cutting: bool) -> str:
    low, high = bounds([mark for layer in sheet.layers for mark in layer.marks])[:, :2] / sheet.length
    margin = 0.03 * (high - low).max()
    pen = HAIRLINE / sheet.length if for_cutting else round(0.0015 * (high - low).max(), 6)
    width, height = np.round(high - low + 2 * margin, 6)
    root = Element("svg", xmlns="http://www.w3.org/2000/svg")
    root.set("width", spelled(width) + sheet.unit)
    root.set("height", spelled(height) + sheet.unit)
    root.set("viewBox", spelled([*np.round([low[0] - margin, -high[1] - margin], 6), width, height]))
    add(root, "title").text = spelled(sheet.title)
    if for_cutting:
        add(root, "style").text = _ON_SCREEN
    colours = cycle(_COLOURS)
    for layer in sheet.layers:
        look: dict[str, object] = {"fill": "none", "stroke": next(colours), "stroke_width": round(pen, 9)}
        if layer.kind == "label":
            look = {"fill": "#000000", "font_family": "sans-serif"}
        elif layer.kind == "guide":
            look |= (
                {"stroke": "#0000ff"} if for_cutting else {"stroke": "#808080", "stroke_dasharray": round(4 * pen, 6)}
            )
        elif for_cutting and layer.kind == "cut":
            look |= {"stroke": "#ff0000"}
        group = add(root, "g", **{"class": layer.kind}, **look)
        add(group, "title").text = spelled(layer.name)
        for mark in layer.marks:
            _add(group, mark, sheet.length)
    return document(root)


def _add(group: Element, mark: Mark, length: float) -> None:
    def page(p: Floats) -> Floats:
        return np.asarray(np.round(p[..., :2] * [1, -1] / length, 9))  # SVG's y runs down

    if isinstance(mark, Line):
        steps = [f"M {spelled(page(mark.points[0]))}"]
        ends = np.roll(mark.points, -1, axis=0)[: None if mark.closed else -1]
        for a, b, bulge in zip(mark.points, ends, mark.bulges or [0.0] * len(ends)):
            radius = round(arc_radius(a, b, bulge) / length, 9) if bulge > STRAIGHT else 0
            steps.append(f"{f'A {radius} {radius} 0 0 0' if radius else 'L'} {spelled(page(b))}")
        add(group, "path", d=" ".join(steps + ["Z"] * mark.closed))
    elif isinstance(mark, Circle):
        x, y = page(mark.center)
        add(group, "circle", cx=x, cy=y, r=round(mark.radius / length, 9))
    else:
        x, y = page(mark.at)
        add(group, "text", x=x, y=y, font_size=round(1.35 * mark.height / length, 6)).text = spelled(mark.text)

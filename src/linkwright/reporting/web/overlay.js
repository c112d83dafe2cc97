// What is written over either view: labels, arrows, gaps, and a key to the scale and the axes.

import { polyline, svg } from "./dom.js";
import { Lettering } from "./lettering.js";
import { amountText, count, cross, direction, minus, norm, numberText, plus, scaled } from "./numbers.js";

const LONGEST = 0.17; // an arrow of a typical large value, as a share of the picture's smaller side

export class Overlay {
  element = svg("svg", { class: "overlay" });

  load(mechanism) {
    this.mechanism = mechanism;
    this.lettering = new Lettering();
    this.typical = {};
    for (const { kind, torque, vector } of mechanism.arrows) {
      const sizes = count(mechanism.rows)
        .map((row) => norm(vector(row)))
        .filter(Boolean)
        .sort((a, b) => a - b);
      // Not the largest, which may be beside a pole.
      this.typical[kind + torque] = Math.max(
        this.typical[kind + torque] ?? 0,
        sizes[Math.floor(0.8 * sizes.length)] ?? 0,
      );
    }
  }

  /** `gliding`: labels move smoothly to a better place, and do not jump there. */
  draw(view, row, layers, gliding) {
    const { mechanism, lettering } = this;
    const marks = [];
    const onScreen = (frame, at) => view.project(mechanism.place(frame, at, row));
    const clearance = mechanism.unit * view.scale;
    lettering.begin(view.size, gliding, clearance);
    if (layers.labels || mechanism.gaps.length) {
      for (const shape of mechanism.shapes) {
        if (shape.role === "grid" || shape.role === "floor") continue;
        const path = shape.role === "hatch" ? [shape.paths[0][1], shape.paths.at(-1)[1]] : shape.paths[0];
        const some = path.filter((_, i) => i % Math.ceil(path.length / 10) === 0);
        lettering.avoid(some.map((point) => onScreen(shape.frame, point)));
      }
    }
    const texts = [];
    mechanism.arrows.forEach((arrow, i) => {
      const [at, vector] = [arrow.at(row), arrow.vector(row)];
      const share = norm(vector) / this.typical[arrow.kind + arrow.torque];
      if (!layers[arrow.kind] || !(share > 1e-6)) return;
      const length = Math.min(Math.max(share, arrow.kind === "load" ? 0.3 : 0), 1.8) * LONGEST * Math.min(...view.size);
      const line = arrow.torque ? curl(view, at, vector, clearance) : shaft(view, at, vector, length);
      const text = `${arrow.kind === "velocity" ? "" : arrow.name} ${amountText(norm(vector), arrow.unit, 3)}`;
      marks.push(svg("g", { class: arrow.kind }, ...arrowAlong(line)));
      lettering.avoid(line);
      const crowded = mechanism.arrows.filter(({ kind }) => kind === arrow.kind).length > 6;
      if (share > 0.25 || !crowded) texts.push([`arrow ${i}`, text.trim(), line.at(-1), 4, { class: arrow.kind }]);
    });
    mechanism.gaps.forEach(({ ends, text }, i) => {
      const [a, b] = ends.map((end) => view.project(end));
      const rings = [a, b].map(([x, y]) => `M${x - 13} ${y}a13 13 0 1 0 26 0a13 13 0 1 0 -26 0`).join("");
      marks.push(svg("g", { class: "gap" }, svg("path", { d: polyline([a, b]) + rings })));
      texts.push([`gap ${i}`, text, scaled(plus(a, b), 0.5), 18, { class: "gap" }]);
    });
    const labels = (layers.labels ? mechanism.labels : []).map(({ text, kind, frame, at }, i) => {
      const style = `--own: var(${mechanism.hueOf(frame)})`;
      return [`label ${i}`, text, onScreen(frame, at), 1.4 * clearance + 2, { class: kind, style }];
    });
    this.element.setAttribute("viewBox", `0 0 ${view.size.join(" ")}`);
    const written = [...labels, ...texts].map((each) => lettering.write(...each));
    this.element.replaceChildren(this.#key(view, row), ...marks, ...written);
  }

  /** In the lower corners: a ruler or the axes, and the way that gravity pulls. */
  #key(view, row) {
    const { ruler, gravity, spatial } = this.mechanism;
    const [width, height] = view.size;
    const middle = this.mechanism.middle(row);
    const pointer = (from, way, text, length) => {
      const [a, b] = shaft(view, middle, way, length);
      const tip = plus(from, minus(b, a));
      const [x, y] = plus(tip, direction(minus(b, a)), 9);
      return [...arrowAlong([from, tip], 6), svg("text", { x, y }, text)];
    };
    const parts = norm(gravity) ? pointer([width - 30, height - 46], gravity, "g", 22) : [];
    if (spatial) {
      parts.push(
        ...count(3).flatMap((i) =>
          pointer(
            [42, height - 42],
            count(3).map((j) => +(i === j)),
            "xyz"[i],
            24,
          ),
        ),
      );
    } else {
      const most = 90 / (ruler.length * view.scale);
      const decade = 10 ** Math.floor(Math.log10(most));
      const length = decade * [5, 2, 1].find((digit) => digit * decade <= most * 1.000001);
      const pixels = length * ruler.length * view.scale;
      parts.push(
        svg("path", { d: `M14 ${height - 17}v4h${pixels}v-4` }),
        svg("text", { x: 14 + pixels / 2, y: height - 25 }, `${numberText(length, 1)} ${ruler.unit}`),
      );
    }
    return svg("g", { class: "key" }, ...parts);
  }
}

/** On screen: a line from a point along a vector. It has `length` pixels if it is not foreshortened. */
function shaft(view, at, vector, length) {
  return [at, plus(at, direction(vector), length / view.scale)].map((point) => view.project(point));
}

/** On screen: most of a circle about a point, right-handed about a vector. */
function curl(view, at, vector, clearance) {
  const axis = direction(vector);
  const first = direction(cross(Math.abs(axis[1]) < 0.9 ? [0, 1, 0] : [1, 0, 0], axis));
  const radius = Math.max(20, 3.4 * clearance) / view.scale;
  return count(25).map((i) => {
    const angle = -0.5 + (i / 24) * 4.2;
    return view.project(plus(plus(at, first, radius * Math.cos(angle)), cross(axis, first), radius * Math.sin(angle)));
  });
}

function arrowAlong(line, headLength = 9) {
  const tip = line.at(-1);
  const way = direction(minus(tip, line.at(line.length > 2 ? -3 : 0)));
  const head = Math.min(headLength, norm(minus(tip, line[0])));
  const base = plus(tip, way, -head);
  const barbs = [0.36, -0.36].map((side) => plus(base, [-way[1], way[0]], side * head));
  return [
    svg("path", { d: polyline([...line.slice(0, line.length > 2 ? -2 : -1), base]) }),
    svg("path", { class: "head", d: `${polyline([tip, ...barbs])}Z` }),
  ];
}

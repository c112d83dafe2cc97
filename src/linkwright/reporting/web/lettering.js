// Finds each label a place beside its point, clear of the drawing and of other labels.

import { svg } from "./dom.js";
import { cheapest, count, minus, norm, plus } from "./numbers.js";

const CELL = 5; // pixels: the drawing is avoided by way of a coarse map of it
const RINGS = 4; // of places around a point; the outer ones serve where labels crowd
const SIDES = count(16).map((i) => -Math.PI / 4 - ((i % 2 ? i + 1 : -i) * Math.PI) / 16); // the upper right first

export class Lettering {
  #places = new Map();
  #ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: "550 12px system-ui, sans-serif" });

  begin(size, gliding, clearance) {
    Object.assign(this, { size, gliding, clearance, columns: Math.ceil(size[0] / CELL) });
    this.written = [];
    this.crowding = new Uint8Array(this.columns * Math.ceil(size[1] / CELL));
  }

  /** Keeps labels off a line through some points. */
  avoid(points) {
    points.forEach((from, i) => {
      const line = minus(points[(i + 1) % points.length], from);
      const steps = Math.min(Math.ceil(norm(line) / CELL) + 1, 400);
      for (let step = 0; step < steps; step++) {
        this.#cells(plus(from, line, step / steps), [2, 2], (cell) => (this.crowding[cell] ||= 1));
      }
    });
  }

  write(key, text, anchor, distance, attributes) {
    const half = [(attributes.class === "point" ? 0.56 : 0.5) * this.#ruler.measureText(text).width + 2, 7];
    const offset = (angle, far) => {
      const way = [Math.cos(angle), Math.sin(angle)];
      const edge = Math.min(half[0] / Math.abs(way[0]), half[1] / Math.abs(way[1]));
      const reach = Math.min(Math.abs(way[0]) * half[0] + Math.abs(way[1]) * half[1], edge + 8);
      return way.map((x) => x * (distance + far * (this.clearance + 6) + reach));
    };
    const last = this.#places.get(key);
    const options = count(RINGS).flatMap((far) => SIDES.map((angle) => offset(angle, far)));
    const choice = cheapest(count(options.length), (i) => {
      const place = plus(anchor, options[i]);
      let cost = 0.02 * i + 1.5 * Math.floor(i / SIDES.length) ** 3 - (this.gliding && i === last?.choice ? 4 : 0);
      this.#cells(place, half, (cell) => (cost += this.crowding[cell]));
      return cost + 500 * this.#overprints(place, half) + 100 * place.some((x, k) => x < half[k] || x > this.size[k] - half[k]);
    });
    const glide = this.gliding && last && plus(last.shift, minus(options[choice], last.shift), 0.18);
    const shift = glide && !this.#overprints(plus(anchor, glide), half) ? glide : options[choice];
    this.#places.set(key, { choice, shift });
    this.#cells(plus(anchor, options[choice]), half, (cell) => (this.crowding[cell] = 5));
    const [x, y] = plus(anchor, shift);
    this.written.push([[x, y], half]);
    return svg("text", { ...attributes, x, y }, text);
  }

  #overprints(place, half) {
    return this.written.some(([at, its]) => place.every((x, k) => Math.abs(x - at[k]) < half[k] + its[k]));
  }

  #cells([x, y], [across, down], visit) {
    const cell = (pixels, side) => Math.floor(Math.min(Math.max(pixels, 0), side - 1) / CELL);
    for (let row = cell(y - down, this.size[1]); row <= cell(y + down, this.size[1]); row++) {
      for (let column = cell(x - across, this.size[0]); column <= cell(x + across, this.size[0]); column++) {
        visit(row * this.columns + column);
      }
    }
  }
}

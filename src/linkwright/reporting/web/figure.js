// A mechanism in a frame: its view, what is written over it, the player, and the choice of layers.

import { DeepView } from "./deep.js";
import { html, iconButton } from "./dom.js";
import { FlatView } from "./flat.js";
import { Mechanism } from "./mechanism.js";
import { Overlay } from "./overlay.js";
import { Player } from "./player.js";

const LAYERS = {
  labels: "Labels",
  paths: "Paths",
  load: "Loads",
  force: "Forces",
  velocity: "Velocities",
  follow: "Follow",
};
const PACES = { "¼ speed": 0.25, "½ speed": 0.5, "Normal speed": 1, "Double speed": 2 };

export class Figure {
  #chosen = {}; // layers that the user has switched
  #waiting = false;

  /** `moved` is called with the row, whenever it is drawn. */
  constructor(element, moved = () => {}) {
    Object.assign(this, { element, moved, overlay: new Overlay(), player: new Player(() => this.#drawSoon()) });
    this.zoom = html(
      "div",
      { class: "zoom" },
      iconButton("closer", "Zoom in", () => this.view.zoom(1.4)),
      iconButton("further", "Zoom out", () => this.view.zoom(1 / 1.4)),
      iconButton("whole", "Reset the view", () => this.view.zoom()),
    );
    this.canvas = html("div", { class: "canvas", tabindex: 0, role: "group", "aria-label": "The mechanism" });
    this.canvas.addEventListener("keydown", (event) => event.target === this.canvas && this.player.press(event));
    this.pace = html("select", { "aria-label": "Speed of the animation" });
    this.pace.append(...Object.entries(PACES).map(([text, pace]) => new Option(text, pace, false, pace === 1)));
    this.pace.addEventListener("change", () => (this.player.pace = Number(this.pace.value)));
    this.options = html("div", { class: "options" });
    this.caption = html("figcaption");
    element.replaceChildren(this.canvas, this.player.element, this.options, this.caption);
    this.player.playing = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    new ResizeObserver(() => this.#drawSoon()).observe(this.canvas);
    new IntersectionObserver((entries) => (this.player.visible = entries.at(-1).isIntersecting)).observe(
      element.closest("#stage, section"),
    );
  }

  /** `describe` gives the text beside the slider at a row. `extras` go in front of the options. */
  load(clip, describe, extras = []) {
    const mechanism = new Mechanism(clip.drawing);
    if (mechanism.spatial !== this.mechanism?.spatial) this.#makeView(mechanism.spatial);
    this.mechanism = mechanism;
    this.view?.load(mechanism);
    this.overlay.load(mechanism);
    const has = (kind) => mechanism.arrows.some((arrow) => arrow.kind === kind);
    const offered = { labels: true, paths: mechanism.traces.length, follow: mechanism.travels };
    const usual = { labels: mechanism.points.length <= 30, paths: true, load: true, follow: true };
    this.layers = {};
    const buttons = Object.keys(LAYERS)
      .filter((layer) => offered[layer] ?? has(layer))
      .map((layer) => {
        const button = html("button", {}, LAYERS[layer]);
        button.ariaPressed = this.layers[layer] = this.#chosen[layer] ?? usual[layer] ?? false;
        button.addEventListener("click", () => {
          button.ariaPressed = this.#chosen[layer] = this.layers[layer] = !this.layers[layer];
          this.#drawSoon();
        });
        return button;
      });
    this.options.replaceChildren(...extras, ...buttons, ...(mechanism.rows > 1 ? [this.pace] : []), this.zoom);
    this.zoom.hidden = !this.view;
    this.caption.textContent = clip.caption;
    this.player.load(mechanism.rows, clip, describe);
  }

  restyle() {
    this.view?.restyle();
    this.draw();
  }

  draw() {
    const { row, playing } = this.player;
    const size = [this.canvas.clientWidth, this.canvas.clientHeight];
    if (this.view && size[0]) {
      this.view.draw(row, size, this.layers);
      this.overlay.draw(this.view, row, this.layers, playing);
    }
    this.moved(row);
  }

  #drawSoon() {
    if (this.#waiting) return;
    this.#waiting = true;
    queueMicrotask(() => {
      this.#waiting = false;
      this.draw();
    });
  }

  #makeView(spatial) {
    if (spatial && !html("canvas").getContext("webgl2")) {
      this.view = null;
      this.canvas.replaceChildren(
        html("p", { class: "aside" }, "The 3D drawing needs WebGL, which is off in this browser."),
      );
      return;
    }
    this.view = new (spatial ? DeepView : FlatView)(
      () => this.#drawSoon(),
      (row) => this.player.seek(row),
    );
    this.canvas.replaceChildren(this.view.element, this.overlay.element);
  }
}

// The clock of an animation, and its controls.

import { html, icon } from "./dom.js";
import { clamp } from "./numbers.js";

export class Player {
  row = 0;
  playing = false;
  pace = 1;
  visible = true;
  #share = 0; // of the way through; from 1 to 2 on the way back
  #request = 0;

  constructor(changed) {
    this.changed = changed;
    this.button = html("button", { class: "play", onclick: () => this.play(!this.playing) });
    this.slider = html("input", { type: "range", min: 0, "aria-label": "Position in the motion" });
    this.slider.addEventListener("input", () => this.seek(Number(this.slider.value)));
    this.readout = html("output", { "aria-live": "off" });
    this.element = html("div", { class: "transport" }, this.button, this.slider, this.readout);
  }

  /** A motion that `returns` is played there and back; any other starts again. */
  load(rows, { name, seconds, returns, start = 0 }, describe) {
    if (name !== this.name || this.last === 0) this.#share = start / (rows - 1 || 1);
    Object.assign(this, { name, last: rows - 1, seconds, returns, describe });
    this.slider.max = this.last;
    this.element.hidden = rows === 1;
    this.#show();
    this.play(this.playing);
  }

  play(playing) {
    this.playing = playing;
    this.button.replaceChildren(icon(playing ? "pause" : "play"));
    this.button.ariaLabel = this.button.title = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.#request);
    let before;
    const tick = (now) => {
      const seconds = Math.min(now - (before ?? now), 100) / 1000;
      this.#share = (this.#share + (seconds * this.pace) / this.seconds) % (this.returns ? 2 : 1);
      before = now;
      this.#request = requestAnimationFrame(tick);
      if (this.visible) this.#show();
    };
    if (playing && this.last) this.#request = requestAnimationFrame(tick);
  }

  seek(row) {
    this.play(false);
    this.#share = clamp(row / (this.last || 1), 0, 1);
    this.#show();
  }

  /** Space plays or pauses. The arrow keys step, ten rows at a time with Shift. */
  press(event) {
    const step = event.shiftKey ? 10 : 1;
    const row = { ArrowLeft: this.row - step, ArrowRight: this.row + step, Home: 0, End: this.last }[event.key];
    if (event.key === " ") this.play(!this.playing);
    else if (row !== undefined) this.seek(row);
    else return;
    event.preventDefault();
  }

  #show() {
    this.row = Math.round((1 - Math.abs(1 - this.#share)) * this.last);
    this.slider.value = this.row;
    this.readout.textContent = this.slider.ariaValueText = this.describe(this.row);
    this.changed();
  }
}

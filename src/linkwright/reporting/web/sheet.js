// Ties the figures, the plots and the tables of a page together.

import { html } from "./dom.js";
import { Figure } from "./figure.js";
import { amountText, cheapest, count } from "./numbers.js";
import { Plots } from "./plots.js";

export class Sheet {
  #clip = 0;
  #mode = 0;

  constructor() {
    this.chooser = html("select", {
      "aria-label": "Drive",
      onchange: () => this.#showClip(this.chooser.selectedIndex),
    });
    document.addEventListener("click", ({ target: { dataset } }) => {
      if (dataset.at) this.#goTo(Number(dataset.clip), Number(dataset.at));
      if (dataset.mode) this.#showMode(Number(dataset.mode));
    });
    document.addEventListener("keydown", (event) => {
      const steps = event.key === "ArrowLeft" || event.key === "ArrowRight";
      if (steps && event.target === document.body && !event.altKey && !event.metaKey) this.figure?.player.press(event);
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#restyle());
    for (const [name, printing] of [
      ["beforeprint", true],
      ["afterprint", false],
    ]) {
      addEventListener(name, () => {
        document.documentElement.classList.toggle("printing", printing);
        this.#restyle();
        for (const line of document.querySelectorAll(".formula > div")) {
          line.style.zoom = printing ? line.clientWidth / line.scrollWidth : ""; // paper cannot scroll
        }
      });
    }
  }

  load(clips) {
    this.clips = clips;
    this.plots ??= new Plots(document.getElementById("plots"), (row) => this.figure.player.seek(row));
    this.figure ??= new Figure(document.getElementById("motion"), (row) => this.plots.point(row));
    this.chooser.replaceChildren(...clips.map((clip) => new Option(`Drive: ${clip.name}`)));
    this.#showClip(Math.min(this.#clip, clips.length - 1));
  }

  loadModes(modes) {
    this.modes = modes;
    document.getElementById("modes").hidden = !document.querySelector("[data-part=modes] > *");
    document.getElementById("mode").hidden = !modes.length;
    if (modes.length) this.#showMode(Math.min(this.#mode, modes.length - 1));
  }

  #showClip(index) {
    this.#clip = this.chooser.selectedIndex = index;
    this.plots.load(this.clips[index]);
    const { along } = this.plots;
    const describe = (row) => (along ? `${along.name} = ${amountText(along.values[row], along.unit)}` : "");
    this.figure.load(this.clips[index], describe, this.clips.length > 1 ? [this.chooser] : []);
  }

  #showMode(index) {
    this.#mode = index;
    this.modeFigure ??= new Figure(document.getElementById("mode"));
    this.modeFigure.load(this.modes[index], () => this.modes[index].name);
    for (const button of document.querySelectorAll("[data-mode]"))
      button.ariaPressed = Number(button.dataset.mode) === index;
  }

  #goTo(clip, at) {
    if (clip !== this.#clip) this.#showClip(clip);
    const { values } = this.plots.along;
    this.figure.player.seek(cheapest(count(values.length), (row) => Math.abs(values[row] - at)));
    document.getElementById("stage").scrollIntoView({ block: "nearest" });
  }

  #restyle() {
    this.plots?.draw();
    this.figure?.restyle();
    this.modeFigure?.restyle();
  }
}

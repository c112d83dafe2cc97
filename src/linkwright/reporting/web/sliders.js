// A slider for each parameter of a live page.

import { html } from "./dom.js";

export class Sliders {
  moved = new Map(); // name to value, for those that are not as in the file
  #sliders = [];

  constructor(form, changed) {
    Object.assign(this, { form, changed });
    form.addEventListener("submit", (event) => event.preventDefault());
    this.reset = html("button", { type: "button" }, "Back to the file’s values");
    this.reset.addEventListener("click", () => {
      this.moved.clear();
      this.#build();
      changed();
    });
  }

  /** A value that is edited in the file overrules its slider. */
  load(sliders) {
    if (JSON.stringify(sliders) === JSON.stringify(this.#sliders)) return;
    const now = new Set(sliders.map((slider) => JSON.stringify(slider)));
    const overruled = this.#sliders.filter((old) => !now.has(JSON.stringify(old)) && this.moved.delete(old.name));
    this.#sliders = sliders;
    this.#build();
    if (overruled.length) this.changed();
  }

  #build() {
    this.form.replaceChildren(...this.#sliders.map((slider, i) => this.#line(slider, `slider-${i}`)), this.reset);
    this.form.hidden = !this.#sliders.length;
    this.reset.hidden = !this.moved.size;
  }

  #line({ name, value, label, min, max, step }, id) {
    const shown = this.moved.get(name) ?? value;
    const range = html("input", { id, type: "range", min, max, step });
    const field = html("input", { type: "text", autocomplete: "off", "aria-label": `Value of ${name}` });
    const line = html("div", {}, html("label", { for: id, title: name }, name), range, field, html("span", {}, label));
    range.value = field.value = shown;
    line.classList.toggle("changed", shown !== value);
    for (const [input, other] of [
      [range, field],
      [field, range],
    ]) {
      input.addEventListener("input", () => {
        const typed = numberIn(input.value);
        field.setCustomValidity(Number.isFinite(typed) ? "" : "Type a number such as 1250.5, with no unit or grouping.");
        if (!Number.isFinite(typed)) return;
        other.value = typed;
        if (line.classList.toggle("changed", typed !== value)) this.moved.set(name, typed);
        else this.moved.delete(name);
        this.reset.hidden = !this.moved.size;
        this.changed();
      });
    }
    field.addEventListener("change", () => field.reportValidity());
    return line;
  }
}

/** A browser's own number box drops a comma, and so reads 2,5 as 25. Here it marks decimals, unless as in 1,250. */
function numberIn(text) {
  const tidy = text.trim().replaceAll("−", "-");
  const plain = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(tidy) && !/^[-+]?[1-9]\d{0,2},\d{3}$/.test(tidy);
  return plain ? Number(tidy.replace(",", ".")) : NaN;
}

// Starts a live page, and keeps it up to date with the file and the sliders (server.py).

import { Sheet } from "./sheet.js";
import { Sliders } from "./sliders.js";

const POLL = 150; // milliseconds
const live = { sheet: new Sheet(), stamp: null, stale: false, busy: false };
live.sliders = new Sliders(document.getElementById("sliders"), refresh);

const ask = async (address) => (await fetch(address)).json();

function showMistake(text) {
  Object.assign(document.getElementById("mistake"), { textContent: text ?? "", hidden: !text });
}

function lostServer() {
  showMistake("There is no answer from linkwright view. See the terminal that it was started in.");
}

/** The markup is the server's own, in which a user's text is escaped. */
function fill(sections) {
  for (const [name, markup] of Object.entries(sections)) document.querySelector(`[data-part=${name}]`).innerHTML = markup;
}

/** One request at a time: whatever changes meanwhile is asked for once, afterwards. */
async function refresh() {
  live.stale = true;
  if (live.busy) return;
  live.busy = true;
  while (live.stale) {
    live.stale = false;
    const answer = await ask(`content?${new URLSearchParams(live.sliders.moved)}`).catch(lostServer);
    if (!answer) break;
    showMistake(answer.mistake);
    if (answer.sliders) live.sliders.load(answer.sliders);
    if (answer.mistake) continue;
    document.title = document.querySelector("h1").textContent = answer.title;
    document.getElementById("facts").textContent = answer.facts;
    fill(answer.sections);
    live.sheet.load(answer.data);
  }
  live.busy = false;
}

async function watchFile() {
  const stamp = await ask("stamp").catch(lostServer);
  if (stamp && stamp !== live.stamp) refresh();
  live.stamp = stamp;
  setTimeout(watchFile, stamp ? POLL : 2000);
}

watchFile();

// Starts a report that is a file.

import { Sheet } from "./sheet.js";

new Sheet().load(JSON.parse(document.getElementById("data").textContent));

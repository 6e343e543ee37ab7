// Shows the view that the address names, so that a reload or a second tab shows the same.

import { complain } from "./api.js";
import { boardView } from "./board.js";
import { byId, fill, h } from "./dom.js";
import { fileView } from "./file.js";
import { libraryView } from "./library.js";
import { playView } from "./play.js";
import { replayView } from "./replay.js";
import { setupView } from "./setup.js";

/** @type {Map<string, View>} */
const VIEWS = new Map([
  ["#/play", playView],
  ["#/replay", replayView],
  ["#/matches", libraryView],
  ["#/file", fileView],
  ["#/board", boardView],
]);

let current = new AbortController();

async function show() {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  const [path, query] = location.hash.split("?");
  const root = byId("view");
  byId("error").hidden = true;
  document.querySelector("dialog")?.close();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === (path || "#/") ? "page" : null;
  }
  fill(root);
  try {
    await (VIEWS.get(path) ?? setupView)(root, new URLSearchParams(query), signal);
  } catch (error) {
    if (signal.aborted || !(error instanceof Error)) return;
    const back = h("a.btn", { href: "#/matches" }, "Your matches");
    const fault = h("p.fault", { role: "alert" }, error.message);
    fill(
      root,
      h(
        "div.page",
        {},
        h("section.box", {}, h("h1", {}, "That cannot be shown"), fault, h("div.row", {}, back)),
      ),
    );
  }
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", (event) => {
  event.preventDefault();
  complain(event.reason);
});
show();

// The lists: the player's matches, and the files of records.

import { call } from "./api.js";
import { button, confirmed, fill, h, inputOf } from "./dom.js";
import { download, link, playLink, replayLink } from "./links.js";
import { plain, seatName } from "./words.js";

/** @param {Summary} match */
function outcome(match) {
  if (!match.over) return `In round ${match.round}`;
  return `${match.winners.map((seat) => seatName(match.names[seat])).join(" and ")} won`;
}

/** @param {Summary} match @param {string} label @param {Child} actions */
export function row(match, label, actions) {
  if (match.fault)
    return h("li", {}, h("div", {}, h("b", {}, label), h("p.fault", {}, match.fault)));
  const won = match.winners.some((seat) => match.players[seat] === "you");
  const scores = match.names.map((name, seat) =>
    h("span", {}, `${seatName(name)}: `, h("b", {}, plain(match.scores[seat]))),
  );
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h(
        "div.row",
        {},
        h("b", {}, match.title),
        h(`span.note.${won ? "gold" : ""}`, {}, outcome(match)),
        h("span.quiet", {}, label),
      ),
      h(
        "div.row.quiet",
        {},
        scores,
        match.marks.length > 0 && h("i", {}, `Marked: ${match.marks.join(", ")}`),
      ),
    ),
    h("div.row", {}, actions),
  );
}

/** @param {number} seconds */
const when = (seconds) =>
  new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** @param {OpenedFile} about @param {() => unknown} removed */
function openedFile({ file, name, copy, time, size }, removed) {
  async function remove() {
    const words = copy
      ? "This deletes the table's copy. The file that you chose stays where it is."
      : "It leaves this list until the table is started again. The file itself is not touched.";
    if (!(await confirmed(`Remove ${name}?`, h("p", {}, words), "Remove"))) return;
    await call("remove", { file });
    await removed();
  }
  const kilobytes = Math.ceil(size / 1024).toLocaleString("en");
  const facts = `${kilobytes} kB, ${copy ? "copied" : "last changed"} ${when(time)}`;
  return h(
    "li",
    {},
    h("div", {}, h("b", {}, name), h("p.quiet", {}, facts)),
    h(
      "div.row",
      {},
      h("a.btn", { href: link("file", { file }) }, "Open"),
      button("Remove", remove),
    ),
  );
}

/** @param {OwnMatch} about */
export function ownMatch(about) {
  const { match, over } = about;
  return row(about, about.fault ? match : when(about.time), [
    h(`a.btn.${over ? "" : "primary"}`, { href: playLink(match) }, over ? "Result" : "Resume"),
    h("a.btn", { href: replayLink({ match }) }, "Replay"),
    button("Download", () => download(match, over)),
  ]);
}

/** @type {View} */
export async function libraryView(root, query, signal) {
  /** @type {Library} */
  const { matches, files, upload_limit: limit } = await call("library", {}, signal);
  const most = `${limit / 2 ** 20} MB`;

  /** @param {Event} event */
  async function upload(event) {
    const [chosen] = inputOf(event).files ?? [];
    if (!chosen) return;
    if (chosen.size > limit)
      throw new Error(`${chosen.name} is over ${most}: open it with paynme table --open FILE.`);
    const bytes = new Blob([await chosen.arrayBuffer()]);
    const { file } = await call(
      `upload?${new URLSearchParams({ name: chosen.name })}`,
      bytes,
      signal,
    );
    location.hash = link("file", { file });
  }

  const opened = files.map((file) => openedFile(file, () => libraryView(root, query, signal)));
  const none = h("p.quiet", {}, "None yet. Every match is saved here, move by move.");
  fill(
    root,
    h(
      "div.page",
      {},
      h(
        "section.box",
        {},
        h("h1", {}, "Your matches"),
        matches.length ? h("ul.matches", {}, matches.map(ownMatch)) : none,
      ),
      h(
        "section.box",
        {},
        h("h2", {}, "Files of records"),
        h("ul.matches", {}, opened),
        h(
          "label.field",
          {},
          h("span", {}, `Open a file of up to ${most}`),
          h("input", { type: "file", onchange: upload }),
        ),
        h(
          "p.quiet",
          {},
          "A copy is kept with your matches. For a larger file, start ",
          h("code", {}, "paynme table --open FILE"),
          ".",
        ),
      ),
    ),
  );
}

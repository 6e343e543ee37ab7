// The lists: the player's matches, the files of records, and the matches in one file.

import { call } from "./api.js";
import { button, fill, h, inputOf } from "./dom.js";
import { download, link, playLink, replayLink } from "./links.js";
import { counted, plain, seatName } from "./words.js";

/** @param {Summary} match */
function outcome(match) {
  if (!match.over) return `In round ${match.round}`;
  return `${match.winners.map((seat) => seatName(match.players[seat])).join(" and ")} won`;
}

/** @param {Summary} match @param {string} label @param {Child} actions */
function row(match, label, actions) {
  if (match.fault)
    return h("li", {}, h("div", {}, h("b", {}, label), h("p.fault", {}, match.fault)));
  const won = match.winners.some((seat) => match.players[seat] === "you");
  const scores = match.players.map((name, seat) =>
    h("span", {}, `${seatName(name)} `, h("b", {}, plain(match.scores[seat]))),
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
        match.marks.map((kind) => h("span.note", {}, kind)),
      ),
    ),
    h("div.row", {}, actions),
  );
}

/** @param {OwnMatch} about */
export function ownMatch(about) {
  const { match, over } = about;
  const time = new Date(1000 * about.time).toLocaleString([], {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return row(about, about.fault ? match : time, [
    h(`a.btn.${over ? "" : "primary"}`, { href: playLink(match) }, over ? "Result" : "Resume"),
    h("a.btn", { href: replayLink({ match }) }, "Replay"),
    button("Download", () => download(match, over)),
  ]);
}

/** @type {View} */
export async function libraryView(root, _query, signal) {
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

  const opened = files.map(({ file, name }) =>
    h("li", {}, h("b", {}, name), h("a.btn", { href: link("file", { file }) }, "Open")),
  );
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

/** @type {View} */
export async function fileView(root, query, signal) {
  const [file, start] = [query.get("file") ?? "", Number(query.get("start") ?? 0)];
  /** @type {Page} */
  const { name, count, page_size: size, matches } = await call("page", { file, start }, signal);
  const rows = matches.map((match, at) => {
    const href = replayLink({ file, index: start + at });
    return row(
      match,
      `Match ${(start + at + 1).toLocaleString("en")}`,
      h("a.btn", { href }, "Replay"),
    );
  });
  /** @param {number} index */
  const from = (index) =>
    link("file", { file, start: Math.max(0, Math.min(count - 1, Math.floor(index))) });
  const onchange = (/** @type {Event} */ event) =>
    location.assign(from(Number(inputOf(event).value) - 1));
  const pages = h(
    "div.row",
    {},
    h(
      "label.field.inline",
      {},
      h("span", {}, "Go to match"),
      h("input", { type: "number", min: 1, max: count, value: start + 1, onchange }),
    ),
    start > 0 && h("a.btn", { href: from(start - size) }, "Earlier"),
    start + size < count && h("a.btn", { href: from(start + size) }, "Later"),
  );
  const title = [h("h1", {}, name), h("p.quiet", {}, counted(count, "match", "matches"))];
  fill(
    root,
    h(
      "div.page",
      {},
      h("section.box", {}, title, count > size && pages, h("ul.matches", {}, rows)),
    ),
  );
}

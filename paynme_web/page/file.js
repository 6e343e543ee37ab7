// The matches in one file, sorted and filtered. The address keeps the choices.

import { call, complain } from "./api.js";
import { fill, h, inputOf, select } from "./dom.js";
import { row } from "./library.js";
import { link, replayLink } from "./links.js";
import { counted, seatName } from "./words.js";

/** @type {[string, string][]} */
const ORDERS = [
  ["file", "As in the file"],
  ["swing", "Biggest swing"],
  ["widest", "Widest margin"],
  ["closest", "Closest margin"],
  ["winner", "Winner"],
  ["agents", "Players"],
];
const TERMS = `The margin is the lead over the runner-up, in points. The swing is the most that one
  round changed a player's chance of winning the match.`;

/** @param {string | null} text */
const whole = (text) => Math.max(0, Math.min(2 ** 31, Math.ceil(Number(text)) || 0));

/** @param {string} label @param {number | false} value @param {(value: number) => unknown} change */
function numberField(label, value, change) {
  const onchange = (/** @type {Event} */ event) => change(whole(inputOf(event).value));
  const input = h("input", { type: "number", min: 0, "data-key": label, value, onchange });
  return h("label.field", {}, h("span", {}, label), input);
}

/** @type {View} */
export async function fileView(root, query, signal) {
  const file = query.get("file") ?? "";
  let asked = {
    file,
    start: whole(query.get("start")),
    order: query.get("order") ?? "file",
    winner: query.get("winner") ?? undefined,
    agent: query.get("agent") ?? undefined,
    margin: whole(query.get("margin")),
    swing: whole(query.get("swing")),
  };
  const [choices, status, list] = [h("div.grid"), h("div.row"), h("ul.matches")];
  /** @type {Page} */
  let page = await call("page", asked, signal);

  /** Shows what has been read, and asks on until that is the whole file. @param {Page} [first] */
  async function follow(first) {
    const own = asked;
    for (let next = first; own === asked; next = undefined) {
      /** @type {Page} */
      const found = next ?? (await call("page", own, signal));
      if (own !== asked) return;
      const before = page;
      page = found;
      if (next || page.agents.length !== before.agents.length) drawChoices();
      drawStatus();
      if (next || JSON.stringify(page.matches) !== JSON.stringify(before.matches)) drawList();
      if (page.read === page.count) return;
    }
  }

  /** @param {Partial<typeof asked>} changes */
  function choose(changes) {
    asked = { ...asked, start: 0, ...changes };
    history.replaceState(null, "", link("file", asked));
    return follow();
  }

  function drawChoices() {
    /** @type {[string, string][]} */
    const names = page.agents.map((name) => [name, seatName(name)]);
    /** @param {string} label @param {"winner" | "agent"} key */
    const who = (label, key) =>
      select(label, [["", "Anyone"], ...names], asked[key] ?? "", (name) =>
        choose({ [key]: name || undefined }),
      );
    fill(
      choices,
      select("Sort by", ORDERS, asked.order, (order) => choose({ order })),
      who("Won by", "winner"),
      who("Played by", "agent"),
      numberField("Least margin", asked.margin || false, (margin) => choose({ margin })),
      numberField("Least swing, %", asked.swing || false, (swing) => choose({ swing })),
      page.count > page.page_size &&
        numberField("List from number", false, (from) =>
          choose({ start: Math.max(0, Math.min(page.found, from) - 1) }),
        ),
    );
  }

  function drawStatus() {
    const { count, read, found, page_size: size } = page;
    const all = counted(count, "match", "matches");
    const listed = [asked.start + 1, Math.min(found, asked.start + size)];
    /** @param {string} label @param {number} start */
    const turn = (label, start) => h("a.btn", { href: link("file", { ...asked, start }) }, label);
    fill(
      status,
      h("b", { role: "status" }, found < count ? `${found.toLocaleString("en")} of ${all}` : all),
      found > size && h("span.quiet", {}, `Listed: ${listed.join(" to ")}`),
      asked.start > 0 && turn("Previous page", Math.max(0, asked.start - size)),
      asked.start + size < found && turn("Next page", asked.start + size),
      read < count && h("span.quiet.reading", {}, `${read.toLocaleString("en")} read so far…`),
    );
  }

  function drawList() {
    const rows = page.matches.map((match) =>
      row(match, `Match ${(match.index + 1).toLocaleString("en")}`, [
        h("span.quiet", {}, `Margin ${match.margin}, swing ${match.swing}%`),
        h("a.btn", { href: replayLink({ file, index: match.index }) }, "Replay"),
      ]),
    );
    fill(list, rows);
  }

  const box = [h("h1", {}, page.name), choices, h("p.quiet", {}, TERMS), status, list];
  fill(root, h("div.page", {}, h("section.box", {}, box)));
  follow(page).catch(complain);
}

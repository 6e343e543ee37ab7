// The first page: choose a table, or go on with a match.

import { call, newMatchName } from "./api.js";
import { card } from "./cards.js";
import { chooser } from "./chooser.js";
import { button, fill, h, select } from "./dom.js";
import { ownMatch } from "./library.js";
import { playLink } from "./links.js";
import { rulesText } from "./panels.js";
import { remember, settings } from "./settings.js";

const USUAL = "expert";
const RECENT = 1;
/** @type {Record<string, string>} */
const AGENTS = {
  champion: "a trained network",
  expert: "counts cards",
  search: "looks ahead",
  greedy: "easy",
  random: "plays anything",
};

/** @param {string} label @param {string[]} agents @param {string} chosen @param {(name: string) => unknown} choose */
export function agentSelect(label, agents, chosen, choose) {
  /** @type {[string, string][]} */
  const choices = agents.map((name) => [
    name,
    Object.hasOwn(AGENTS, name) ? `${name} (${AGENTS[name]})` : name,
  ]);
  return select(label, choices, chosen, choose);
}

/** Rules that the command named come before it. @param {Game[]} games */
const lastChoice = (games) => (games[0].game.startsWith("file:") ? null : settings.choice);

/** @type {View} */
export async function setupView(root, _query, signal) {
  const match = newMatchName();
  const [seats, rules, recent] = [h("div.grid.opponents"), h("div"), h("div")];
  /** @type {string[]} */
  let opponents = [];
  const deal = button("Deal", start, { class: "primary large", disabled: true });
  const table = await chooser(signal, lastChoice, (choice, about) => {
    deal.toggleAttribute("disabled", !about);
    if (!about) return;
    remember({ choice });
    opponents = Array.from({ length: choice.players - 1 }, (_, at) => {
      const wanted = opponents[at] ?? settings.opponents[at] ?? opponents[0];
      return about.agents.includes(wanted) ? wanted : USUAL;
    });
    const selects = opponents.map((name, at) =>
      agentSelect(`Opponent ${at + 1}`, about.agents, name, (chosen) =>
        opponents.splice(at, 1, chosen),
      ),
    );
    fill(seats, selects);
    fill(rules, rulesText(about.lesson));
  });

  async function start() {
    remember({ opponents });
    await call("start", { match, choice: table.choice(), opponents }, signal);
    location.hash = playLink(match);
  }

  const fan = h(
    "div.flourish",
    { "aria-hidden": "true" },
    ["10H", "JH", "QH", "JK", "AS"].map((name) => card(name, ["JK"])),
  );
  const welcome = h(
    "div",
    {},
    h("h1", {}, "Take a seat"),
    h("p", {}, "Rummy games against strong agents, with a coach at your elbow."),
  );
  fill(
    root,
    h(
      "div.page",
      {},
      h("div.hero", {}, welcome, fan),
      recent,
      h(
        "div.two",
        {},
        h("section.box", {}, h("h2", {}, "New match"), table.form, seats, deal),
        h("section.box", {}, h("h2", {}, "How it is played"), rules),
      ),
    ),
  );
  /** @type {Library} */
  const { matches } = await call("library", {}, signal);
  const unfinished = matches.filter((each) => !each.fault && !each.over).slice(0, RECENT);
  if (unfinished.length)
    fill(
      recent,
      h("ul.matches.box", { "aria-label": "Unfinished matches" }, unfinished.map(ownMatch)),
    );
}

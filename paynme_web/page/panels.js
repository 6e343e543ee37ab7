// What lies beside the table: tabs, the score sheet, the round's moves and the rules.

import { card, groups, rich } from "./cards.js";
import { fill, h } from "./dom.js";
import { mover, plain, seatName } from "./words.js";

/** Only the open tab is drawn. @param {Record<string, () => Child>} tabs */
export function sidePanel(tabs) {
  let [open] = Object.keys(tabs);
  const body = h("div.tab-body", { tabindex: 0 });
  const buttons = Object.keys(tabs).map((tab) =>
    h("button", { type: "button", onclick: () => show(tab) }, tab),
  );
  /** @param {string} name */
  function show(name = open) {
    if (name !== open) body.scrollTop = 0;
    open = name;
    for (const each of buttons) each.ariaPressed = String(each.textContent === open);
    fill(body, tabs[open]());
  }
  const back = h("button.narrow-only", { type: "button", onclick: leave }, "↑ Table");
  const element = h("aside.side", {}, h("div.tabs", {}, buttons, back), body);
  function leave() {
    element.previousElementSibling?.scrollIntoView({ block: "nearest" });
  }
  /** On a phone the panel is under the table. @param {string} name */
  function visit(name) {
    show(name);
    body.scrollTop = 0;
    element.scrollIntoView({ block: "nearest" });
  }
  return { element, show, visit, leave };
}

/** @param {Scene} scene @param {SheetRow[]} sheet @param {Mark[]} marks */
export function scoreSheet(scene, sheet, marks) {
  const names = scene.seats.map((seat) =>
    h("th", { scope: "col" }, h("span", {}, seatName(seat.name))),
  );
  const rows = sheet.map((row) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, row.round),
      row.scores.map((score, seat) =>
        h(`td.${seat === row.went_out ? "out" : ""}`, {}, plain(score)),
      ),
    ),
  );
  const totals = scene.seats.map((seat) => h("td", {}, plain(seat.total)));
  const kinds = [...new Set(marks.map((mark) => mark.kind))];
  const marked = kinds.map(
    (kind) => `${kind} (${marks.filter((mark) => mark.kind === kind).length})`,
  );
  return [
    h(
      `table.sheet.${names.length > 3 ? "wide" : ""}`,
      { "aria-label": "Score sheet" },
      h("thead", {}, h("tr", {}, h("th", { scope: "col" }, "Round"), names)),
      h("tbody", {}, rows),
      h("tfoot", {}, h("tr", {}, h("th", { scope: "row" }, "Total"), totals)),
    ),
    h(
      "p.quiet",
      {},
      `The ${scene.penalties ? "lowest" : "highest"} total wins. A dot marks who ended the round.`,
    ),
    marked.length > 0 && h("p.quiet", {}, `Marked in the record: ${marked.join(", ")}.`),
  ];
}

/** @param {Scene} scene @param {Told} told */
export const sentence = (scene, told) =>
  h("span", {}, h("b", {}, mover(scene, told)), " ", rich(told.text));

/** The pile, and the round's moves with the newest first. @param {Scene} scene @param {Told[]} log */
export function history(scene, log) {
  return [
    h("h3", {}, "The pile, from the top"),
    h(
      "div.spread",
      {},
      scene.pile.map((name) => card(name, scene.wild, true)),
    ),
    h("h3", {}, "This round, the newest first"),
    log.length
      ? h("ol.log", {}, log.map((told) => h("li", {}, sentence(scene, told))).reverse())
      : h("p.quiet", {}, "Nobody has moved yet."),
  ];
}

/** The rules in force, in the server's words. @param {Lesson} lesson */
export function rulesText({ paragraphs, example }) {
  const [first, ...rest] = paragraphs.map((paragraph) => {
    const [, lead = "", text] = paragraph.match(/^([\w ]{1,16}:)?(.*)$/s) ?? [];
    const parts = text.split("`").map((part, at) => (at % 2 ? h("i", {}, rich(part)) : rich(part)));
    return h("p", {}, lead && h("b", {}, lead), parts);
  });
  const words = `Draw a card and discard one each turn, to bring your hand into melds. Here the cards
    in no meld cost ${example.deadwood}: that is the hand's deadwood.`;
  const figure = h("figure", {}, groups(example.groups, example.wild), h("figcaption", {}, words));
  return h("div.rules", {}, first, figure, rest);
}

const HELP = {
  Aim: `Bring your cards into melds: sets of one rank, and runs in one suit. What the other cards
    cost is your deadwood. Rules has the rules of this match.`,
  Draw: "Click or tap the stock, which lies face down, or the pile, which lies face up.",
  Discard: `Pick a card, and then press its button or the pile. With a mouse you can drag it onto
    the pile.`,
  Meld: `Your hand is grouped for you. In a game that melds or lays off during play, each such move
    has a button. Pick cards to see only their moves.`,
  "Go out": `A gold button appears when you can go out, knock or say pay me. Then every hand is
    shown, with how its score is made up.`,
  "The table": `The number beside a name is that player's total. A gold card with a star is wild. A
    card that an opponent took from the pile stays face up. Drag cards sideways to keep your own
    order. On a small screen, scroll the table to see the far seats.`,
  "Hint and Undo": `Hint has the champion, a trained network, rank your moves. Undo takes back your
    last one, and is marked in the record. Every move is saved, so you can leave and resume
    from Matches.`,
};

const KEYS = [
  ["S, P", "Draw from the stock; take from the pile"],
  ["X", "Pass"],
  ["← →", "Pick a card; with Shift, move it"],
  ["D", "Discard the picked card"],
  ["G", "Go out or knock"],
  ["N", "Next round, or an agent's next move"],
  ["H, U, ?", "Hint; undo; this help"],
  ["Tab, Enter", "Reach and press anything else"],
];

export const helpText = () => [
  Object.entries(HELP).map(([lead, text]) => h("p", {}, h("b", {}, `${lead}: `), text)),
  h("h3", {}, "Keys"),
  h(
    "dl.keys",
    {},
    KEYS.map(([key, use]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, use)]),
  ),
];

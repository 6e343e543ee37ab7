// Cards on the table, and cards in a line of text.

import { h } from "./dom.js";
import { face, JOKER, rankOf, suitOf, suitSign } from "./faces.js";
import { withDrawsSaid } from "./words.js";

export const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", JOKER];
export const SUITS = ["S", "H", "C", "D", "star"];

/** @type {Record<string, string>} */
const WORDS = {
  ...{ A: "ace", J: "jack", Q: "queen", K: "king" },
  ...{ S: "spades", H: "hearts", D: "diamonds", C: "clubs" },
};
const IN_TEXT = /(\b(?:(?:10|[2-9AJQK])[SHDC]|JK)\b\*?)/;
const MELD_IN_TEXT = /(\[[^\]]*\])/;

/** @param {string} name */
export function spoken(name, wild = false) {
  if (!name) return "a hidden card";
  const rank = WORDS[rankOf(name)] ?? rankOf(name);
  return (name === JOKER ? "joker" : `${rank} of ${WORDS[suitOf(name)]}`) + (wild ? ", wild" : "");
}

/** @param {string} name @param {string[]} wilds */
export function card(name, wilds = [], small = false) {
  const wild = wilds.includes(name);
  const kind = name ? `suit-${suitOf(name)}` : "back";
  return h(
    `span.card.${kind}.${wild ? "wild" : ""}.${small ? "small" : ""}`,
    { role: "img", "aria-label": spoken(name, wild), "data-card": name || false },
    name && face(name, small),
    wild && h("span.wild-mark", {}, suitSign("star")),
  );
}

/** @param {Group} group */
export const isMeld = (group) => group.kind === "set" || group.kind === "run";

/** @param {Group} group */
export const caption = (group) =>
  (isMeld(group) || group.kind === "laid off") && h("span.caption", {}, group.kind);

/** Cards that lie together. @param {Group[]} all @param {string[]} wilds */
export function groups(all, wilds, small = true) {
  const drawn = all.map((group) =>
    h(
      `div.group.${isMeld(group) ? "meld" : group.kind.replace(" ", "-")}`,
      { role: "group", "aria-label": group.kind },
      h(
        "div.fan",
        {},
        group.cards.map((name) => card(name, wilds, small)),
      ),
      caption(group),
    ),
  );
  return h("div.groups", {}, drawn);
}

/** @param {string} text */
export const cardsIn = (text) =>
  text.split(IN_TEXT).flatMap((part, at) => (at % 2 ? [part.replace("*", "")] : []));

/** The server's text as a player says it, with each meld kept on one line. @param {string} text */
export function rich(text) {
  const parts = withDrawsSaid(text)
    .split(MELD_IN_TEXT)
    .map((part, at) => (at % 2 ? h("span.together", {}, withChips(part)) : withChips(part)));
  return h("span", {}, parts);
}

/** Each card's name becomes its rank and its suit's sign. @param {string} text */
function withChips(text) {
  return text.split(IN_TEXT).map((part, at) => {
    if (at % 2 === 0) return part;
    const name = part.replace("*", "");
    const wild = name !== part;
    const about = { role: "img", "aria-label": spoken(name, wild) };
    const kind = `span.chip.suit-${suitOf(name)}.${wild ? "wild" : ""}`;
    return h(kind, about, rankOf(name), suitSign(suitOf(name)));
  });
}

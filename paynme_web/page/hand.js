// The player's hand: its order, and the cards that are picked from it.

import { caption, card, isMeld, RANKS, SUITS, spoken } from "./cards.js";
import { h, keyOf } from "./dom.js";
import { rankOf, suitOf } from "./faces.js";
import { remember, settings } from "./settings.js";

/** @type {[string, string][]} */
export const ORDERS = [
  ["melds", "Best melds"],
  ["rank", "By rank"],
  ["suit", "By suit"],
  ["own", "My own"],
];
const DRAG_PIXELS = 10;

/** A held card is "7H/0", and a second copy of it "7H/1". @param {string} held */
export const nameOf = (held) => held.split("/")[0];

/** @param {string} held */
const rank = (held) => RANKS.indexOf(rankOf(nameOf(held)));
/** @param {string} held */
const suit = (held) => SUITS.indexOf(suitOf(nameOf(held)));
/** A card that is new goes last. @param {string} held */
const place = (held) => [...settings.ownOrder, held].indexOf(held);

/** @type {Record<string, (a: string, b: string) => number>} */
const COMPARE = {
  rank: (a, b) => rank(a) - rank(b) || suit(a) - suit(b),
  suit: (a, b) => suit(a) - suit(b) || rank(a) - rank(b),
  own: (a, b) => place(a) - place(b),
};

/** The server's melds, or one row in the chosen order. @param {Group[]} melded @returns {Group[]} */
export function ordered(melded) {
  /** @type {Record<string, number>} */
  const copies = {};
  const numbered = melded.map(({ kind, cards }) => ({
    kind,
    cards: cards.map((name) => {
      copies[name] = (copies[name] ?? -1) + 1;
      return `${name}/${copies[name]}`;
    }),
  }));
  const compare = COMPARE[settings.order];
  if (!compare) return numbered;
  const cards = numbered.flatMap((group) => group.cards).sort(compare);
  if (settings.order === "own") remember({ ownOrder: cards });
  return [{ kind: "loose", cards }];
}

/** Puts a card in another's place, and keeps that order. @param {string[]} row @param {string} held @param {string} other */
export function rearrange(row, held, other) {
  const ownOrder = row.filter((each) => each !== held);
  ownOrder.splice(row.indexOf(other), 0, held);
  remember({ order: "own", ownOrder });
}

/**
 * @param {Group[]} shown from `ordered`
 * @param {{wild: string[], picked: string[], advised: string[], drawn: string[]}} marks
 * @param {(held: string) => void} pick
 * @param {(held: string, onto: string) => void} drop with the key of what it was dragged onto
 */
export function hand(shown, marks, pick, drop) {
  /** @param {string} held */
  function holder(held) {
    const name = nameOf(held);
    const is = (/** @type {string[]} */ names) => names.includes(name) && held.endsWith("/0");
    const element = h(
      `button.holder.${is(marks.advised) ? "advised" : ""}.${is(marks.drawn) ? "drawn" : ""}`,
      {
        type: "button",
        "data-key": held,
        "aria-label": spoken(name, marks.wild.includes(name)),
        "aria-pressed": String(marks.picked.includes(held)),
        onclick: () => element.classList.contains("dragged") || pick(held),
      },
      card(name, marks.wild),
    );
    element.addEventListener("pointerdown", (down) =>
      drag(element, down, (onto) => drop(held, onto)),
    );
    return element;
  }
  const drawn = shown.map((group) =>
    h(
      `div.group.${isMeld(group) ? "meld" : ""}`,
      { role: "group", "aria-label": group.kind },
      h("div.fan", {}, group.cards.map(holder)),
      caption(group),
    ),
  );
  return h("div.groups", { role: "group", "aria-label": "Your hand" }, drawn);
}

/** @param {HTMLElement} element @param {PointerEvent} down @param {(onto: string) => void} drop */
function drag(element, down, drop) {
  if (down.button !== 0) return;
  const held = new AbortController();
  const until = { signal: held.signal };
  /** @param {PointerEvent} event */
  function follow(event) {
    const [x, y] = [event.clientX - down.clientX, event.clientY - down.clientY];
    if (Math.hypot(x, y) > DRAG_PIXELS) element.classList.add("dragged");
    if (element.classList.contains("dragged")) element.style.translate = `${x}px ${y}px`;
  }
  /** @param {PointerEvent} event */
  function release(event) {
    held.abort();
    if (!element.classList.contains("dragged")) return;
    const under = document.elementsFromPoint(event.clientX, event.clientY);
    const reach = down.pointerType === "mouse" ? "*" : ".holder"; // a swipe must play no card
    const keys = under.filter((each) => each !== element && each.matches(reach)).map(keyOf);
    drop(event.type === "pointerup" ? (keys.find(Boolean) ?? "") : "");
  }
  addEventListener("pointermove", follow, until);
  addEventListener("pointerup", release, until);
  addEventListener("pointercancel", release, until);
}

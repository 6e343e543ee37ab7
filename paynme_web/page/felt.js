// The table: seats round it, the stock and the pile, and a round's showdown.

import { card, groups, rich, spoken } from "./cards.js";
import { h, once } from "./dom.js";
import { counted, mover, plain, seatName } from "./words.js";

const PILE_SHOWN = 3;
const ROOMY_HAND = 7;

/** @typedef {{act: () => unknown, label: string, advised: boolean}} Target */

/** The round, the goal and the wild cards. @param {Scene} scene @param {string} title */
export function heading(scene, title) {
  return [
    h("h1", {}, title),
    h("span.fact", {}, scene.progress),
    scene.goal && h("span.fact", {}, scene.goal),
    scene.wild_words && h("span.fact.gold", {}, `★ Wild: ${scene.wild_words}`),
  ];
}

/** @param {Group[]} all */
const sizeOf = (all) => all.reduce((sum, group) => sum + group.cards.length, 0);

/** @param {Seat} seat @param {number} index */
function nameplate(seat, index) {
  const name = seatName(seat.name);
  const [, kind, number] = name.match(/^(.+?)( \d)?$/s) ?? []; // only the kind may be cut short
  const initial = [...name][0].toUpperCase();
  return h(
    "div.plate",
    {},
    h(`span.avatar.tint-${index}`, { "aria-hidden": "true" }, initial),
    h("span.name", { title: name }, h("span", {}, kind), number),
    h("span.total", { title: "Total" }, h("span.unseen", {}, "total "), plain(seat.total)),
  );
}

/** @param {Seat} seat */
const notes = (seat, bright = true) =>
  seat.notes.map((note) => h(`span.note.${bright && note !== "dealer" ? "gold" : ""}`, {}, note));

/** @param {Seat} seat */
function laid(seat) {
  const cards = seat.laid.flatMap((group) => group.cards);
  const words = `${counted(cards.length, "card")} melded`;
  return cards.length > 0 && h("span.note", { title: cards.join(" ") }, words);
}

/** @param {Seat} seat */
const deadwood = (seat) =>
  seat.deadwood !== null && h("span.note", {}, "deadwood ", h("b", {}, seat.deadwood));

/** @param {Scene} scene @param {number} index @param {Told[]} log */
function opponent(scene, index, log) {
  const seat = scene.seats[index];
  const last = log.findLastIndex((told) => told.seat === index);
  const before = log.findLastIndex((told, at) => at < last && told.seat !== index);
  const turn = log.slice(before + 1, last + 1).slice(-2);
  const held = sizeOf(seat.groups);
  const fresh = last === log.length - 1;
  return h(
    `div.seat.${seat.lit ? "lit" : ""}.${seat.deadwood === null ? "" : "open"}`,
    { role: "group", "aria-label": `${seat.name}, ${counted(held, "card")}`, "data-seat": index },
    nameplate(seat, index),
    h(
      "div.held",
      {},
      groups(seat.groups, scene.wild),
      seat.deadwood === null && h("span.count", {}, held),
    ),
    h("div.notes", {}, notes(seat), laid(seat), deadwood(seat)),
    h(
      `div.said.${fresh ? "fresh" : ""}`,
      {},
      turn.map((told) => rich(told.text)),
    ),
  );
}

/** @param {string} key @param {Child} cards @param {string} words @param {Target} [target] */
function heap(key, cards, words, target) {
  const attributes = {
    type: "button",
    "data-key": key,
    "aria-disabled": String(!target),
    "aria-label": target ? `${target.label}. ${words}` : words,
    onclick: target && once(target.act),
  };
  const kind = `button.heap.${key}.${target ? "open" : ""}.${target?.advised ? "advised" : ""}`;
  return h(
    kind,
    attributes,
    h("span.cards", {}, cards),
    h("span.caption", {}, words.split(",")[0]),
  );
}

/** @param {Scene} scene @param {{stock?: Target, pile?: Target}} targets */
function centre(scene, targets) {
  const shown = scene.pile.slice(0, PILE_SHOWN).reverse();
  const top = scene.pile.length ? `, ${spoken(scene.pile[0])} on top` : "";
  const pile = shown.map((name) => card(name, scene.wild));
  return h(
    "div.centre",
    {},
    h(
      "div.heaps",
      {},
      heap("stock", scene.stock > 0 && card(""), `Stock ${scene.stock}`, targets.stock),
      heap("pile", pile, `Pile ${scene.pile.length}${top}`, targets.pile),
    ),
    scene.table.length > 0 && h("div.melds", {}, groups(scene.table, scene.wild)),
  );
}

/**
 * The seats go clockwise from the viewer: up the left, along the top and down the right.
 * @param {Scene} scene
 * @param {Told[]} log the round so far
 * @param {{hand?: Child, stock?: Target, pile?: Target}} own what the player can touch
 */
export function felt(scene, log, own = {}) {
  const count = scene.seats.length;
  const others = scene.seats
    .slice(1)
    .map((_, at) => opponent(scene, (scene.near + at + 1) % count, log));
  const side = count > 6 ? 2 : count > 2 ? 1 : 0;
  const dealt = Math.min(...scene.seats.map((seat) => sizeOf([...seat.groups, ...seat.laid])));
  const near = scene.seats[scene.near];
  return h(
    `div.felt.seats-${count}.${count > 4 ? "crowded" : ""}`,
    {},
    h(
      "div.ring",
      {},
      h("div.side-left", {}, others.slice(0, side)),
      h("div.side-top", {}, others.slice(side, others.length - side)),
      h("div.side-right", {}, others.slice(others.length - side)),
      centre(scene, own),
    ),
    h(
      `div.near.${near.lit ? "lit" : ""}`,
      { "data-seat": scene.near },
      h(
        `div.hand.${dealt > ROOMY_HAND ? "full" : ""}`,
        {},
        own.hand ?? groups(near.groups, scene.wild, false),
      ),
      h(
        "div.row.centred",
        {},
        nameplate(near, scene.near),
        notes(near),
        laid(near),
        deadwood(near),
      ),
    ),
  );
}

/** How a score is made up, as a sum. @param {Seat} seat */
function sum({ parts, score }) {
  const terms = parts.map(([words, points], at) => {
    const figure = at ? `${points < 0 ? "−" : "+"} ${Math.abs(points)}` : plain(points);
    return [h("span.term", {}, h("b", {}, figure), " ", rich(words)), " "];
  });
  const total = parts.length > 1 && h("b.term", {}, `= ${plain(score ?? 0)}`);
  return parts.length > 0 && h("p.sum", {}, terms, total);
}

/** Whether the table has a meld that no seat's own cards show, as after a lay-off. @param {Scene} scene */
function tableTellsMore({ seats, table }) {
  const key = (/** @type {Group} */ group) => group.cards.toSorted().join();
  const shown = seats.flatMap((seat) => [...seat.groups, ...seat.laid]).map(key);
  return table.some((meld) => !shown.includes(key(meld)));
}

/** Every hand as it was scored. @param {Scene} scene @param {Told[]} log @param {string} [verdict] */
export function showdown(scene, log, verdict) {
  const last = log.at(-1);
  const rows = scene.seats.map((seat, index) =>
    h(
      `div.result.${seat.lit ? "lit" : ""}`,
      {},
      h(
        "div.who",
        {},
        nameplate(seat, index),
        h("div.notes", {}, !seat.parts.length && notes(seat, seat.lit)),
      ),
      h(
        "div.shown",
        {},
        groups(seat.groups, scene.wild),
        seat.laid.length > 0 &&
          h("div.laid", {}, h("span.note", {}, "melded"), groups(seat.laid, scene.wild)),
        sum(seat),
      ),
      h(
        "div.score",
        {},
        h("b", {}, plain(seat.score ?? 0)),
        scene.penalties ? "penalty" : "points",
      ),
    ),
  );
  return h(
    `section.felt.showdown.${scene.seats.length > 4 ? "crowded" : ""}`,
    { "aria-label": "Showdown" },
    h("h2", {}, verdict ?? scene.status),
    verdict && h("p", {}, scene.status),
    last && h("p", {}, `${mover(scene, last)} `, rich(last.text)),
    h("div.results", {}, rows),
    tableTellsMore(scene) &&
      h("div.melds", {}, h("span.note", {}, "on the table"), groups(scene.table, scene.wild)),
  );
}

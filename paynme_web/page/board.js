// The analysis board: a position from a real table, picked card by card, and its hint.

import { card, groups, RANKS, SUITS, spoken } from "./cards.js";
import { chooser } from "./chooser.js";
import { button, checkbox, fill, h, helped, select, textField } from "./dom.js";
import { JOKER } from "./faces.js";
import { hintList, sharpen } from "./hint.js";
import { remember, settings } from "./settings.js";
import { capital } from "./words.js";

/**
 * A place for cards, and the field of the position that it fills. `at` is its place if the field is
 * a list, `single` holds one card, and `again` names cards that lie in another place too.
 * @typedef {{field: string, label: string, at?: number, single?: boolean, again?: boolean}} Zone
 */

const ABOVE_THE_DECK = 3; // places: the hand and the pile

/** @type {Record<string, string>} by the field of the position */
const HELP = {
  hand: "Pick every card that you hold. If you have drawn, pick that card too.",
  face_up: "Pick the face-up card. If you have just taken it, pick the one that shows now.",
  gone: "Pick the rest of the pile, from the bottom up. If you cannot, type the size of the stock.",
  taken: "Pick what this opponent took from the pile and still holds.",
  thrown: "Pick this opponent's discards that are still in the pile.",
  table: "Pick the cards of one meld on the table, whoever put them there.",
  mine: "Pick those cards of the melds above that you put on the table.",
  took: "If you took the face-up card in this turn, pick it here as well as in your hand.",
  round: "Its number in the match.",
  moment: "If the cards fit more than one, the coach asks.",
  stock: "Needed if you cannot name the whole pile. Otherwise every unnamed card may be drawn.",
  turns: "In this round, if more than the pile and the stock show.",
  takes: "By both players in this round, but for the first card.",
  knock_limit: "In Oklahoma: the first face-up card's value, or 0 for an ace.",
  declarer: "Then this is your last turn.",
  melded: "Most tables allow one meld in a turn.",
  totals: "Before this round.",
  sizes: "How many are still in that hand.",
};

/** It does not change with the seats, as a label does. @param {{field: string, at?: number}} of */
const keyOf = ({ field, at }) => (at === undefined ? field : `${field} ${at}`);

/** @type {View} */
export async function boardView(root, _query, signal) {
  const board = new Board(signal);
  const { form } = await chooser(
    signal,
    () => settings.board.choice,
    (choice, about) => board.setRules(choice, about),
  );
  const words =
    "Set up your turn at a real table. Choose a place, then pick its cards from the deck. " +
    "Click a card in its place to take it away.";
  const actions = [
    button("Get the hint", () => board.analyse(), { class: "primary large" }),
    button("Clear", () => board.clear()),
  ];
  fill(
    root,
    h(
      "div.page.two.board",
      {},
      h("section.box", {}, h("h1", {}, "Analysis board"), h("p.quiet", {}, words), form),
      h(
        "section.box",
        {},
        board.mainPlaces,
        h("div", {}, h("div.deck", {}, board.guide, board.picker), board.morePlaces),
        board.facts,
        h("div.in-reach", {}, actions),
      ),
      h("section.box", {}, h("h2", {}, "The coach"), board.answer),
    ),
  );
}

class Board {
  mainPlaces = h("div.zones.main");
  morePlaces = h("div.zones");
  guide = h("p.quiet", { "aria-live": "polite" });
  picker = h("div.picker", { role: "group", "aria-label": "The deck" });
  facts = h("div.grid");
  answer = h("div.answer");
  active = "hand";
  /** By the key of a zone, and of a field. What the rules have no place for is kept, but not sent. */
  cards = settings.board.cards;
  typed = settings.board.typed;
  /** @type {{choice: Choice, about: About} | null} */
  rules = null;
  asking = new AbortController();

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.signal = signal;
  }

  /** @param {Choice} choice @param {About | null} about */
  setRules(choice, about) {
    this.rules = about && { choice, about };
    this.drawFacts();
    this.changed();
  }

  clear() {
    [this.cards, this.typed, this.active] = [{}, {}, "hand"];
    this.drawFacts();
    this.changed();
  }

  get opponents() {
    const count = (this.rules?.choice.players ?? 1) - 1;
    return Array.from({ length: count }, (_, at) =>
      count > 1 ? `Opponent ${at + 1}` : "Opponent",
    );
  }

  /** @param {string} field */
  has(field) {
    return this.rules?.about.fields.includes(field) ?? false;
  }

  /** @returns {Zone[]} */
  get zones() {
    const used = Object.keys(this.cards).filter(
      (key) => key.startsWith("table ") && this.cards[key].length,
    );
    const melds = Math.max(-1, ...used.map((key) => Number(key.split(" ")[1]))) + 2;
    return [
      { field: "hand", label: "Your hand" },
      { field: "face_up", label: "Top of the pile", single: true },
      { field: "gone", label: "Under it, oldest first" },
      ...this.opponents.flatMap((name, at) => [
        { field: "taken", label: `${name} took`, at },
        { field: "thrown", label: `${name} discarded`, at, again: true },
      ]),
      ...Array.from({ length: melds }, (_, at) => ({
        field: "table",
        label: `Meld ${at + 1}`,
        at,
      })),
      { field: "mine", label: "Your cards in the melds", again: true },
      { field: "took", label: "You just took from the pile", single: true, again: true },
    ].filter((zone) => this.has(zone.field));
  }

  /** @param {Zone} zone */
  held(zone) {
    return this.cards[keyOf(zone)] ?? [];
  }

  /** @param {Zone} zone @param {string[]} cards */
  put(zone, cards) {
    this.active = keyOf(zone);
    this.cards[this.active] = cards;
    this.changed();
  }

  changed() {
    const choice = this.rules?.choice ?? settings.board.choice;
    remember({ board: { choice, cards: this.cards, typed: this.typed } });
    this.asking.abort();
    fill(
      this.answer,
      h("p.quiet", {}, "The hint needs your hand and the top of the pile. The rest sharpens it."),
    );
    this.draw();
  }

  draw() {
    const { zones } = this;
    const active = zones.find((zone) => keyOf(zone) === this.active) ?? zones[0];
    const places = zones.map((zone) => this.place(zone, zone === active));
    fill(this.mainPlaces, places.slice(0, ABOVE_THE_DECK));
    fill(this.morePlaces, places.slice(ABOVE_THE_DECK));
    const order = active?.label.startsWith("Opponent 1") && " Opponent 1 plays after you.";
    fill(this.guide, active && [h("b", {}, `${active.label}: `), HELP[active.field], order]);
    if (!this.rules) return fill(this.picker);
    const { deck } = this.rules.about;
    const gone = (active.again ? [active] : zones.filter((zone) => !zone.again)).flatMap((zone) =>
      this.held(zone),
    );
    const copies = (/** @type {string[]} */ cards, /** @type {string} */ name) =>
      cards.filter((each) => each === name).length;
    const names = [...SUITS.flatMap((suit) => RANKS.map((rank) => rank + suit)), JOKER];
    const buttons = names
      .filter((name) => deck.includes(name))
      .map((name) => {
        const spent = copies(gone, name) >= copies(deck, name);
        const onclick = () =>
          spent || this.put(active, active.single ? [name] : [...this.held(active), name]);
        const about = {
          "data-key": name,
          "aria-label": spoken(name),
          "aria-disabled": String(spent),
        };
        const face = h("button", { type: "button", ...about, onclick }, card(name, [], true));
        face.style.gridColumn = `${(names.indexOf(name) % RANKS.length) + 1}`; // a row to a suit
        return face;
      });
    fill(this.picker, buttons);
  }

  /** @param {Zone} zone @param {boolean} active */
  place(zone, active) {
    const cards = this.held(zone).map((name, at) => {
      const onclick = () => this.put(zone, this.held(zone).toSpliced(at, 1));
      const about = { "aria-label": `Remove ${spoken(name)}`, "data-key": `${zone.label} ${at}` };
      return h("button", { type: "button", ...about, onclick }, card(name, [], true));
    });
    const onclick = () => {
      this.active = keyOf(zone);
      this.draw();
    };
    const label = h(
      "button.label",
      { type: "button", "data-key": zone.label, "aria-pressed": String(active), onclick },
      zone.label,
    );
    return h(`div.zone.${active ? "active" : ""}`, {}, label, h("div.spread", {}, cards));
  }

  /** @returns {Record<string, [string, string][]>} the fields that are chosen from a list */
  get lists() {
    const moments = Object.entries(this.rules?.about.moments ?? {});
    return {
      moment: moments.map(([name, words]) => [name, capital(words)]),
      declarer: this.opponents.map((name, at) => [`${at + 1}`, name]),
    };
  }

  /** @returns {{field: string, label: string, usual: string, at?: number}[]} */
  get fields() {
    const whose = ["Your", ...this.opponents.map((name) => `${name}'s`)];
    return [
      { field: "round", label: "Round", usual: "automatic" },
      { field: "moment", label: "Moment", usual: "Automatic" },
      { field: "stock", label: "Cards in the stock", usual: "automatic" },
      { field: "knock_limit", label: "This round's limit", usual: "by the rules" },
      ...whose.map((name, at) => ({ field: "totals", label: `${name} total`, usual: "0", at })),
      ...whose
        .slice(1)
        .map((name, at) => ({ field: "sizes", label: `${name} cards`, usual: "automatic", at })),
      { field: "turns", label: "Your finished turns", usual: "0" },
      { field: "takes", label: "Takes from the pile", usual: "0" },
      { field: "declarer", label: "Has gone out", usual: "Nobody" },
    ].filter(({ field }) => this.has(field));
  }

  drawFacts() {
    /** @param {string} key */
    const set = (key) => (/** @type {string | boolean} */ value) => {
      this.typed[key] = value === false ? "" : `${value}`;
      this.changed();
    };
    const fields = this.fields.map(({ field, at, label, usual }) => {
      const [key, list] = [keyOf({ field, at }), this.lists[field]];
      const input = list
        ? select(label, [["", usual], ...list], this.typed[key] ?? "", set(key))
        : textField(label, this.typed[key] ?? "", set(key), usual);
      return helped(input, HELP[field]);
    });
    const melded = checkbox("You have melded this turn", Boolean(this.typed.melded), set("melded"));
    fill(this.facts, fields, this.has("melded") && helped(melded, HELP.melded));
  }

  position() {
    /** @type {Record<string, any>} */
    const position = this.has("melded") ? { melded: Boolean(this.typed.melded) } : {};
    /** @param {{field: string, at?: number}} of @param {unknown} value */
    const add = ({ field, at }, value) => {
      position[field] = at === undefined ? value : [...(position[field] ?? []), value];
    };
    for (const each of this.fields) {
      const text = (this.typed[keyOf(each)] ?? "").trim().replace("−", "-");
      const [given, list] = [text || (each.usual === "0" ? "0" : ""), this.lists[each.field]];
      if (!given || (list && !list.some(([name]) => name === given))) continue;
      const isNumber = /^[+-]?\d{1,6}$/.test(given);
      if (!isNumber && !list) throw new Error(`“${each.label}” must be a whole number.`);
      add(each, isNumber ? Number(given) : given);
    }
    for (const zone of this.zones) {
      if (zone.field !== "table" || this.held(zone).length) add(zone, this.held(zone));
    }
    return position;
  }

  /** Asks which is meant, and sets the field that tells them apart. @param {Reading[]} readings */
  question(readings) {
    const field = readings[0].round === readings[1].round ? "moment" : "round";
    const answers = readings.map((reading) =>
      button(capital(reading.words), () => {
        this.typed[field] = `${reading[field]}`;
        this.drawFacts();
        this.changed();
        return this.analyse();
      }),
    );
    return [h("p", { role: "alert" }, "These cards fit more than one turn. Which is it?"), answers];
  }

  async analyse() {
    this.asking.abort();
    this.asking = new AbortController();
    const signal = AbortSignal.any([this.asking.signal, this.signal]);
    const unfolded = new Map();
    let isFirst = true;
    /** @param {Child[]} children */
    const tell = (...children) => {
      fill(this.answer, children);
      if (isFirst) this.answer.parentElement?.scrollIntoView({ block: "start" });
      isFirst = false;
    };
    /** @param {Analysis} analysis */
    const show = ({ readings, given, hand, ...hint }) => {
      if (readings.length > 1) return tell(this.question(readings));
      const caption = h(
        "figcaption",
        {},
        `Deadwood, the worth of the cards in no meld: ${hand.deadwood}`,
      );
      tell(
        h("p.reading", {}, h("b", {}, `${capital(readings[0].words)}. `), given.join(" ")),
        h("figure", {}, groups(hand.groups, hand.wild), caption),
        hintList(hint, unfolded),
      );
    };
    fill(this.answer, h("progress"));
    try {
      if (!this.rules) throw new Error("These house rules cannot be played. Correct them first.");
      const asked = { choice: this.rules.choice, position: this.position() };
      await sharpen("analyse", asked, signal, show);
    } catch (error) {
      if (error instanceof Error && !signal.aborted)
        tell(h("p.fault", { role: "alert" }, error.message));
    }
  }
}

// The analysis board: a position from a real table, picked card by card, and its hint.

import { card, groups, RANKS, SUITS, spoken } from "./cards.js";
import { chooser } from "./chooser.js";
import { button, checkbox, fill, h, select, textField } from "./dom.js";
import { JOKER } from "./faces.js";
import { hintList, sharpen } from "./hint.js";
import { capital } from "./words.js";

/**
 * A place for cards, and the field of the position that it fills. `single` holds one card, `listed`
 * is one of a list, and `again` names cards that lie in another place too.
 * @typedef {{field: string, label: string, single?: boolean, listed?: boolean, again?: boolean}} Zone
 */

/** @type {View} */
export async function boardView(root, _query, signal) {
  const board = new Board(signal);
  const { form } = await chooser(
    signal,
    () => null,
    (choice, about) => board.setRules(choice, about),
  );
  const words =
    "Set up your turn at a real table, before the draw or after it. Choose a place, then pick its cards.";
  const actions = [
    button("Get the hint", () => board.analyse(), { class: "primary large" }),
    button("Clear", () => board.clear()),
  ];
  fill(
    root,
    h(
      "div.page.two.board",
      {},
      h(
        "section.box",
        {},
        h("h1", {}, "Analysis board"),
        h("p.quiet", {}, words),
        form,
        board.places,
        board.picker,
        board.facts,
        h("div.row", {}, actions),
      ),
      h("section.box", {}, h("h2", {}, "The coach"), board.answer),
    ),
  );
}

class Board {
  places = h("div.zones");
  picker = h("div.picker", { role: "group", "aria-label": "The deck" });
  facts = h("div.grid");
  answer = h("div");
  active = "Your hand";
  /** @type {Record<string, string[]>} by the label of a zone */
  cards = {};
  /** @type {Record<string, string>} by the label of a field */
  typed = {};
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
    [this.cards, this.typed, this.active] = [{}, {}, "Your hand"];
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
      (label) => label.startsWith("Meld ") && this.cards[label].length,
    );
    const melds = Math.max(0, ...used.map((label) => Number(label.slice(5)))) + 1;
    return [
      { field: "hand", label: "Your hand" },
      { field: "face_up", label: "Top of the pile", single: true },
      { field: "gone", label: "Under it, oldest first" },
      ...this.opponents.flatMap((name) => [
        { field: "taken", label: `${name} took`, listed: true },
        { field: "thrown", label: `${name} discarded`, listed: true, again: true },
      ]),
      ...Array.from({ length: melds }, (_, at) => ({
        field: "table",
        label: `Meld ${at + 1}`,
        listed: true,
      })),
      { field: "mine", label: "Of the melds, you laid", again: true },
      { field: "took", label: "You just took from the pile", single: true, again: true },
    ].filter((zone) => this.has(zone.field));
  }

  /** @param {Zone} zone */
  held(zone) {
    return this.cards[zone.label] ?? [];
  }

  /** @param {Zone} zone @param {string[]} cards */
  put(zone, cards) {
    this.cards[zone.label] = cards;
    this.active = zone.label;
    this.changed();
  }

  changed() {
    this.asking.abort();
    fill(
      this.answer,
      h("p.quiet", {}, "The hint needs your hand and the top of the pile. The rest sharpens it."),
    );
    this.draw();
  }

  draw() {
    const { zones } = this;
    const active = zones.find((zone) => zone.label === this.active) ?? zones[0];
    fill(
      this.places,
      zones.map((zone) => this.place(zone, zone === active)),
    );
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
      this.active = zone.label;
      this.draw();
    };
    const label = h(
      "button.label",
      { type: "button", "data-key": zone.label, "aria-pressed": String(active), onclick },
      zone.label,
    );
    return h(`div.zone.${active ? "active" : ""}`, {}, label, h("div.spread", {}, cards));
  }

  drawFacts() {
    /** @param {string} label */
    const set = (label) => (/** @type {string | boolean} */ value) => {
      this.typed[label] = value === false ? "" : `${value}`;
      this.changed();
    };
    const text = (/** @type {string} */ label, usual = "0") =>
      textField(label, this.typed[label] ?? "", set(label), usual);
    /** @type {[string, string][]} */
    const declarers = this.opponents.map((name, at) => [`${at + 1}`, name]);
    fill(
      this.facts,
      text("Your total"),
      this.opponents.map((name) => text(`${name}'s total`)),
      text("Round", "automatic"),
      text("Your finished turns"),
      this.has("takes") && text("Takes from the pile"),
      this.has("sizes") && this.opponents.map((name) => text(`${name}'s cards`, "automatic")),
      this.has("declarer") &&
        select(
          "Has gone out",
          [["", "Nobody"], ...declarers],
          this.typed.declarer ?? "",
          set("declarer"),
        ),
      this.has("melded") &&
        checkbox("You have melded this turn", Boolean(this.typed.melded), set("melded")),
    );
  }

  /** @param {string} label */
  number(label) {
    const text = (this.typed[label] ?? "").trim().replace("−", "-");
    if (text && !/^[+-]?\d{1,6}$/.test(text)) throw new Error(`${label} must be a whole number.`);
    return text ? Number(text) : null;
  }

  position() {
    /** @type {Record<string, any>} */
    const position = {
      totals: ["Your", ...this.opponents.map((name) => `${name}'s`)].map(
        (whose) => this.number(`${whose} total`) ?? 0,
      ),
      round: this.number("Round"),
      turns: this.number("Your finished turns") ?? 0,
      sizes: this.opponents.flatMap((name) => this.number(`${name}'s cards`) ?? []),
      takes: this.number("Takes from the pile"),
      declarer: this.number("declarer"),
      melded: Boolean(this.typed.melded),
    };
    for (const zone of this.zones) {
      const cards = this.held(zone);
      if (zone.field === "table" && !cards.length) continue;
      position[zone.field] = zone.listed ? [...(position[zone.field] ?? []), cards] : cards;
    }
    return Object.fromEntries(Object.entries(position).filter(([field]) => this.has(field)));
  }

  async analyse() {
    if (!this.rules) return;
    this.asking.abort();
    this.asking = new AbortController();
    const signal = AbortSignal.any([this.asking.signal, this.signal]);
    const unfolded = new Map();
    /** @param {Hint & {hand: Hand, round: number}} hint */
    const show = ({ hand, round, ...hint }) =>
      fill(
        this.answer,
        h(
          "figure",
          {},
          groups(hand.groups, hand.wild),
          h("figcaption", {}, `Round ${round}, deadwood ${hand.deadwood}`),
        ),
        hintList(hint, unfolded),
      );
    fill(this.answer, h("progress"));
    this.answer.parentElement?.scrollIntoView({ block: "start" });
    try {
      await sharpen(
        "analyse",
        { choice: this.rules.choice, position: this.position() },
        signal,
        show,
      );
    } catch (error) {
      if (error instanceof Error && !signal.aborted)
        fill(this.answer, h("p.fault", { role: "alert" }, capital(error.message)));
    }
  }
}

// The coach beside a match: a hint for the turn, or a review of what is finished.

import { complain, Refusal } from "./api.js";
import { button, checkbox, h } from "./dom.js";
import { hintList, sharpen } from "./hint.js";
import { scoreSheet } from "./panels.js";
import { reviewOf } from "./review.js";
import { remember, settings } from "./settings.js";

export class Coach {
  /** @type {Hint | null} */
  hint = null;
  /** @type {HTMLElement | null} */
  #review = null;
  /** @type {AbortController | null} */
  #asking = null;
  /** @type {Map<string, boolean>} */
  #unfolded = new Map();

  /**
   * @param {import("./match.js").Match} match
   * @param {(newAdvice: boolean) => void} changed
   */
  constructor(match, changed) {
    this.match = match;
    this.changed = changed;
  }

  get mayHint() {
    return this.match.state.your_turn && !this.match.showdown;
  }

  /** The position has changed. */
  moveOn() {
    this.#asking?.abort();
    this.#asking = null;
    this.hint = null;
    this.#unfolded.clear();
    if (settings.alwaysHint && this.mayHint) this.ask();
  }

  ask() {
    if (!this.mayHint) return;
    this.#review = null;
    if (this.#asking) return;
    this.#asking = new AbortController();
    const signal = AbortSignal.any([this.#asking.signal, this.match.signal]);
    const asked = { match: this.match.name, version: this.match.state.version };
    sharpen("hint", asked, signal, (hint) => {
      const newAdvice = hint.moves[0].name !== this.hint?.moves[0].name;
      this.hint = hint;
      this.changed(newAdvice);
    }).catch((error) => {
      if (signal.aborted) return;
      this.#asking = null;
      if (!(error instanceof Refusal && error.stale)) complain(error);
    });
  }

  /** @param {boolean} whole every finished round, and not only the last */
  review(whole) {
    const { name, state, signal } = this.match;
    const title = whole ? "Review of the match" : `Review of round ${state.sheet.at(-1)?.round}`;
    this.moveOn();
    this.#review = reviewOf(
      { match: name },
      state.seat,
      whole ? null : state.sheet.length,
      title,
      signal,
    );
    this.changed(true);
  }

  /** @returns {Child} */
  panel() {
    const always = checkbox("Give a hint at every turn", settings.alwaysHint, (alwaysHint) => {
      remember({ alwaysHint });
      if (alwaysHint) this.ask();
    });
    if (this.#review) return [this.#review, always, this.#reviewButtons()];
    if (this.hint) return [hintList(this.hint, this.#unfolded), always];
    if (this.#asking)
      return [h("p.quiet", {}, "Playing out the hidden cards…"), h("progress"), always];
    const words = `A hint ranks your moves and says why, from what you can see. After a round, a
      review finds your costliest decisions, and tells luck from skill.`;
    const { scene, sheet, marks } = this.match.state;
    const scores = sheet.length > 0 && [h("h3", {}, "Scores"), scoreSheet(scene, sheet, marks)];
    return [h("p.quiet", {}, words), always, this.#reviewButtons(), scores];
  }

  #reviewButtons() {
    const rounds = this.match.state.sheet.length;
    return h(
      "div.row",
      {},
      rounds > 0 && button("Review the last round", () => this.review(false)),
      rounds > 1 && button("Review all rounds", () => this.review(true)),
    );
  }
}

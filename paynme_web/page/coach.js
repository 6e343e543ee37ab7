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
  /** @type {{shown: Child, undos: number, work: AbortController} | null} */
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

  /** @param {string} kind */
  #marked(kind) {
    return this.match.state.marks.filter((mark) => mark.kind === kind).length;
  }

  /** The position has changed. */
  moveOn() {
    if (this.#review?.undos !== this.#marked("undo")) this.#dropReview();
    this.#dropHint();
    if (settings.alwaysHint && this.mayHint) this.ask();
  }

  #dropReview() {
    this.#review?.work.abort();
    this.#review = null;
  }

  #dropHint() {
    this.#asking?.abort();
    this.#asking = null;
    this.hint = null;
    this.#unfolded.clear();
  }

  ask() {
    if (!this.mayHint) return;
    this.#dropReview();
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
    const { name, state } = this.match;
    const last = `round ${state.sheet.at(-1)?.round}`;
    const title = `Review of ${whole ? `the match${state.over ? "" : ` up to ${last}`}` : last}`;
    this.#dropHint();
    this.#dropReview();
    const work = new AbortController();
    const signal = AbortSignal.any([work.signal, this.match.signal]);
    const place = whole ? null : state.sheet.length;
    const shown = [
      this.#marked("taken over") > 0 &&
        h("p.aside", {}, "Only your own moves are judged. Margin and luck are of whole rounds."),
      reviewOf({ match: name }, state.seat, place, title, signal),
    ];
    this.#review = { shown, undos: this.#marked("undo"), work };
    this.changed(true);
  }

  /** @returns {Child} */
  panel() {
    const always = checkbox("Give a hint at every turn", settings.alwaysHint, (alwaysHint) => {
      remember({ alwaysHint });
      if (alwaysHint) this.ask();
    });
    const reviews = this.match.state.sheet.length > 0 && this.#reviewButtons();
    if (this.#review) return [this.#review.shown, always, reviews];
    if (this.hint) return [reviews, hintList(this.hint, this.#unfolded), always];
    if (this.#asking)
      return [reviews, h("p.quiet", {}, "Playing out the hidden cards…"), h("progress"), always];
    const words = `New here? Help says how to play. A hint ranks your moves and says why, from what
      you can see. After a round, a review finds your costliest decisions, and tells luck from skill.`;
    const { scene, sheet, marks } = this.match.state;
    const scores = sheet.length > 0 && [h("h3", {}, "Scores"), scoreSheet(scene, sheet, marks)];
    return [h("p.quiet", {}, words), always, reviews, scores];
  }

  #reviewButtons() {
    const rounds = this.match.state.sheet.length;
    return h(
      "div.row",
      {},
      button("Review the last round", () => this.review(false)),
      rounds > 1 && button("Review all rounds", () => this.review(true)),
    );
  }
}

// A match in progress: sends the player's moves, and has the agents move at the player's pace.

import { call, complain, Refusal } from "./api.js";
import { mention, pause } from "./dom.js";
import { remember, settings } from "./settings.js";

/** @type {Record<string, number>} milliseconds before an agent's move; with `step` it is asked for */
export const PACES = { step: 900, slow: 1600, normal: 850, fast: 350, instant: 0 };
const POLL_MS = 1500;
const PATIENCE_MS = 2000;
const DISMISSALS_KEPT = 20;

export class Match {
  #busy = false;
  #held = false;
  #timer = 0;
  #sent = Promise.resolve();
  /** An agent has failed, so the next move waits to be asked for. */
  #halted = false;

  /**
   * @param {string} name @param {State} state @param {AbortSignal} signal
   * @param {(moved: boolean) => void} changed `moved` if it was by one move of this page's
   */
  constructor(name, state, signal, changed) {
    this.name = name;
    this.state = state;
    this.signal = signal;
    this.changed = changed;
    document.addEventListener("visibilitychange", () => this.schedule(), { signal });
    this.schedule();
    this.#follow().catch(complain);
  }

  /** The last round's showdown, until it is dismissed. */
  get showdown() {
    return settings.dismissed.includes(this.#position(this.state)) ? null : this.state.showdown;
  }

  /** A version begins with the number of marks, which are no part of it. @param {State} state */
  #position(state) {
    return `${this.name} ${state.version.split("-")[1]}`;
  }

  /** A match keeps one, so a showdown that is played again is shown again. @param {State} state */
  #leaveShowdown(state) {
    const others = settings.dismissed.filter((each) => !each.startsWith(`${this.name} `));
    remember({ dismissed: [...others, this.#position(state)].slice(-DISMISSALS_KEPT) });
  }

  get agentIsNext() {
    return !this.state.your_turn && !this.state.over && !this.showdown;
  }

  get waitsToBeAsked() {
    return this.agentIsNext && (this.#halted || settings.pace === "step");
  }

  dismiss() {
    if (!this.showdown || this.state.over) return;
    this.#leaveShowdown(this.state);
    this.changed(false);
    this.schedule();
  }

  /** Waits a little for the answer to what was sent last. */
  settled() {
    return Promise.race([this.#sent, pause(PATIENCE_MS)]);
  }

  /** The agents wait while the player is asked something. @param {Promise<boolean>} answer */
  async heldFor(answer) {
    this.#held = true;
    this.schedule();
    const yes = await answer;
    this.#held = false;
    this.schedule();
    return yes;
  }

  /** @param {"move" | "advance" | "undo"} what @param {object} more */
  send(what, more = {}) {
    if (this.#busy) mention("That was not done: the table is still busy with the last move.");
    else this.#sent = this.#exchange(what, more).catch(complain);
  }

  /** @param {string} what @param {object} more */
  async #exchange(what, more) {
    this.#busy = true;
    clearTimeout(this.#timer);
    try {
      const asked = { match: this.name, version: this.state.version, ...more };
      const state = await call(what, asked, this.signal);
      this.#halted = false;
      if (what === "undo") this.#leaveShowdown(state);
      this.#take(state, what !== "undo");
    } catch (error) {
      if (error instanceof Refusal && error.stale) {
        if (what !== "advance") mention("That was not done: the match had moved on.");
        return await this.#reload();
      }
      this.#halted = true;
      complain(error);
      this.changed(false);
    } finally {
      this.#busy = false;
      this.schedule();
    }
  }

  schedule() {
    clearTimeout(this.#timer);
    const isDue = this.agentIsNext && !this.waitsToBeAsked && !this.#busy && !this.#held;
    if (isDue && !document.hidden && !this.signal.aborted) {
      this.#timer = setTimeout(() => this.send("advance"), PACES[settings.pace]);
    }
  }

  /** @param {State} state @param {boolean} moved */
  #take(state, moved) {
    this.state = state;
    this.changed(moved);
  }

  async #reload() {
    const before = this.state;
    const state = await call("state", { match: this.name }, this.signal);
    if (this.state === before) this.#take(state, false);
  }

  /** Notices another tab's moves, and a server that has gone. */
  async #follow() {
    for (;;) {
      await pause(POLL_MS);
      this.signal.throwIfAborted();
      if (document.hidden || this.#busy) continue;
      const before = this.state;
      const { version } = await call("version", { match: this.name }, this.signal);
      if (version === before.version || this.state !== before || this.#busy) continue;
      await this.#reload();
      this.schedule();
    }
  }
}

// A match in progress: sends the player's moves, and has the agents move at the player's pace.

import { call, complain, Refusal } from "./api.js";
import { pause } from "./dom.js";
import { settings } from "./settings.js";

/** @type {Record<string, number>} milliseconds before an agent's move; with `step` it is asked for */
export const PACES = { step: 900, slow: 1600, normal: 850, fast: 350, instant: 0 };
const POLL_MS = 1500;

export class Match {
  #busy = false;
  #timer = 0;
  #dismissed = "";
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
    return this.state.version === this.#dismissed ? null : this.state.showdown;
  }

  get agentIsNext() {
    return !this.state.your_turn && !this.state.over && !this.showdown;
  }

  get waitsToBeAsked() {
    return this.agentIsNext && (this.#halted || settings.pace === "step");
  }

  dismiss() {
    if (!this.showdown || this.state.over) return;
    this.#dismissed = this.state.version;
    this.changed(false);
    this.schedule();
  }

  /** @param {"move" | "advance" | "undo"} what @param {object} more */
  async send(what, more = {}) {
    if (this.#busy) return;
    this.#busy = true;
    clearTimeout(this.#timer);
    try {
      const asked = { match: this.name, version: this.state.version, ...more };
      const state = await call(what, asked, this.signal);
      this.#halted = false;
      if (what === "undo") this.#dismissed = state.version;
      this.#take(state, what !== "undo");
    } catch (error) {
      if (error instanceof Refusal && error.stale) return await this.#reload();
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
    if (this.agentIsNext && !this.waitsToBeAsked && !document.hidden && !this.signal.aborted) {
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

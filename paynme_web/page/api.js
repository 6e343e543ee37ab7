// Talks to the server. No call does anything twice, so one that gets no answer is sent again.

import { button, byId, fill, h, handsOff, pause } from "./dom.js";
import { fetchWithPass } from "./pass.js";

const STALE = 409;
const STOPPING = 503;
const SLOW_MS = 1200;

export class Refusal extends Error {
  /** @param {string} message @param {number} status */
  constructor(message, status) {
    super(message);
    this.stale = status === STALE;
  }
}

/** @type {Map<symbol, number>} when each call that is still waiting began */
const waiting = new Map();
let watching = false;

/**
 * @param {string} name
 * @param {object} asked or a file, which is sent as it is
 * @param {AbortSignal} [signal]
 * @param {boolean} [inBackground] nobody waits for it, so it may be slow without a notice
 * @returns {Promise<any>}
 */
export async function call(name, asked = {}, signal = undefined, inBackground = false) {
  const body = asked instanceof Blob ? asked : JSON.stringify(asked);
  const id = Symbol(name);
  try {
    for (;;) {
      if (!inBackground) waiting.set(id, performance.now());
      if (!watching) watch();
      const answer = await answerTo(name, body, signal);
      waiting.delete(id);
      await handsOff();
      signal?.throwIfAborted();
      byId("lost").hidden = answer !== null;
      if (answer?.status === 200) return JSON.parse(answer.text);
      if (answer) throw new Refusal(reasonIn(answer.text), answer.status);
      await pause(700);
    }
  } finally {
    waiting.delete(id);
    if (!waiting.size) byId("busy").hidden = true;
  }
}

/** @param {string} name @param {BodyInit} body @param {AbortSignal} [signal] */
async function answerTo(name, body, signal) {
  try {
    const response = await fetchWithPass(`api/${name}`, { method: "POST", body, signal });
    if (response.status === STOPPING) return null;
    return { status: response.status, text: await response.text() };
  } catch {
    return null;
  }
}

/** @param {string} text */
const reasonIn = (text) => (text.startsWith("{") ? JSON.parse(text).error : text);

/** @returns {Promise<number>} how many kernels the server has compiled */
const compiled = () =>
  fetchWithPass("api/status")
    .then(async (response) => (await response.json()).compiled)
    .catch(() => Number.NaN);

/** While a call is slow, says so, and says how far the server is with compiling. */
async function watch() {
  watching = true;
  let first = Number.NaN;
  for (await pause(400); waiting.size; await pause(400)) {
    const age = performance.now() - Math.min(...waiting.values());
    if (age < SLOW_MS / 2) continue;
    const count = await compiled();
    if (Number.isNaN(first)) first = count;
    const words =
      count > first
        ? `Compiling, which only the first use needs: ${count} kernels done`
        : "Waiting for the table";
    fill(byId("busy"), `${words}, ${Math.round(age / 1000)} s`, h("progress"));
    byId("busy").hidden = !waiting.size || age < SLOW_MS;
  }
  watching = false;
}

/** Shows what went wrong, until it is closed or the page changes. @param {unknown} error */
export function complain(error) {
  if (error instanceof DOMException && error.name === "AbortError") return;
  const notice = byId("error");
  const close = button("Close", () => notice.toggleAttribute("hidden", true));
  fill(notice, h("span", {}, error instanceof Error ? error.message : String(error)), close);
  notice.hidden = false;
}

/** A name for a new match: today's date, and some chance. */
export function newMatchName() {
  const [chance] = crypto.getRandomValues(new Uint32Array(1));
  return `${new Date().toLocaleDateString("sv")}-${chance.toString(36)}`;
}

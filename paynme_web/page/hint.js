// The coach's ranking of moves, which sharpens while it is looked at.

import { call } from "./api.js";
import { rich } from "./cards.js";
import { h } from "./dom.js";
import { moveWords } from "./moves.js";
import { counted, percent, signed } from "./words.js";

/**
 * Asks again and again, until the hint is as sharp as it gets or the signal stops it.
 * @template {Hint} Answer
 * @param {string} name @param {object} asked @param {AbortSignal} signal @param {(hint: Answer) => void} show
 */
export async function sharpen(name, asked, signal, show) {
  for (let done = false, isShown = false; !done; isShown = true) {
    const hint = await call(name, asked, signal, isShown);
    show(hint);
    done = hint.done;
  }
}

/** @param {Interval} interval */
const half = ([low, high]) => (high - low) / 2;

/** A move's interval, on the scale of all the moves. @param {AdvisedMove} move @param {AdvisedMove[]} all */
function whisker(move, all) {
  const ends = all.flatMap((each) => each.interval);
  const [low, span] = [Math.min(...ends), Math.max(...ends) - Math.min(...ends) || 1];
  const bar = h("span");
  bar.style.setProperty("--from", percent((move.interval[0] - low) / span));
  bar.style.setProperty("--to", percent((move.interval[1] - low) / span));
  return h("span.whisker", { "aria-hidden": "true" }, bar);
}

/** @param {Interval} behind by how many points a move trails the first */
function againstTheFirst([least, most]) {
  const [near, far] = [least, most].map((end) => Math.abs(end).toFixed(1));
  if (least >= 0) return `Behind the first by ${near} to ${far} points.`;
  if (most <= 0) return `Ahead of the first by ${far} to ${near} points.`;
  return `Between ${near} points ahead of the first and ${far} behind.`;
}

/** In a note a move is a noun. @param {string} note */
const withDraws = (note) =>
  note
    .replace("draw stock", "a draw from the stock")
    .replace("draw discard", "taking from the pile");

/**
 * @param {Hint} hint
 * @param {Map<string, boolean>} unfolded by move, whether the player opened or closed its reasons
 */
export function hintList(hint, unfolded) {
  const rows = hint.moves.map((move, rank) => {
    const open = unfolded.get(move.name) ?? rank < 2;
    const summary = h(
      "summary",
      {
        "data-key": `why ${move.name}`,
        onclick: () => unfolded.set(move.name, !row.hasAttribute("open")),
      },
      h("span.what", {}, moveWords(move)),
      h(
        "span.figure",
        {},
        signed(move.points),
        h("small", {}, `±${half(move.interval).toFixed(1)}`),
      ),
      h(
        "span.figure",
        {},
        percent(move.win_chance),
        h("small", {}, `±${(100 * half(move.win_interval)).toFixed(1)}`),
      ),
      whisker(move, hint.moves),
    );
    const reasons = [...move.reasons, ...(rank ? [againstTheFirst(move.behind)] : [])];
    /** @type {HTMLElement} */
    const row = h(
      "details",
      { open },
      summary,
      h(
        "ul",
        {},
        reasons.map((reason) => h("li", {}, rich(reason))),
      ),
    );
    return h("li", {}, row);
  });
  const deals = counted(hint.deals, "deal");
  return h(
    "div.hint",
    { "data-done": hint.done },
    h("div.columns", {}, h("span", {}, "Move"), h("span", {}, "Points"), h("span", {}, "Wins")),
    h("ol", {}, rows),
    hint.notes.map((note) => h("p.aside", {}, rich(withDraws(note)))),
    h(
      "p.quiet",
      {},
      `${hint.done ? `From up to ${deals}` : `Sharpening: ${deals} so far`}. Points are what you can
      expect to gain on the others' mean in this round. Wins is your chance in the match. ± is a 95%
      interval. A bar draws that of the points, so further right is better. A live card is one that
      you could still draw. The champion is the trained network that coaches you.`,
    ),
  );
}

// A review of finished rounds: luck apart from skill, and the costliest decisions.

import { call } from "./api.js";
import { card, groups, rich } from "./cards.js";
import { fill, h } from "./dom.js";
import { Graph } from "./graph.js";
import { replayLink } from "./links.js";
import { capital, counted, percent, plain, signed } from "./words.js";

/**
 * The match's graph as the seat knew it, which leads into the replay, and then the review.
 * @type {typeof verdicts}
 */
export function reviewOf(source, seat, place, title, signal) {
  const graph = new Graph(
    source,
    (step) => location.assign(replayLink(source, step, seat)),
    signal,
  );
  graph.lookFrom(seat);
  const review = verdicts(source, seat, place, title, signal);
  review.firstElementChild?.after(graph.element);
  review.append(graph.turns);
  return review;
}

/**
 * An element that shows its progress, and then the review.
 * @param {Source} source @param {number} seat
 * @param {number | null} place of a round, from 1; null is every finished round
 * @param {string} title @param {AbortSignal} signal
 */
export function verdicts(source, seat, place, title, signal) {
  const body = h("div", {}, h("progress"));
  async function wait() {
    for (;;) {
      const { review, progress } = await call("review", { source, seat, place }, signal);
      if (review) return fill(body, report(review, source, seat));
      const [value, max] = progress;
      const words = max ? `Judging decision ${Math.min(value + 1, max)} of ${max}…` : "Starting…";
      fill(body, h("p.quiet", {}, words), h("progress", max ? { value, max } : {}));
    }
  }
  wait().catch((error) => fill(body, h("p.fault", {}, error.message)));
  return h("section.review", {}, h("h3", {}, title), body);
}

/** @param {Review} review @param {Source} source @param {number} seat */
function report(review, source, seat) {
  /** @param {string} name @param {number} value @param {string} meaning */
  const figure = (name, value, meaning) =>
    h("div", {}, h("span", {}, name), h("b", {}, signed(value)), h("small", {}, meaning));
  const found = review.confirmed ? counted(review.confirmed, "clear mistake") : "no clear mistake";
  const more = review.confirmed > review.mistakes.length ? " The costliest:" : "";
  return [
    h(
      "div.figures",
      {},
      figure("Margin", review.margin, "points gained on the others' mean"),
      figure("Luck", review.luck, "points from the deals and draws"),
      figure("Skill", review.skill, "points lost in clear mistakes"),
    ),
    h("p", {}, `${counted(review.decisions, "decision")}, ${found}.${more}`),
    review.mistakes.map((each) => mistake(each, replayLink(source, each.step, seat))),
    h(
      "p.quiet",
      {},
      `The champion, a trained network, judges by what the player could see. Luck and skill need not
      add up to the margin: the rest is the others' play, and slips too small to be sure of.`,
    ),
  ];
}

/** @param {Mistake} found @param {string} href */
function mistake(found, href) {
  const { position: scene, cost_interval: interval } = found;
  const range = interval.map((end) => plain(end.toFixed(1))).join(" to ");
  const points =
    found.cost < 0
      ? `gained ${(-found.cost).toFixed(1)} points, but cost`
      : `cost ${found.cost.toFixed(1)} points (${range}), and`;
  const chanceRange = found.win_cost_interval.map((end) => plain(percent(end))).join(" to ");
  const chance = `${percent(found.win_cost)} (${chanceRange})`;
  const top =
    scene.pile.length > 0 &&
    h("div.group", {}, card(scene.pile[0], scene.wild, true), h("span.caption", {}, "pile"));
  return h(
    "article.mistake",
    {},
    h("h4", {}, `Round ${found.round}: `, rich(found.played)),
    h("div.position", {}, groups(scene.seats[scene.near].groups, scene.wild), top),
    h("p", {}, h("b.better", {}, "Better: ", rich(found.better))),
    h("p", {}, `It ${points} ${chance} in the chance of winning the match.`),
    h(
      "ul",
      {},
      found.reasons.map((reason) => h("li", {}, rich(capital(reason)))),
    ),
    h("a", { href }, "See it on the table"),
  );
}

// What a trained agent thinks of a move, with each figure in the unit that the agent learnt.

import { rich } from "./cards.js";
import { h } from "./dom.js";
import { capital, percent, signed } from "./words.js";

/** @typedef {{column: string, written: (value: number) => string, meaning: string}} Unit */

/** @type {Map<string | undefined, Unit>} by the reward of its training */
const UNITS = new Map([
  [
    "match",
    {
      column: "Outlook before",
      written: (value) => `${signed(100 * value)}%`,
      meaning: "how much it expects this round to change the player's chance of winning the match",
    },
  ],
  [
    "margin",
    {
      column: "Round margin",
      written: signed,
      meaning: "the points that it expects the player to gain on the others' mean in this round",
    },
  ],
  [
    "points",
    {
      column: "Round points",
      written: signed,
      meaning: "the player's points that it expects in this round, with a penalty as a minus",
    },
  ],
  [
    "win",
    {
      column: "Match result",
      written: (value) => signed(value, 2),
      meaning: "the result that it expects for the player, from −1 for a loss to +1 for a win",
    },
  ],
]);

/** @param {Critic | null} critic */
export const columns = (critic) => [
  h("span", {}, "Would play"),
  h("span", {}, UNITS.get(critic?.reward)?.column),
];

/** Those beside a move. @param {Opinion} opinion @param {Critic | null} critic */
export const figures = ({ probability, value }, critic) => [
  h("span.figure", {}, percent(probability, 0)),
  h("span.figure", {}, value !== null && UNITS.get(critic?.reward)?.written(value)),
];

/** @param {Opinion | undefined} opinion @param {string} judge @param {Critic | null} critic */
export function opinionOn(opinion, judge, critic) {
  const unit = UNITS.get(critic?.reward);
  const discount = critic && critic.gamma < 1 && ` It counts later results for less.`;
  const terms = h(
    "p.quiet.terms",
    {},
    h("b", {}, "Would play"),
    ` is how likely ${judge} was to make that move. `,
    unit
      ? [
          h("b", {}, unit.column),
          ` is ${unit.meaning}, as things stood before the move. It does not judge the move.`,
          discount,
        ]
      : "Its file does not say what its values measure, so none is shown.",
  );
  if (!opinion)
    return [h("p.quiet", {}, `${judge} gives its opinion of each move whose hand you see.`), terms];
  const choices = opinion.choices.map(({ name, probability, played }) =>
    h(
      "li",
      {},
      h("span", {}, rich(capital(name)), played && h("span.note.gold", {}, "played")),
      h("progress", { value: probability, max: 1, "aria-hidden": "true" }),
      h("span.figure", {}, percent(probability)),
    ),
  );
  return [h("h3", {}, `What ${judge} would play here`), h("ul.odds", {}, choices), terms];
}

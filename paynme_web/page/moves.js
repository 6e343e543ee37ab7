// Which of the server's legal moves to offer, given the cards that the player has picked.

import { rich } from "./cards.js";
import { button, h } from "./dom.js";
import { capital } from "./words.js";

const MOST_OFFERED = 6;

/** @param {Action} move */
export const moveWords = (move) => rich(capital(move.name));

/** @param {Action} move @param {string[]} names */
const uses = (move, names) => names.every((name) => move.cards.includes(name));

/** Whether a move could play all these cards. @param {LegalMove[]} moves @param {string[]} names */
export const goTogether = (moves, names) =>
  new Set(names).size === names.length && moves.some((move) => uses(move, names));

/** @param {LegalMove[]} moves @param {string[]} picked */
export const discardOf = (moves, picked) =>
  moves.find((move) => move.kind === "discard" && picked.length === 1 && uses(move, picked));

/** @param {LegalMove} move */
export const isPass = (move) => move.kind === "other" && !move.cards.length && !move.goes_out;

/**
 * Going out comes first. A discard is offered once its card is picked.
 * @param {LegalMove[]} moves @param {string[]} picked
 */
export function offered(moves, picked) {
  const fitting = moves.filter((move) =>
    picked.length ? !move.cards.length || uses(move, picked) : move.kind !== "discard",
  );
  fitting.sort(
    (a, b) => Number(b.goes_out) - Number(a.goes_out) || b.cards.length - a.cards.length,
  );
  return picked.length ? fitting : fitting.slice(0, MOST_OFFERED);
}

/** The moves by which to go out, in words. @param {State} state */
export const wayOut = (state) =>
  rich(state.moves.find((move) => move.goes_out)?.name ?? state.way_out.join(", then "));

/** What the player is to do now. @param {State} state @param {string[]} picked @returns {Child} */
export function prompt(state, picked) {
  const note = state.scene.status.match(/ \([^()]*\)$/)?.[0] ?? "";
  const discard = discardOf(state.moves, picked);
  if (!state.your_turn) return `${state.scene.seats.find((seat) => seat.lit)?.name} is playing…`;
  if (state.way_out.length) return h("strong.way-out", {}, "You can go out: ", wayOut(state));
  if (state.moves.every((move) => !move.cards.length)) {
    const task = state.moves.some(isPass)
      ? "Take the first card, or pass"
      : "Your turn: draw a card";
    return `${task}${note}.`;
  }
  if (discard) return `That leaves deadwood ${discard.deadwood}${note}.`;
  const verb = state.moves.every((move) => move.kind === "discard") ? "discard" : "play";
  if (!picked.length) return `Pick a card to ${verb}${note}.`;
  return offered(state.moves, picked).length
    ? `Your move${note}.`
    : "That card cannot be played now.";
}

/** @param {LegalMove[]} moves @param {string | undefined} advised @param {(move: LegalMove) => unknown} play */
export const moveButtons = (moves, advised, play) =>
  moves.map((move) =>
    button(moveWords(move), () => play(move), {
      class: `${move.goes_out ? "out" : "primary"} ${move.name === advised ? "advised" : ""}`,
      "data-key": move.name,
      "data-move": move.name,
    }),
  );

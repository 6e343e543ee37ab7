// The player's preferences, kept in the browser. The matches are kept by the server.

const KEY = "paynme";

export const settings = {
  pace: "normal",
  order: "melds",
  fourColours: false,
  alwaysHint: false,
  /** @type {Choice | null} the last table that was chosen */
  choice: null,
  /** @type {string[]} */
  opponents: [],
  /** @type {string[]} the cards in the player's own order */
  ownOrder: [],
  /** @type {string[]} the last positions at which a showdown was left, each with its match */
  dismissed: [],
  /** @type {BoardState} */
  board: { choice: null, cards: {}, typed: {} },
};

Object.assign(settings, stored());
apply();

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY) ?? "{}");
  } catch {
    return {}; // With no storage, preferences last as long as the page.
  }
}

/** @param {Partial<typeof settings>} changes */
export function remember(changes) {
  Object.assign(settings, changes);
  apply();
  try {
    localStorage.setItem(KEY, JSON.stringify({ ...stored(), ...changes })); // other tabs write too
  } catch {
    // As above.
  }
}

function apply() {
  document.body.classList.toggle("four-colours", settings.fourColours);
}

// The addresses of the page's views, and the way to what an unfinished match hides.

import { call } from "./api.js";
import { confirmed, h } from "./dom.js";

/** @param {string} view @param {Record<string, unknown>} query */
export function link(view, query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  return `#/${view}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/** @param {string} match */
export const playLink = (match) => link("play", { match });

/** @param {Source} source @param {number} [step] @param {number | string} [seat] */
export const replayLink = (source, step, seat) => link("replay", { ...source, step, seat });

const WARNINGS = {
  cards: ["See all the cards?", "You would see the other hands.", "Show the cards"],
  file: ["Download it?", "Its file tells every card, and the deals to come.", "Download"],
};

/** Asks first, and has the server mark the record. @param {string} match @param {"cards" | "file"} what */
export async function revealed(match, what) {
  const [title, cost, yes] = WARNINGS[what];
  const body = h("p", {}, `This match is not finished. ${cost} That will be marked in its record.`);
  if (!(await confirmed(title, body, yes))) return false;
  await call("reveal", { match, what });
  return true;
}

/**
 * The file is made here, since a browser notes in a file the address that it came from.
 * @param {string} match @param {boolean} over
 */
export async function download(match, over) {
  if (over || (await revealed(match, "file"))) {
    const { text } = await call("download", { match });
    const href = URL.createObjectURL(new Blob([text], { type: "application/jsonl" }));
    h("a", { href, download: `${match}.jsonl` }).click();
  }
}

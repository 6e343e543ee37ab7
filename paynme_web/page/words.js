// Numbers and names as the page writes them.

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** The two draws are typed in one way and said in another. @param {string} text */
export const withDrawsSaid = (text) =>
  text
    .replace(/\b([Dd]raw) stock\b/g, "$1 from the stock")
    .replaceAll("draw discard", "take from the pile")
    .replaceAll("Draw discard", "Take from the pile");

/** @param {number | string} value */
export const plain = (value) => String(value).replace("-", "−");

/** @param {number} value */
export function signed(value, digits = 1) {
  const size = Math.abs(value).toFixed(digits);
  return Number(size) === 0 ? size : `${value < 0 ? "−" : "+"}${size}`;
}

/** @param {number} share */
export const percent = (share, digits = 1) => `${(100 * share).toFixed(digits)}%`;

/** @param {number} count @param {string} thing */
export const counted = (count, thing, things = `${thing}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? thing : things}`;

/** The person is "you" in a record. @param {string} name */
export const seatName = (name) => (name === "you" ? "You" : name);

/** Before a take-over someone else may have sat there. @param {{seats: {name: string}[]}} scene @param {Told} told */
export function mover(scene, told) {
  const { name } = scene.seats[told.seat];
  if (!told.inherited) return seatName(name);
  return name === "you" ? "The player in your seat" : `The player in ${name}'s seat`;
}

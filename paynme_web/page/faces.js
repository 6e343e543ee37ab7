// Draws a card's face, on a grid of 100 by 140. Suits are shapes, so that no font can blur them.

/** @type {Record<string, string>} each within 100 by 100 */
const SHAPES = {
  S: "M50 2C62 24 94 40 94 62c0 22-28 28-40 9 1 13 5 21 13 27H33c8-6 12-14 13-27C34 90 6 84 6 62 6 40 38 24 50 2z",
  H: "M50 96C38 74 4 56 4 30 4 1 42-3 50 25 58-3 96 1 96 30c0 26-34 44-46 66z",
  D: "M50 0Q66 28 89 50 66 72 50 100 34 72 11 50 34 28 50 0z",
  C: "M37 42a22 22 0 1 1 26 0 22 22 0 1 1-9 28c1 14 5 22 13 28H33c8-6 12-14 13-28a22 22 0 1 1-9-28z",
  star: "M50 3l13 32 35 3-27 23 9 34-30-19-30 19 9-34L2 38l35-3z",
};

/** @type {Record<string, string>} what the court cards and the joker wear */
const HATS = {
  J: "M18 14l32-8 32 8v34c0 22-16 36-32 46C34 84 18 70 18 48zM50 6v88M18 42h64",
  Q: "M16 72L4 36l22 17 4-29 13 25 7-35 7 35 13-25 4 29 22-17-12 36zM16 78h68v10H16z",
  K: "M14 72L6 32l26 18 14-22v-8h-8v-8h8V3h8v9h8v8h-8v8l14 22 26-18-8 40zM14 78h72v10H14z",
  JK: "M20 72C22 54 16 46 4 52 6 26 30 26 40 48 38 30 42 16 50 6c8 10 12 24 10 42 10-22 34-22 36 4-12-6-18 2-16 20zM20 78h60v10H20z",
};

/** @type {Record<string, [number[], number[]]>} by rank, the rows with two pips and with one */
const PIPS = {
  2: [[], [0, 1]],
  3: [[], [0, 0.5, 1]],
  4: [[0, 1], []],
  5: [[0, 1], [0.5]],
  6: [[0, 0.5, 1], []],
  7: [[0, 0.5, 1], [0.25]],
  8: [
    [0, 0.5, 1],
    [0.25, 0.75],
  ],
  9: [[0, 1 / 3, 2 / 3, 1], [0.5]],
  10: [
    [0, 1 / 3, 2 / 3, 1],
    [1 / 6, 5 / 6],
  ],
};

export const JOKER = "JK";

/** @param {string} card */
export const suitOf = (card) => (card === JOKER ? "star" : card.slice(-1));

/** @param {string} card */
export const rankOf = (card) => (card === JOKER ? card : card.slice(0, -1));

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...children);
  return element;
}

/** @param {string} d @param {number} x @param {number} y @param {number} size */
function shape(d, x, y, size, kind = "ink") {
  const transform = `translate(${x - size / 2} ${y - size / 2}) scale(${size / 100})`;
  return svg("path", { d, transform, class: kind });
}

/** @param {string} rank @param {number} x @param {number} y @param {number} size */
function index(rank, x, y, size) {
  const narrow = { textLength: size * 0.86, lengthAdjust: "spacingAndGlyphs" };
  const fit = rank.length > 1 ? narrow : {};
  return svg("text", { x, y, "font-size": size, class: "ink", ...fit }, rank);
}

/** @param {SVGElement[]} parts */
const upsideDown = (...parts) => svg("g", { transform: "rotate(180 50 70)" }, ...parts);

/** @param {string} rank @param {string} suit */
function middle(rank, suit) {
  if (rank in HATS) {
    const frame = svg("rect", { x: 29, y: 20, width: 42, height: 100, rx: 4, class: "court" });
    return [frame, shape(HATS[rank], 50, 50, 36, "gilt"), shape(suit, 50, 90, 29)];
  }
  if (!(rank in PIPS)) return [shape(suit, 50, 70, 46)];
  const [pairs, singles] = PIPS[rank];
  /** @param {number} x @param {number} row */
  const pip = (x, row) =>
    row > 0.5 ? upsideDown(shape(suit, x, 112 - 84 * row, 17)) : shape(suit, x, 28 + 84 * row, 17);
  return [
    ...pairs.flatMap((row) => [pip(37, row), pip(63, row)]),
    ...singles.map((row) => pip(50, row)),
  ];
}

/** A small face has only its rank and suit. @param {string} card @param {boolean} small */
export function face(card, small) {
  const [rank, suit] = [rankOf(card), SHAPES[suitOf(card)]];
  const corner = () => [index(rank, 15, 28, 27), shape(suit, 15, 43, 18)];
  const parts = small
    ? [index(rank, 38, 58, 62), shape(suit, 38, 98, 52)]
    : [
        svg("g", { class: "corner" }, ...corner()),
        svg("g", { class: "detail" }, upsideDown(...corner()), ...middle(rank, suit)),
        svg(
          "g",
          { class: "bold" },
          rank in HATS ? shape(HATS[rank], 66, 104, 48, "gilt") : shape(suit, 66, 106, 46),
        ),
      ];
  return svg("svg", { viewBox: "0 0 100 140", "aria-hidden": "true" }, ...parts);
}

/** A suit by itself, to stand in a line of text. @param {string} suit */
export const suitSign = (suit) =>
  svg("svg", { viewBox: "0 0 100 100", "aria-hidden": "true" }, shape(SHAPES[suit], 50, 50, 100));

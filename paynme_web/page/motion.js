// Sends a card across the table, so that a move can be followed.

import { card, cardsIn } from "./cards.js";

/** @param {HTMLElement} table as it is after the move @param {Told} told @param {string[]} wilds @param {number} duration */
export function showMove(table, told, wilds, duration) {
  if (!duration || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const [name = ""] = cardsIn(told.text);
  const seat = table.querySelector(`[data-seat="${told.seat}"]`);
  const top = table.querySelector(".pile .card:last-child");
  const onPile = top?.getAttribute("data-card") === name;
  const isDraw = told.kind === "stock" || told.kind === "pile";
  const held = seat?.querySelector(`[data-card="${name}"]`);
  const from = isDraw ? table.querySelector(`.${told.kind} .cards`) : seat;
  const to = isDraw
    ? (held ?? seat)
    : onPile
      ? top
      : table.querySelector(`.melds [data-card="${name}"]`);
  const size = table.querySelector(".stock .cards")?.getBoundingClientRect();
  if (!from || !to || !size) return;

  const at = (/** @type {Element} */ element) => {
    const box = element.getBoundingClientRect();
    const [x, y] = [box.x + (box.width - size.width) / 2, box.y + (box.height - size.height) / 2];
    return { translate: `${x}px ${y}px`, scale: element === seat ? 0.5 : box.width / size.width };
  };
  const flying = card(name, wilds);
  flying.classList.add("flying");
  flying.style.setProperty("--w", `${size.width}px`);
  flying.ariaHidden = "true";
  document.body.append(flying);
  if (to !== seat) to.animate({ opacity: [0, 0] }, duration);
  const flight = flying.animate([at(from), at(to)], { duration, easing: "ease-in-out" });
  flight.onfinish = () => flying.remove();
}

// Builds the page. Text is only ever added as text, so no name can become markup.

const LONGEST_PRESS_MS = 4000;
const MENTION_MS = 3500;

/**
 * An element from "tag.class.class". An attribute `onNAME` is a listener, and `false` is left out.
 * @param {string} selector
 * @param {Record<string, unknown>} attributes
 * @param {Child[]} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.classList.add(...classes.filter(Boolean));
  element.append(...nodes(children));
  return element;
}

/** @param {Child} child @returns {(Node | string)[]} */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child === null || child === undefined) return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * Replaces what an element holds. The focus stays with the same `data-key`.
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const key = element.contains(document.activeElement) && keyOf(document.activeElement);
  element.replaceChildren(...nodes(children));
  if (key) byKey(element, key)?.focus({ preventScroll: true });
}

/** @param {Element | null} element */
export const keyOf = (element) => element?.getAttribute("data-key") ?? "";

/** @param {ParentNode} root @param {string} key @returns {HTMLElement | null} */
export const byKey = (root, key) => root.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Event} event */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.target);

let mentioning = 0;

/** Says for a moment why something was not done. @param {Child} words */
export function mention(words) {
  const notice = byId("mention");
  fill(notice, words);
  notice.hidden = false;
  clearTimeout(mentioning);
  mentioning = setTimeout(() => notice.toggleAttribute("hidden", true), MENTION_MS);
}

let lastClicked = "";

/**
 * The second half of a double click would land on whatever the first half brought up.
 * @param {() => unknown} act
 */
export const once = (act) => (/** @type {MouseEvent} */ event) => {
  const key = keyOf(/** @type {Element} */ (event.currentTarget));
  if (event.detail < 2) {
    lastClicked = key;
    act();
  } else if (key !== lastClicked) mention("That was a double click, so it counted once.");
};

/** @param {Child} label @param {() => unknown} act @param {Record<string, unknown>} more */
export function button(label, act, more = {}) {
  const key = typeof label === "string" && label;
  return h("button.btn", { type: "button", "data-key": key, onclick: once(act), ...more }, label);
}

/**
 * @param {string} label
 * @param {(string | [string, string])[]} choices values, or values with their words
 * @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
export function select(label, choices, chosen, choose) {
  const options = choices.map((choice) => {
    const [value, words] = Array.isArray(choice) ? choice : [choice, choice];
    return h("option", { value, selected: value === chosen }, words);
  });
  const onchange = (/** @type {Event} */ event) => choose(inputOf(event).value);
  const list = h("select", { "aria-label": label, "data-key": label, onchange }, options);
  return h("label.field", {}, h("span", {}, label), list);
}

/** @param {string} label @param {boolean} checked @param {(on: boolean) => unknown} choose */
export function checkbox(label, checked, choose) {
  const onchange = (/** @type {Event} */ event) => choose(inputOf(event).checked);
  const box = h("input", { type: "checkbox", "data-key": label, checked, onchange });
  return h("label.check", {}, box, label);
}

/** @param {string} label @param {string} value @param {(text: string) => unknown} change */
export function textField(label, value, change, placeholder = "") {
  const oninput = (/** @type {Event} */ event) => change(inputOf(event).value);
  const input = h("input", { type: "text", "data-key": label, value, placeholder, oninput });
  return h("label.field", {}, h("span", {}, label), input);
}

let helpLines = 0;

/** A field with a line of help under it. @param {HTMLElement} field @param {string} line */
export function helped(field, line) {
  const id = `help-${helpLines++}`;
  field.querySelector("input, select")?.setAttribute("aria-describedby", id);
  return h("div.helped", {}, field, h("small", { id }, line));
}

/**
 * Asks in a dialog, and tells whether the answer was yes.
 * @param {string} title @param {Child} body @param {string} yes
 * @returns {Promise<boolean>}
 */
export function confirmed(title, body, yes) {
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-label": title }));
  const answers = [
    button("Cancel", () => dialog.close()),
    button(yes, () => dialog.close("yes"), { class: "primary" }),
  ];
  fill(dialog, h("h2", {}, title), body, h("div.row.end", {}, answers));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

/**
 * Listens for keys, except where they are meant for a field or a dialog. A list keeps the focus
 * after it is used, so it gets only the keys that are not among these, such as ↑ and ↓.
 * @param {Record<string, (event: KeyboardEvent) => unknown>} keys by `event.key`, in lower case
 * @param {AbortSignal} signal
 */
export function shortcuts(keys, signal) {
  /** @param {KeyboardEvent} event */
  function pressed(event) {
    const act = keys[event.key.toLowerCase()];
    const target = /** @type {Element} */ (event.target);
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    if (target.closest("input:not([type=checkbox]), dialog")) return;
    if (event.repeat && !event.key.startsWith("Arrow")) return;
    event.preventDefault();
    act(event);
  }
  document.addEventListener("keydown", pressed, { signal });
}

/** For a screen reader. @param {string} text */
export const announce = (text) => fill(byId("spoken"), text);

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

let press = Promise.resolve();
let release = () => {};
addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || inputOf(event).closest("input, select")) return;
  press = new Promise((resolve) => {
    release = () => setTimeout(resolve); // the click comes first
    setTimeout(resolve, LONGEST_PRESS_MS);
  });
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => release());

/** Waits for a click or a drag to end, which it could not if its element were drawn again. */
export const handsOff = () => press;

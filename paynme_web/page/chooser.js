// The form for a game, its seats and its options. The server says what each choice means.

import { call, Refusal } from "./api.js";
import { checkbox, fill, h, textField } from "./dom.js";
import { remember, settings } from "./settings.js";
import { capital } from "./words.js";

/**
 * @param {string} legend @param {[string, string][]} choices @param {string} chosen
 * @param {(value: string) => unknown} choose
 */
function radios(legend, choices, chosen, choose) {
  const each = choices.map(([value, words]) => {
    const about = { name: legend, "data-key": `${legend} ${value}`, checked: value === chosen };
    const input = h("input", { type: "radio", ...about, onchange: () => choose(value) });
    return h("label", {}, input, h("span", {}, words));
  });
  return h("fieldset.radios", {}, h("legend", {}, legend), each);
}

/**
 * @param {AbortSignal} signal
 * @param {(choice: Choice, about: About | null) => void} changed with null for impossible rules
 */
export async function chooser(signal, changed) {
  /** @type {Game[]} */
  const games = (await call("games", {}, signal)).games;
  const [form, fault] = [h("div.chooser"), h("p.fault", { role: "alert" })];
  const last = games.find((each) => each.game === settings.choice?.game);
  const own = games.find((each) => each.game.startsWith("file:"));
  let game = own ?? last ?? games[0];
  /** @type {Choice} */
  let choice = { game: game.game, players: game.players, options: {} };
  if (game === last && settings.choice && !own) choice = settings.choice;
  let unfolded = false;

  /** @param {Partial<Choice>} changes */
  async function change(changes) {
    const asked = { ...choice, ...changes };
    choice = asked;
    const about = await call("rules", asked, signal).catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      return error;
    });
    if (choice !== asked) return;
    const refused = about instanceof Refusal;
    fill(fault, refused && capital(about.message));
    if (!refused) remember({ choice });
    changed(choice, refused ? null : about);
  }

  /** @param {string} name */
  function chooseGame(name) {
    game = games.find((each) => each.game === name) ?? game;
    const players = game.seats.includes(choice.players) ? choice.players : game.players;
    change({ game: name, players, options: {} });
    draw();
  }

  /** @param {[string, boolean | string]} option */
  function field([name, usual]) {
    const [label, value] = [capital(name.replaceAll("_", " ")), choice.options[name] ?? `${usual}`];
    /** @param {boolean | string} typed */
    function set(typed) {
      const options = { ...choice.options, [name]: `${typed}` };
      if (typed === usual) delete options[name];
      change({ options });
    }
    return typeof usual === "boolean"
      ? checkbox(label, value === "true", set)
      : textField(label, value, set);
  }

  function draw() {
    const options = Object.entries(game.options);
    const fields = (/** @type {string} */ kind) =>
      options.filter(([, usual]) => typeof usual === kind).map(field);
    const open = unfolded || Object.keys(choice.options).length > 0;
    const ontoggle = (/** @type {ToggleEvent} */ event) => {
      unfolded = event.newState === "open";
    };
    fill(
      form,
      radios(
        "Game",
        games.map((each) => [each.game, each.title]),
        choice.game,
        chooseGame,
      ),
      radios(
        "Seats",
        game.seats.map((n) => [`${n}`, `${n}`]),
        `${choice.players}`,
        (n) => change({ players: Number(n) }),
      ),
      h(
        "details.options",
        { open, ontoggle },
        h("summary", {}, "Length of the match, and house rules"),
        h("div.grid", {}, fields("string")),
        h("div.grid", {}, fields("boolean")),
      ),
      fault,
    );
  }

  draw();
  change({});
  return { form, choice: () => choice };
}
